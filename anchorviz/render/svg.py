"""A canvas as SVG. matplotlib's writer would need the host program's settings swapped."""

from html import escape

from matplotlib.path import Path

from anchorviz.detector.checks import Xyxy
from anchorviz.render.agg import PlainPath
from anchorviz.render.canvas import Canvas, Stroke, Words
from anchorviz.render.fonts import DEFAULT_FONT
from anchorviz.render.html import data_uri
from anchorviz.render.png import Pixels, encode_png

_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
# Those that stand in are no wider than the first, so text still fits its place.
_FAMILIES = "'DejaVu Sans', Verdana, Arial, sans-serif"


def encode_svg(canvas: Canvas, background: Pixels) -> bytes:
    """The pictures as one image, and everything else as paths.

    Text in the usual font stays text. Any other is outlined, as the reader may not have its font.
    """
    width, height = canvas.width, canvas.height
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}">',
        f'<image xlink:href="{data_uri(encode_png(background), "png")}" width="{width}" height="{height}"/>',
    ]
    clips = dict.fromkeys(stroke.clip for stroke in canvas.strokes if stroke.clip)
    clip_names = {clip: _clip_name(clip) for clip in clips}
    for (x1, y1, x2, y2), name in clip_names.items():
        lines.append(f'<clipPath id="{name}"><rect x="{x1}" y="{y1}" width="{x2 - x1}" height="{y2 - y1}"/></clipPath>')
    for stroke in canvas.strokes:
        clip_path = f' clip-path="url(#{clip_names[stroke.clip]})"' if stroke.clip else ""
        if (
            stroke.words
            and canvas.fonts.file_for(stroke.words.text) == DEFAULT_FONT
            and stroke.words.text.isprintable()
        ):
            lines.append(_text(stroke.words, _paint(stroke) + clip_path))
        else:
            lines.append(f'<path d="{_outline(stroke.path)}" {_paint(stroke)}{clip_path}/>')
    lines.append("</svg>\n")
    return "\n".join(lines).encode()


def _text(words: Words, paint: str) -> str:
    place = f'x="{words.left:.2f}" y="{words.baseline:.2f}"'
    font = f'font-family="{_FAMILIES}" font-size="{words.size:.2f}"'
    return f'<text {place} {font} {paint} xml:space="preserve">{escape(words.text)}</text>'


def _clip_name(clip: Xyxy) -> str:
    """By its corners, so that several figures can share one page."""
    x1, y1, x2, y2 = clip
    return f"clip_{x1}_{y1}_{x2}_{y2}"


def _outline(path: PlainPath) -> str:
    """A command's letter is written only where it changes: the points of one curve share their code."""
    points = path.vertices.round(3).tolist()
    codes = path.codes.tolist()
    words = []
    previous = None
    for (x, y), code in zip(points, codes, strict=True):
        if code == Path.CLOSEPOLY:
            words.append("Z")
        elif code == previous and code != Path.MOVETO:
            words.append(f"{x} {y}")
        else:
            words.append(f"{_COMMANDS[code]}{x} {y}")
        previous = code
    return " ".join(words)


def _paint(stroke: Stroke) -> str:
    if not stroke.width:
        return f'fill="{stroke.colour}" fill-opacity="{stroke.alpha:g}"'
    paint = f'fill="none" stroke="{stroke.colour}" stroke-opacity="{stroke.alpha:g}" stroke-width="{stroke.width:g}"'
    if stroke.has_round_ends:
        paint += ' stroke-linecap="round"'
    if stroke.dashes:
        dash, gap = stroke.dashes
        paint += f' stroke-dasharray="{dash:g} {gap:g}"'
    return paint
