"""A figure that can be saved or shown."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from PIL import Image

from anchorviz import limits
from anchorviz.detector.choices import FIGURE_SUFFIXES
from anchorviz.errors import UsageError
from anchorviz.figures.listing import Anchor
from anchorviz.figures.steps import Steps, all_at_once
from anchorviz.files.frame_names import frame_path, is_numbered
from anchorviz.files.pictures import PictureLike
from anchorviz.files.reading import AnyPath
from anchorviz.files.writing import check_output, write_bytes
from anchorviz.render.canvas import Canvas
from anchorviz.render.encode import encode, rasterise
from anchorviz.render.finish import finished
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import Frame, Panel
from anchorviz.render.style import Style

# An animation is scaled down to this width, unless another is asked for.
_WIDEST_GIF = 1280


@dataclass(repr=False)
class Drawing:
    """A figure from `draw`, `draw_matches` or `compare`: `save` it, or let it display itself in a notebook.

    Nothing is painted until it is first saved or shown, so a figure past the size limits is refused only then. The
    same figure always gives the same bytes, whatever your matplotlib settings.

    Attributes:
        anchors: From `draw`, the anchors that the figure is about. Each has `index`, `level`, `row`, `col`, `shape`,
            `size`, `ratio` and `box`, which is xyxy in the picture's pixels.
        panels: What each part of the figure shows.
    """

    panels: Sequence[Panel]
    fonts: Fonts
    crop: bool = False
    # Under the whole figure.
    caption: str = ""
    # Where the picture came from; a file is never replaced.
    source: "PictureLike | None" = None
    anchors: Sequence[Anchor] = ()
    # Makes the interactive page, for the figures that have one.
    page: Callable[[], str] | None = None
    style: Style = field(default_factory=Style)
    # Makes the steps of the animation, for the figures that have one.
    frames: Callable[[], Sequence[Frame]] | None = None
    # A narrower figure is scaled up to it.
    least_width: int = 0

    @cached_property
    def _canvas(self) -> Canvas:
        (canvas,) = finished([Frame(self.panels, self.caption)], self.fonts, self.crop, self.style, self.least_width)
        return canvas

    @cached_property
    def _steps(self) -> Sequence[Frame]:
        if not self.frames:
            raise UsageError("this figure has no steps to animate; write it to one .png, .jpg, .svg or .pdf file")
        steps = self.frames()
        if len(steps) > limits.FRAMES:
            raise UsageError(f"{len(steps):,} frames are past the limit of {limits.FRAMES} an animation")
        return steps

    @property
    def notes(self) -> list[str]:
        """What is worth knowing about the figure, such as a name that no font could show."""
        return self.fonts.notes

    def to_bytes(self, suffix: str = ".png") -> bytes:
        """The file that `save` would write for an extension, given in lower case with its dot."""
        if self.page and suffix == ".html":
            return self.page().encode()
        if suffix == ".gif":
            from anchorviz.render.gif import encode_gif

            canvases = finished(self._steps, self.fonts, self.crop, self.style, self.least_width, _WIDEST_GIF)
            return encode_gif(canvases, [step.seconds for step in self._steps])
        return encode(self._canvas, suffix)

    def image(self) -> Image.Image:
        """The figure as a new RGB Pillow image."""
        return rasterise(self._canvas).convert("RGB")

    def save(self, path: AnyPath) -> Path:
        """Write the figure, and return its path.

        Args:
            path: Its extension picks the format: .png, .jpg, .svg, .pdf, or .html for `draw`'s interactive page.
                A figure with steps also takes .gif, or a name such as step-%02d.png for one file a step, from 1.

        Raises:
            UsageError: For any other extension, and for the path of the figure's own picture.
        """
        all_at_once(self.save_in_steps(path))
        return Path(path)

    def save_in_steps(self, path: AnyPath) -> Steps[None]:
        """For the commands that draw many figures: `save`, with a pause after laying out and one after encoding."""
        if is_numbered(path):
            self._save_frames(path)
            return
        suffixes = list(FIGURE_SUFFIXES)
        if self.page:
            suffixes.append(".html")
        if self.frames:
            suffixes.append(".gif")
        suffix = check_output(path, suffixes, self._input_files())
        yield self._canvas.width * self._canvas.height if suffix in FIGURE_SUFFIXES else 0
        data = self.to_bytes(suffix)
        yield 0
        write_bytes(path, data)

    def _save_frames(self, pattern: AnyPath) -> None:
        paths = [frame_path(pattern, number + 1) for number in range(len(self._steps))]
        suffixes = [check_output(path, FIGURE_SUFFIXES, self._input_files()) for path in paths]
        canvases = finished(self._steps, self.fonts, self.crop, self.style, self.least_width)
        for path, suffix, canvas in zip(paths, suffixes, canvases, strict=True):
            write_bytes(path, encode(canvas, suffix))

    def _input_files(self) -> list[AnyPath]:
        # A Pillow image remembers the file that it was opened from.
        file = getattr(self.source, "filename", self.source)
        return [file] if isinstance(file, str | os.PathLike) else []

    def _repr_png_(self) -> bytes:
        return self.to_bytes()
