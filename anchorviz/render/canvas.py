"""A figure ready to paint: pictures and paths in whole-figure pixels, y downwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import NDArray
from PIL import Image

from anchorviz.detector.checks import Xyxy
from anchorviz.render.agg import PathRenderer, PlainPath
from anchorviz.render.fonts import Fonts

_RECTANGLE = bytes([Path.MOVETO, Path.LINETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY])
_SEGMENT = bytes([Path.MOVETO, Path.LINETO])
# As shares of the font size: a line's height, and its baseline below its top.
LINE_HEIGHT = 1.4
_BASELINE = 1.05
# In units of `dash`.
DASH, GAP = 3, 2


class PlacedPicture(NamedTuple):
    image: Image.Image
    left: int
    top: int


class Words(NamedTuple):
    """The text that a stroke outlines, for formats that can keep it editable."""

    text: str
    left: float
    baseline: float
    size: float


class Stroke(NamedTuple):
    path: PlainPath
    colour: str
    # 0 fills the path.
    width: float
    alpha: float
    # The lengths of a dash and of a gap.
    dashes: tuple[float, float] | None
    clip: Xyxy | None
    has_round_ends: bool = False
    words: Words | None = None

    def moved(self, factor: float, down: float) -> "Stroke":
        """Scaled about the origin, and then lowered."""
        path = PlainPath(self.path.vertices * factor + (0, down), self.path.codes)
        stroke = self._replace(path=path, width=self.width * factor)
        if self.dashes:
            dash, gap = self.dashes
            stroke = stroke._replace(dashes=(dash * factor, gap * factor))
        if self.words:
            text, left, baseline, size = self.words
            stroke = stroke._replace(words=Words(text, left * factor, baseline * factor + down, size * factor))
        if self.clip:
            x1, y1, x2, y2 = (edge * factor for edge in self.clip)
            stroke = stroke._replace(clip=(x1, y1 + down, x2, y2 + down))
        return stroke


# By the original's id and the new size, so that the frames of an animation share the work.
ResizedPictures = dict[tuple[int, tuple[int, int]], Image.Image]


_rgba = lru_cache(maxsize=256)(to_rgba)


@dataclass
class Canvas:
    """Strokes are painted over the pictures, in the order that they were added."""

    width: int
    height: int
    fonts: Fonts
    # The rest is white.
    pictures: list[PlacedPicture] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    # Applies to the strokes added while it is set.
    clip: Xyxy | None = None
    # Of the labels. A title is measured by it.
    text_size: float = 16

    def lowered(self, down: int) -> "Canvas":
        """With white added at the top."""
        pictures = [picture._replace(top=picture.top + down) for picture in self.pictures]
        strokes = [stroke.moved(1, down) for stroke in self.strokes]
        return replace(self, height=self.height + down, pictures=pictures, strokes=strokes)

    def scaled(self, factor: float, resized: ResizedPictures) -> "Canvas":
        pictures = []
        for image, left, top in self.pictures:
            x1, y1, x2, y2 = (round(edge * factor) for edge in (left, top, left + image.width, top + image.height))
            size = (x2 - x1, y2 - y1)
            if min(size) == 0:
                continue
            if (id(image), size) not in resized:
                resized[id(image), size] = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2.0)
            pictures.append(PlacedPicture(resized[id(image), size], x1, y1))
        return replace(
            self,
            width=round(self.width * factor),
            height=max(1, round(self.height * factor)),
            pictures=pictures,
            strokes=[stroke.moved(factor, 0) for stroke in self.strokes],
            text_size=self.text_size * factor,
        )

    def polygon(self, corners: Sequence[tuple[float, float]], colour: str, width: float = 0, alpha: float = 1) -> None:
        """An outline, or filled without a `width`."""
        codes = np.array([Path.MOVETO] + [Path.LINETO] * (len(corners) - 1) + [Path.CLOSEPOLY], np.uint8)
        self._add(np.array([*corners, corners[0]], float), codes, colour, width, alpha)

    def rectangles(
        self, boxes: Sequence[Xyxy], colour: str, width: float = 0, alpha: float = 1, dash: float = 0
    ) -> None:
        """Outlines, or filled without a `width`."""
        corners = np.array([(x1, y1, x2, y1, x2, y2, x1, y2, x1, y1) for x1, y1, x2, y2 in boxes], float)
        self._add(corners, np.frombuffer(_RECTANGLE * len(boxes), np.uint8), colour, width, alpha, dash)

    def segments(self, ends: Sequence[Xyxy], colour: str, width: float, alpha: float = 1, dash: float = 0) -> None:
        self._add(np.array(ends, float), np.frombuffer(_SEGMENT * len(ends), np.uint8), colour, width, alpha, dash)

    def disc(self, x: float, y: float, radius: float, colour: str) -> None:
        circle = Path.unit_circle()
        self._add(np.asarray(circle.vertices) * radius + (x, y), np.asarray(circle.codes), colour)

    def dots(self, xy: NDArray[np.floating], radius: float, colour: str, alpha: float = 1) -> None:
        """Discs at [N, 2] centres. Each is a line of next to no length with round ends, far cheaper than a circle."""
        ends = np.column_stack([xy, xy + np.array([0.01, 0])])
        self._add(ends, np.frombuffer(_SEGMENT * len(xy), np.uint8), colour, 2 * radius, alpha, has_round_ends=True)

    def text(self, text: str, left: float, top: float, size: float, colour: str) -> None:
        outline = self.fonts.outline(text)
        baseline = round(top + _BASELINE * size)
        points = outline.vertices * size
        # A column at a time, as NumPy is slow to add a pair to each of many rows.
        points[:, 0] += left
        points[:, 1] += baseline
        self._add(points, outline.codes, colour, words=Words(text, left, baseline, size))

    def text_width(self, text: str, size: float) -> float:
        return self.fonts.outline(text).width * size

    def _add(
        self,
        points: NDArray[np.floating],
        codes: NDArray[np.uint8],
        colour: str,
        width: float = 0,
        alpha: float = 1,
        dash: float = 0,
        has_round_ends: bool = False,
        words: Words | None = None,
    ) -> None:
        if len(codes) == 0:
            return
        path = PlainPath(points, codes)
        dashes = (DASH * dash, GAP * dash) if dash else None
        self.strokes.append(Stroke(path, colour, width, alpha, dashes, self.clip, has_round_ends, words))

    def paint_strokes(self, renderer: PathRenderer) -> None:
        """At 72 dpi. Going past Figure and Axes saves most of a figure's time."""
        upwards = Affine2D().scale(1, -1).translate(0, self.height)
        context = renderer.new_gc()
        context.set_snap(False)
        context.set_joinstyle("miter")
        for stroke in self.strokes:
            rgba = _rgba(stroke.colour, stroke.alpha)
            context.set_capstyle("round" if stroke.has_round_ends else "butt")
            context.set_linewidth(stroke.width)
            context.set_foreground(rgba, isRGBA=True)
            context.set_dashes(0, stroke.dashes)
            context.set_clip_rectangle(self._upwards(stroke.clip) if stroke.clip else None)
            fill = None if stroke.width else rgba
            renderer.draw_path(context, stroke.path, upwards, fill)

    def _upwards(self, box: Xyxy) -> Bbox:
        left, top, right, bottom = box
        return Bbox.from_extents(left, self.height - bottom, right, self.height - top)
