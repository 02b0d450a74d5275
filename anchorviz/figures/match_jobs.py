"""One of `match`'s figures, as a job that can be sent to another process.

A forked process must not call torch. So the matching is done before, from the picture's size alone, and the figure is
made over `STAND_IN`. The job does the slow rest: it reads the picture, paints and encodes.
"""

from dataclasses import replace
from typing import NamedTuple

from PIL import Image

from anchorviz.figures.drawing import Drawing
from anchorviz.figures.steps import Steps
from anchorviz.files import guard
from anchorviz.files.pictures import load_at_size

STAND_IN = Image.new("RGB", (1, 1))


class MatchJob(NamedTuple):
    # For the sender to know it by.
    serial: int
    name: str
    # None for a blank canvas.
    picture_path: str | None
    size_hw: tuple[int, int]
    output: str | None
    # None when there is nothing to write.
    drawing: Drawing | None
    # Whether another line of the batch will read the output.
    is_awaited: bool = False

    def steps(self) -> Steps[None]:
        if self.output is None or self.drawing is None:
            return
        with guard.claimed(self.output, self.is_awaited):
            image = load_at_size(self.picture_path, self.size_hw)
            yield image.width * image.height
            panels = [replace(panel, picture=image) for panel in self.drawing.panels]
            yield from replace(self.drawing, panels=panels).save_in_steps(self.output)
