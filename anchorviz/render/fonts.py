"""Text as outlines, in a font that has its characters."""

import os
from collections.abc import Iterable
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
from anchorviz.render.settings import MATPLOTLIB_LOCK
from anchorviz.text import printable

DEFAULT_FONT = os.path.join(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_LONGEST_NAME = 40


class Outline(NamedTuple):
    """A line of text at size 1, with y downwards and the baseline at 0."""

    vertices: NDArray[np.floating]
    codes: NDArray[np.uint8]
    width: float


class Fonts:
    """Chooses a font for each text: the named one, else the default, else any installed one that covers it."""

    def __init__(self, name: str | None = None) -> None:
        # The file of the font that was asked for.
        self.named = _named(name) if name else None
        self._preferred = (self.named, DEFAULT_FONT) if self.named else (DEFAULT_FONT,)
        self.notes: list[str] = []

    def file_for(self, text: str) -> str | None:
        """None when no font has all its characters."""
        if not self.named and text.isascii() and text.isprintable():
            return DEFAULT_FONT
        needed = frozenset(map(ord, text))
        return _first_with(needed, self._preferred) or _installed_with(needed)

    def readable(self, name: str, stand_in: str) -> str:
        """A user's name as it can be drawn: on one short line, or the stand-in when no font has it."""
        name = printable(name, _LONGEST_NAME)
        if self.file_for(name):
            return name
        if not self.notes:
            self.notes.append(f"no installed font can show {name!r}, so numbers stand in; install one or use `font=`")
        return stand_in

    def title(self, text: str) -> str:
        """A user's title on one line. Nothing can stand in for it, so one that no font has is refused."""
        text = printable(" ".join(text.split()))
        if not self.file_for(text):
            raise UsageError(f"no installed font can show the title {text!r}; install one that has its characters")
        return text

    def outline(self, text: str) -> Outline:
        return _outline(text, self.file_for(text) or DEFAULT_FONT)


@lru_cache(maxsize=2048)
def _outline(text: str, path: str) -> Outline:
    with MATPLOTLIB_LOCK:
        font, glyphs = _opened(path, os.getpid())
        placed, _, _ = text_to_path.get_glyphs_with_font(font, text, glyphs)
    vertices = [np.empty((0, 2))]
    codes = [np.empty(0, np.uint8)]
    for name, x, y, _scale in placed:
        glyph_vertices, glyph_codes = glyphs[name]
        vertices.append(glyph_vertices + np.array([x, y]))
        codes.append(glyph_codes)
    points = np.concatenate(vertices) * (1, -1) / text_to_path.FONT_SCALE
    return Outline(vertices=points, codes=np.concatenate(codes), width=float(points[:, 0].max(initial=0)) + 0.05)


@lru_cache(maxsize=8)
def _opened(path: str, process_id: int) -> tuple[FT2Font, dict[str, Any]]:
    """A font of our own, as matplotlib's follow the user's settings, and a store for its glyphs' outlines.

    Each process opens its own, as forked ones would share their place in the file.
    """
    font = FT2Font(path)
    font.set_size(text_to_path.FONT_SCALE, text_to_path.DPI)
    return font, {}


class _Face(NamedTuple):
    family: str = ""
    characters: frozenset[int] = frozenset()


@cache
def _face(path: str) -> _Face:
    """Empty for a file that cannot be drawn with."""
    with MATPLOTLIB_LOCK:
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            return _Face()
        # Bitmap fonts have no outlines, and Last Resort claims every character with a placeholder.
        if not font.scalable or "Last Resort" in font.family_name:
            return _Face()
        return _Face(font.family_name, frozenset(font.get_charmap()))


def _characters(path: str) -> frozenset[int]:
    return _face(path).characters


@cache
def _installed() -> list[str]:
    """Asked afresh, as matplotlib's own list misses fonts installed after its first run. Plain faces come first."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: (_is_styled(path), path))


def _is_styled(path: str) -> bool:
    return any(word in Path(path).stem.lower() for word in ("bold", "italic", "oblique", "serif", "mono", "light"))


@lru_cache(maxsize=2048)
def _installed_with(needed: frozenset[int]) -> str | None:
    return _first_with(needed, _installed())


def _first_with(needed: frozenset[int], paths: Iterable[str]) -> str | None:
    for path in paths:
        if needed <= _characters(path):
            return path
    return None


@cache
def _named(name: str) -> str:
    if os.path.isfile(name) and _characters(name):
        return name
    for path in (DEFAULT_FONT, *_installed()):
        if _characters(path) and name.lower() in (_face(path).family.lower(), Path(path).stem.lower()):
            return path
    raise UsageError(f"`font=` {name} is neither an installed family nor a font file; fc-list shows the families")
