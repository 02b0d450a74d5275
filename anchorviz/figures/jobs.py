"""One of `draw`'s figures, as a job that can be sent to another process."""

from typing import NamedTuple

from anchorviz.detector.choices import FIGURE_AND_PAGE_SUFFIXES
from anchorviz.detector.layout import Layout
from anchorviz.detector.place import Place
from anchorviz.detector.spec import AnchorSpec
from anchorviz.figures.anchors import Look, anchors_to_show, draw_anchors
from anchorviz.figures.listing import Anchor, Notation, list_anchors
from anchorviz.figures.steps import Steps
from anchorviz.files import guard
from anchorviz.files.pictures import as_picture, measure
from anchorviz.files.writing import check_output


class Listed(NamedTuple):
    """A job's anchors."""

    layout: Layout
    in_figure: list[Anchor]
    in_table: list[Anchor]


class DrawJob(NamedTuple):
    # A path, or the (height, width) of a blank canvas.
    picture: str | tuple[int, int]
    output: str | None
    spec: AnchorSpec
    spec_flags: dict[str, str]
    place: Place
    look: Look
    # Given when the anchors are to be printed.
    notation: Notation | None
    # What the guard said of the output: it exists and is to stay; another line of the batch will read it.
    is_kept: bool = False
    is_awaited: bool = False
    # Given when the anchors have been computed already.
    listed: Listed | None = None

    @property
    def picture_path(self) -> str | None:
        return self.picture if isinstance(self.picture, str) else None

    @property
    def draws(self) -> bool:
        return self.output is not None and not self.is_kept

    def steps(self) -> Steps[Listed | None]:
        """Draw a `prepared` job's figure, and return the anchors to print; None when there was nothing to do."""
        if self.output is None or self.is_kept:
            if self.notation is None:
                return None
            return self.listed or _listed(self, _size_of(self.picture))
        with guard.claimed(self.output, self.is_awaited):
            check_output(self.output, (*FIGURE_AND_PAGE_SUFFIXES, ".gif"))
            image = as_picture(self.picture)
            yield image.width * image.height
            listed = self.listed or _listed(self, (image.height, image.width))
            drawing = draw_anchors(
                self.picture, image, self.spec, listed.layout, self.place, self.look, listed.in_figure, self.spec_flags
            )
            yield from drawing.save_in_steps(self.output)
        return listed._replace(in_figure=[])


def prepared(job: DrawJob, device: str, writer: str, skip_existing: bool) -> DrawJob:
    """What a forked worker cannot do: ask the run's guard, and compute on a device that was named."""
    if job.output is not None:
        run = guard.current()
        is_wanted = run.claim(job.output, writer, keep_existing=skip_existing)
        job = job._replace(is_kept=not is_wanted, is_awaited=run.is_awaited(job.output))
    if device != "auto" and (job.draws or job.notation):
        job = job._replace(listed=_listed(job, _size_of(job.picture), device))
    return job


def _size_of(picture: str | tuple[int, int]) -> tuple[int, int]:
    return measure(picture) if isinstance(picture, str) else picture


def _listed(job: DrawJob, size_hw: tuple[int, int], device: str = "auto") -> Listed:
    layout = job.spec.layout(*size_hw)
    in_figure = anchors_to_show(layout, job.place, job.look, device) if job.draws else []
    in_table = list_anchors(layout, job.place.sites(layout), job.notation, device) if job.notation else []
    return Listed(layout=layout, in_figure=in_figure, in_table=in_table)
