"""A picture with its objects, from --box and --labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

from anchorviz.cli import parsing
from anchorviz.cli.options.common import option
from anchorviz.cli.options.dataset import DatasetOptions
from anchorviz.cli.options.size import SizeOptions
from anchorviz.cli.output import note
from anchorviz.detector.checks import Xyxy
from anchorviz.detector.shares import objects_in_pixels
from anchorviz.errors import UsageError

if TYPE_CHECKING:
    from PIL import Image

Labels = Annotated[str | None, option("--labels", metavar="DATASET", help="Take the picture's objects from here.")]


class PictureObjects(NamedTuple):
    # A path, or the (height, width) of a blank canvas.
    source: str | tuple[int, int]
    image: "Image.Image"
    # In the picture's pixels.
    boxes: list[Xyxy]
    labels: list[str]
    # All of the dataset's, in its order.
    class_names: tuple[str, ...]

    @property
    def path(self) -> str | None:
        return self.source if isinstance(self.source, str) else None


def check_reading(labels: str | None, reading: DatasetOptions) -> None:
    if labels is None and reading != DatasetOptions():
        raise UsageError("--split, --encoding, --keep-crowd and --images go with --labels")


def picture_objects(
    picture: str | None, size: SizeOptions, box: list[str] | None, labels: str | None, reading: DatasetOptions
) -> PictureObjects:
    """The labelled objects, then the typed ones."""
    given = typed_objects(box)
    check_reading(labels, reading)
    from anchorviz.datasets.labelled_picture import labelled_picture
    from anchorviz.files.pictures import as_picture

    if labels is None:
        source = size.source(picture)
        image = as_picture(source)
        labelled = []
        class_names: tuple[str, ...] = ()
    else:
        dataset = reading.read(labels, size.given(), needs_sizes=False)
        found = labelled_picture(dataset, picture)
        note(*found.notes)
        source = found.path or picture or dataset.pictures[0]
        image = found.image
        labelled = found.objects
        class_names = tuple(dataset.class_names)
    boxes, names = with_typed(labelled, given, (image.height, image.width))
    return PictureObjects(source=source, image=image, boxes=boxes, labels=names, class_names=class_names)


def typed_objects(box: list[str] | None) -> list[parsing.LabelledBox]:
    return [parsing.labelled_box(text, allow_empty=True) for text in box or ()]


def with_typed(
    labelled: Sequence[tuple[Xyxy, str]], given: Sequence[parsing.LabelledBox], size_hw: tuple[int, int]
) -> tuple[list[Xyxy], list[str]]:
    """The boxes in pixels, and their labels."""
    typed, notes = objects_in_pixels([each.box for each in given], *size_hw)
    note(*notes)
    return [corners for corners, _ in labelled] + typed, [name for _, name in labelled] + [each.label for each in given]
