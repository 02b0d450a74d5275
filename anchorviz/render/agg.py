"""matplotlib's Agg renderer, without waiting for the parts of matplotlib that painting paths never uses."""

from anchorviz import limits
from anchorviz.render.late_imports import put_off

# These would be a seventh of a `draw`'s time. A host program's matplotlib is left alone.
_ARTISTS = ("matplotlib.patches", "matplotlib.text", "matplotlib.widgets")

with put_off(_ARTISTS if limits.owns_process else ()):
    from matplotlib.backend_bases import RendererBase
    from matplotlib.backends.backend_agg import RendererAgg


class _WithoutText(RendererBase):
    def __init__(self) -> None:
        """`RendererBase` only sets up text and rasterising here, and would load `matplotlib.text` for that."""


class PathRenderer(RendererAgg, _WithoutText):
    """For `draw_path` alone. Our text is paths already."""
