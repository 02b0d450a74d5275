"""PNG through ISA-L. Encoding is most of a figure's time, and libpng and Pillow take 3 to 8 times as long."""

from collections.abc import Iterator

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGB_8_BITS = bytes([8, 2, 0, 0, 0])
_FILTER_UP = 2
# Small enough to stay in the processor's cache from packing to compression.
_STRIP_PIXELS = 1 << 17
# Looking back 4 kB packs filtered rows as well as the usual 32 kB, and is quicker.
_WINDOW_BITS = 12

# [height, width, 4] in RGBX, as Agg paints them.
Pixels = NDArray[np.uint8]


def as_image(pixels: Pixels) -> Image.Image:
    """An RGBX image that shares their memory."""
    height, width, _ = pixels.shape
    return Image.frombuffer("RGBX", (width, height), pixels.data, "raw", "RGBX", 0, 1)  # type: ignore[arg-type]


def encode_png(pixels: Pixels) -> bytes:
    height, width, _ = pixels.shape
    header = width.to_bytes(4) + height.to_bytes(4) + _RGB_8_BITS
    pieces = [_SIGNATURE]
    pieces += _chunk(b"IHDR", header)
    for data in compressed_strips(pixels):
        if data:
            pieces += _chunk(b"IDAT", data)
    pieces += _chunk(b"IEND", b"")
    return b"".join(pieces)


def _chunk(kind: bytes, data: bytes) -> list[bytes]:
    """In pieces, so that the data is copied only once, into the file."""
    checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
    return [len(data).to_bytes(4), kind, data, checksum.to_bytes(4)]


def compressed_strips(pixels: Pixels) -> Iterator[bytes]:
    """One zlib stream of each row's difference from the row above."""
    height, width, _ = pixels.shape
    compressor = isal_zlib.compressobj(1, wbits=_WINDOW_BITS, memLevel=9)
    rows = max(1, _STRIP_PIXELS // width)
    # The filter takes the row above the first as black.
    above = np.zeros(width * 3, np.uint8)
    for top in range(0, height, rows):
        rgb = as_image(pixels[top : top + rows]).tobytes("raw", "RGB")
        strip = np.frombuffer(rgb, np.uint8).reshape(-1, width * 3)
        filtered = np.empty((len(strip), width * 3 + 1), np.uint8)
        filtered[:, 0] = _FILTER_UP
        np.subtract(strip[0], above, out=filtered[0, 1:])
        np.subtract(strip[1:], strip[:-1], out=filtered[1:, 1:])
        above = strip[-1]
        yield compressor.compress(filtered.data)
    yield compressor.flush()
