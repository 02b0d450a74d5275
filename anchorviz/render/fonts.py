"""Text as outlines, in a font that has its characters."""

import os
from contextlib import nullcontext
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from anchorviz.errors import UsageError
from anchorviz.spec.text import printable

DEFAULT_FONT = os.path.join(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_LONGEST_NAME = 40
_TEXT_DEFAULTS = {key: value for key, value in matplotlib.rcParamsDefault.items() if key.startswith("text.")}


class Outline(NamedTuple):
    """A line of text at size 1, with y downwards and the baseline at 0."""

    vertices: NDArray[Any]
    codes: NDArray[Any]
    width: float


class Fonts:
    """Chooses a font for each text: the named one, else the default, else any installed one that covers it."""

    def __init__(self, name: str | None = None) -> None:
        self._preferred = (_named(name), DEFAULT_FONT) if name else (DEFAULT_FONT,)
        self.notes: list[str] = []

    def file_for(self, text: str) -> str | None:
        needed = frozenset(map(ord, text))
        return next((path for path in self._preferred if needed <= _characters(path)), None) or _installed_with(needed)

    def readable(self, name: str, stand_in: str) -> str:
        """A user's name as it can be drawn: on one short line, or the stand-in when no font has it."""
        name = printable(name, _LONGEST_NAME)
        if self.file_for(name):
            return name
        if not self.notes:
            self.notes.append(f"no installed font can show {name!r}, so numbers stand in; install one or use --font")
        return stand_in

    def outline(self, text: str) -> Outline:
        return _outline(text, self.file_for(text) or DEFAULT_FONT)


@lru_cache(maxsize=2048)
def _outline(text: str, font: str) -> Outline:
    # Swapping the settings costs as much as the outline, and few users have changed them.
    is_default = all(matplotlib.rcParams[key] == value for key, value in _TEXT_DEFAULTS.items())
    with nullcontext() if is_default else matplotlib.rc_context(_TEXT_DEFAULTS):
        vertices, codes = text_to_path.get_text_path(font_manager.FontProperties(fname=font), text, ismath=False)
    points = np.array(vertices, float).reshape(-1, 2) * (1, -1) / text_to_path.FONT_SCALE
    return Outline(points, np.array(codes, np.uint8), float(points[:, 0].max(initial=0)) + 0.05)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):
        return frozenset()
    # Bitmap fonts have no outlines, and Last Resort claims every character with a placeholder.
    return frozenset(font.get_charmap()) if font.scalable and "Last Resort" not in font.family_name else frozenset()


@cache
def _installed() -> list[str]:
    """Asked afresh, as matplotlib's own list misses fonts installed after its first run. Plain faces come first."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: (_is_styled(path), path))


def _is_styled(path: str) -> bool:
    return any(word in Path(path).stem.lower() for word in ("bold", "italic", "oblique", "serif", "mono", "light"))


@lru_cache(maxsize=2048)
def _installed_with(needed: frozenset[int]) -> str | None:
    return next((path for path in _installed() if needed <= _characters(path)), None)


@cache
def _named(name: str) -> str:
    if os.path.isfile(name) and _characters(name):
        return name
    for path in (DEFAULT_FONT, *_installed()):
        if _characters(path) and name.lower() in (FT2Font(path).family_name.lower(), Path(path).stem.lower()):
            return path
    raise UsageError(f"--font {name} is neither an installed family nor a font file; fc-list shows the families")
