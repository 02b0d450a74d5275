"""A canvas as the bytes of a file."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from anchorviz.render.agg import PathRenderer
from anchorviz.render.canvas import Canvas, PlacedPicture
from anchorviz.render.png import Pixels, as_image, encode_png

_OPAQUE = np.frombuffer(b"\0\0\0\xff", np.uint32)[0]
_WHITE = 0xFFFFFFFF
_STRIP_PIXELS = 1 << 20


def encode(canvas: Canvas, suffix: str) -> bytes:
    """As .png, .jpg, .jpeg or .svg, and otherwise as PDF."""
    if suffix == ".png":
        return encode_png(_painted(canvas))
    if suffix in (".jpg", ".jpeg"):
        return encode_jpeg(rasterise(canvas))
    if suffix == ".svg":
        from anchorviz.render.svg import encode_svg  # jinja2 is slow to import

        return encode_svg(canvas, _painted(canvas, strokes=False))
    from anchorviz.render.pdf import encode_pdf

    return encode_pdf(canvas, _painted(canvas, strokes=False))


def encode_jpeg(image: Image.Image) -> bytes:
    """Without chroma subsampling, which smears thin coloured lines, and without metadata."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90, subsampling=0, comment=b"", xmp=b"")
    return file.getvalue()


def rasterise(canvas: Canvas) -> Image.Image:
    """An RGBX image."""
    return as_image(_painted(canvas))


def _painted(canvas: Canvas, strokes: bool = True) -> Pixels:
    """The pictures are copied into Agg's buffer as they are, so nothing resamples them."""
    renderer = PathRenderer(canvas.width, canvas.height, 72)
    painted = np.asarray(renderer.buffer_rgba())
    pixels = painted.view(np.uint32)[:, :, 0]
    is_covered = len(canvas.pictures) == 1 and canvas.pictures[0].image.size == (canvas.width, canvas.height)
    if not is_covered:
        pixels.fill(_WHITE)
    for picture in canvas.pictures:
        _copy_into(pixels, picture)
    if strokes:
        canvas.paint_strokes(renderer)
    return painted


def _copy_into(pixels: NDArray[np.uint32], picture: PlacedPicture) -> None:
    """A strip at a time, so that no second copy of a large picture is held."""
    width, height = picture.image.size
    target = pixels[picture.top : picture.top + height, picture.left : picture.left + width]
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        part = picture.image if height <= rows else picture.image.crop((0, top, width, bottom))
        strip = part.tobytes("raw", "RGBX")
        np.bitwise_or(np.frombuffer(strip, np.uint32).reshape(-1, width), _OPAQUE, out=target[top:bottom])
