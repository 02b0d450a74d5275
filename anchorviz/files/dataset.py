"""A set of labelled pictures, as columns."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anchorviz import limits
from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files.finding import PictureFinder, stem_of
from anchorviz.files.reading import AnyPath, suffix_of
from anchorviz.spec import checks
from anchorviz.spec.checks import on_cpu
from anchorviz.spec.text import counted

_NAMED_FILES = 3


@dataclass(frozen=True, repr=False)
class Dataset:
    source: str
    # Per picture: its name, the file that labels it, and its (height, width), or zeros where that is unknown.
    pictures: list[str]
    label_files: list[str]
    sizes_hw: NDArray[np.int32]
    # Per picture: whether its boxes are still shares of its sides, for want of a size.
    normalized: NDArray[np.bool_]
    # Per object, sorted by picture: xyxy in the picture's pixels, and places in `pictures` and `class_names`.
    boxes: NDArray[np.float32]
    picture: NDArray[np.int32]
    classes: NDArray[np.int32]
    class_names: list[str]
    # Boxes left out, by reason; `notes` says which files they are in.
    skipped: Counter[str] = field(default_factory=Counter)
    notes: tuple[str, ...] = ()
    finder: PictureFinder = field(default_factory=PictureFinder)

    def __len__(self) -> int:
        return len(self.boxes)

    def __repr__(self) -> str:
        return f"Dataset({self.source!r}, pictures={len(self.pictures)}, objects={len(self)})"

    @classmethod
    def from_boxes(cls, boxes: Sequence[Any], sizes_hw: Any, classes: Sequence[Any] | None = None) -> "Dataset":
        """From each picture's [G, 4] xyxy boxes, its (height, width) and, if wanted, its objects' class names."""
        each = [np.asarray(on_cpu(some), np.float32).reshape(-1, 4) for some in boxes]
        if not each or len(each) != len(sizes_hw):
            raise UsageError(f"got boxes for {len(each)} pictures and sizes for {len(sizes_hw)}; give both for each")
        counts = [len(some) for some in each]
        if classes is not None and [len(some) for some in classes] != counts:
            raise UsageError("classes takes one list a picture, with one name a box")
        labels = (
            np.full(sum(counts), "object")
            if classes is None
            else [str(c) for some in classes for c in np.asarray(on_cpu(some))]
        )
        class_names, class_of = np.unique(labels, return_inverse=True)
        names = [f"picture {number}" for number in range(len(each))]
        sizes = np.array([checks.picture_size(*size) for size in sizes_hw], np.int32)
        picture = np.repeat(np.arange(len(each), dtype=np.int32), counts)
        columns = np.concatenate(each), picture, class_of.astype(np.int32), class_names.tolist()
        return cls("the given boxes", names, names, sizes, np.zeros(len(each), bool), *columns).without_bad_boxes()

    def take(self, index: NDArray[Any]) -> "Dataset":
        return replace(self, boxes=self.boxes[index], picture=self.picture[index], classes=self.classes[index])

    def without(self, is_bad: NDArray[np.bool_], reason: str, advice: str = "") -> "Dataset":
        """Leave boxes out, counting them and naming their files."""
        if not is_bad.any():
            return self
        count, pictures = int(is_bad.sum()), np.unique(self.picture[is_bad])
        files = [self.describe_picture(number) for number in pictures[:_NAMED_FILES]]
        more = f" and {len(pictures) - len(files):,} more" if len(pictures) > len(files) else ""
        note = f"skipped {counted(count, 'box')} ({reason}) in {', '.join(files)}{more}{advice}"
        return replace(self.take(~is_bad), skipped=self.skipped + Counter({reason: count}), notes=(*self.notes, note))

    def without_bad_boxes(self) -> "Dataset":
        def shortest_sides(dataset: Dataset) -> NDArray[np.float32]:
            x1, y1, x2, y2 = dataset.boxes.T
            shortest: NDArray[np.float32] = np.minimum(x2 - x1, y2 - y1)
            return shortest

        kept = self.without(~(np.abs(self.boxes).max(1) <= limits.COORDINATE), "unreadable coordinates")
        kept = kept.without(shortest_sides(kept) < 0, "negative size")
        return kept.without(shortest_sides(kept) < limits.SMALLEST_SIZE, "zero size")

    def describe_picture(self, number: int) -> str:
        name, file = self.pictures[number], self.label_files[number]
        return file if file == name or file.lower().endswith((".xml", ".txt")) else f"{name} of {file}"

    def with_boxes(self) -> "Dataset":
        """The dataset, refused when nothing is left in it."""
        if len(self):
            return self
        if set(self.skipped) == {"crowd"}:
            raise AnchorvizError(f"all {self.skipped['crowd']:,} boxes are iscrowd in {self.source}; add --keep-crowd")
        if self.skipped:
            raise AnchorvizError(f"no boxes left in {self.source}: {self.notes[-1]}")
        where = f"; looked in {self.label_files[0]}" if self.label_files else ""
        raise AnchorvizError(f"no boxes in {self.source}{where}" + " and the others" * (len(set(self.label_files)) > 1))

    def with_sizes(self) -> "Dataset":
        """The objects whose picture has a size. When most have none, what is left would mislead, so it is refused."""
        is_unknown = (self.sizes_hw == 0).any(1)[self.with_boxes().picture]
        unknown, labelled = np.unique(self.picture[is_unknown]), np.count_nonzero(np.diff(self.picture)) + 1
        advice = "; give --h and --w, or the pictures' folder with --images"
        if 2 * len(unknown) > labelled:
            more = f" and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
            raise AnchorvizError(
                f"the image size is 0 or unknown for {self.describe_picture(unknown[0])}{more}, "
                f"with no picture to measure{advice}"
            )
        return self.without(is_unknown, "image size is 0 or unknown", advice)

    def picture_path(self, number: int) -> str | None:
        return self.finder.find(self.pictures[number], self.label_files[number])

    def inputs_like(self, path: AnyPath) -> Iterator[str | None]:
        """The label and picture files that an output at this path could be."""
        stem = stem_of(os.path.realpath(path)).lower()
        yield from (file for file in {self.source, *self.label_files} if file.lower().endswith(suffix_of(path)))
        yield from (self.picture_path(n) for n, name in enumerate(self.pictures) if stem_of(name).lower() == stem)

    def picture_number(self, name: str | None) -> int:
        """The picture that a path or a name means; without a name, the only one."""
        if name is None:
            if len(self.pictures) == 1:
                return 0
            raise UsageError(
                f"{self.source} labels {len(self.pictures):,} pictures; name one, such as {self.pictures[0]}"
            )
        stem = stem_of(name).lower()
        found = [number for number, picture in enumerate(self.pictures) if stem_of(picture).lower() == stem]
        if len(found) > 1:
            paths = {number: self.picture_path(number) for number in found}
            same = [
                number for number, path in paths.items() if path and os.path.realpath(path) == os.path.realpath(name)
            ]
            found = same or [number for number in found if self.pictures[number] == name] or found
        if len(found) != 1:
            trouble = (
                f"{len(found)} pictures, in {self.label_files[found[0]]} and elsewhere," if found else "no picture"
            )
            raise AnchorvizError(
                f"{self.source} has {trouble} called {name}; check the name" + " or use --split" * bool(found)
            )
        return found[0]
