"""Legends and colour bars."""

import math
from collections.abc import Sequence

import matplotlib
from matplotlib.colors import to_hex

from anchorviz.render.canvas import LINE_HEIGHT, Canvas
from anchorviz.render.scene import INK, Heat, KeyEntry

HEAT_COLOURS = "viridis"
# In font sizes.
_SWATCH, _GAP, _BAR = 2.3, 1.0, 10.0
_SMALLEST_TEXT = 10
_BAR_STEPS = 32


class Legend:
    """Entries in columns, fitted into a space: by more columns, then smaller text, then fewer entries."""

    def __init__(
        self,
        canvas: Canvas,
        entries: Sequence[KeyEntry],
        heat: Heat | None,
        size: float,
        room: tuple[float, float],
    ) -> None:
        self._canvas, self._heat = canvas, heat
        shown = list(entries)
        widest = max(
            (canvas.text_width(entry.text, 1) + _SWATCH * bool(entry.colour) for entry in shown[:200]),
            default=0,
        )
        bar = max(_BAR, canvas.text_width(heat.caption, 1)) if heat else 0
        self._column, bar_rows = widest + _GAP, 3 if heat else 0
        smallest = max(_SMALLEST_TEXT, size * 0.6)
        while True:
            self._rows = max(1, int(room[1] / size / LINE_HEIGHT) - bar_rows)
            columns = max(1, int((room[0] / size + _GAP) / self._column))
            if size <= smallest or (self._rows * columns >= len(shown) and max(widest, bar) * size <= room[0]):
                break
            size = max(smallest, size * 0.92)
        if len(shown) > self._rows * columns:
            shown[self._rows * columns - 1 :] = [KeyEntry(f"{len(shown) - self._rows * columns + 1:,} more")]
        columns = math.ceil(len(shown) / self._rows)
        self._rows = math.ceil(len(shown) / max(1, columns))
        self._entries, self.size = shown, size
        self.width = max(columns * self._column - _GAP, bar) * size
        self.height = (self._rows + bar_rows) * LINE_HEIGHT * size

    def draw(self, left: float, top: float) -> None:
        canvas, size, line = self._canvas, self.size, self.size * LINE_HEIGHT
        for number, entry in enumerate(self._entries):
            x, y = left + number // self._rows * self._column * size, top + number % self._rows * line
            if entry.colour:
                ends = [(x, y + line / 2, x + 1.8 * size, y + line / 2)]
                dash = size * 0.225 if entry.dashed else 0
                canvas.segments(ends, INK, size * 0.3 + 1.5, 0.8, dash)
                canvas.segments(ends, entry.colour, size * 0.3, 1, dash)
            canvas.text(entry.text, x + _SWATCH * size * bool(entry.colour), y, size, INK)
        if self._heat:
            self._draw_bar(self._heat, left, top + self._rows * line)

    def _draw_bar(self, heat: Heat, left: float, top: float) -> None:
        canvas, size, line = self._canvas, self.size, self.size * LINE_HEIGHT
        canvas.text(heat.caption, left, top, size, INK)
        for step in range(_BAR_STEPS):
            colour = to_hex(matplotlib.colormaps[HEAT_COLOURS](step / (_BAR_STEPS - 1)))
            canvas.rectangles(
                [
                    (
                        left + self.width * step / _BAR_STEPS,
                        top + line * 1.15,
                        left + self.width,
                        top + line * 1.9,
                    )
                ],
                colour,
            )
        highest = f"{heat.top:,.0f}" if heat.top >= 10 else f"{heat.top:.2g}"
        canvas.text("0", left, top + 2 * line, size, INK)
        canvas.text(highest, left + self.width - canvas.text_width(highest, size), top + 2 * line, size, INK)
