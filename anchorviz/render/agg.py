"""matplotlib's Agg renderer, without waiting for the parts of matplotlib that painting paths never uses."""

import numpy as np
from matplotlib.path import Path
from numpy.typing import NDArray

from anchorviz import limits
from anchorviz.render.late_imports import put_off

# These would be a seventh of a `draw`'s time. A host program's matplotlib is left alone.
_ARTISTS = ("matplotlib.patches", "matplotlib.text", "matplotlib.widgets")

with put_off(_ARTISTS if limits.owns_process else ()):
    from matplotlib.backend_bases import RendererBase
    from matplotlib.backends.backend_agg import RendererAgg


class PlainPath(Path):
    """A path as it is given. `Path` would check each one, and ask the user's matplotlibrc whether to simplify it."""

    # These hide `Path`'s properties.
    vertices: NDArray[np.floating] = np.empty((0, 2))
    codes: NDArray[np.uint8] = np.empty(0, np.uint8)  # type: ignore[override]
    should_simplify = False
    simplify_threshold = 0.0

    def __init__(self, points: NDArray[np.floating], codes: NDArray[np.uint8]) -> None:
        self.vertices = points.reshape(-1, 2)
        self.codes = codes


class _WithoutText(RendererBase):
    def __init__(self) -> None:
        """`RendererBase` only sets up text and rasterising here, and would load `matplotlib.text` for that."""


class PathRenderer(RendererAgg, _WithoutText):
    """For `draw_path` alone. Our text is paths already."""
