"""matplotlib figures that give the same bytes whatever the user's settings."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from PIL import Image

from anchorviz.render.canvas import Canvas
from anchorviz.render.html import data_uri
from anchorviz.render.png import encode_png

_UNDATED: dict[str, dict[str, None]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def default_style() -> Iterator[None]:
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.hashsalt": "anchorviz", "text.parse_math": False, "pdf.compression": 1})
        yield


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=suffix[1:], metadata=_UNDATED.get(suffix))
    return file.getvalue()


def encode_vector(canvas: Canvas, background: Image.Image, suffix: str) -> bytes:
    """SVG or PDF: the pictures as one image, and everything else as paths."""

    class Painted(Artist):
        def draw(self, renderer: Any) -> None:
            if suffix == ".svg":
                # matplotlib would encode the PNG itself, ten times more slowly.
                link = {"xlink:href": data_uri(encode_png(background), "png")}
                renderer.writer.element("image", attrib=link, width=str(canvas.width), height=str(canvas.height))
            else:
                context = renderer.new_gc()
                renderer.draw_image(context, 0, 0, np.asarray(background.convert("RGBA"))[::-1])
                context.restore()
            canvas.paint_strokes(renderer)

    with default_style():
        figure = Figure((canvas.width / 72, canvas.height / 72), dpi=72)
        figure.add_artist(Painted())
        return figure_bytes(figure, suffix)
