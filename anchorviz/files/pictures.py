"""Pictures as people have them, turned upright and into 8-bit sRGB."""

import os
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike, as_array
from anchorviz.errors import UsageError
from anchorviz.files.picture_files import opened
from anchorviz.files.reading import AnyPath

# What a user may pass for a picture: a path, a Pillow image, an H×W or H×W×C array or tensor, or the
# (height, width) of a blank canvas.
PictureLike: TypeAlias = "AnyPath | Image.Image | ArrayLike | tuple[int, int]"

# EXIF's orientations: the one that needs no turn, what makes each other upright, and those that swap the sides.
_NO_TURN = 1
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_BLANK = (236, 238, 241)


def measure(path: AnyPath) -> tuple[int, int]:
    """The upright (height, width), from the header alone."""
    with opened(path) as image:
        if _orientation(image) in _SIDEWAYS:
            return image.width, image.height
        return image.height, image.width


def is_stored_sideways(path: AnyPath) -> bool:
    """Whether its EXIF rotation swaps width and height."""
    with opened(path) as image:
        return _orientation(image) in _SIDEWAYS


def load(path: AnyPath) -> Image.Image:
    """The picture, upright and in RGB."""
    return load_as_labelled(path, size_hw=None)


def load_as_labelled(path: AnyPath, size_hw: tuple[int, int] | None) -> Image.Image:
    """As `load`, but without its EXIF rotation if `size_hw`, the labels' size, shows that they ignore it."""
    with opened(path) as image:
        orientation = _orientation(image)
        turn_changes_size = orientation in _SIDEWAYS and image.width != image.height
        as_stored = turn_changes_size and size_hw == (image.height, image.width)
        image.load()
        # Its turn is settled here, also when it is left out.
        image.info.pop("exif", None)
        return _to_rgb(image, _NO_TURN if as_stored else orientation)


def load_at_size(path: AnyPath | None, size_hw: tuple[int, int]) -> Image.Image:
    """The picture, turned the way that gives it this size; without a file, a blank."""
    return load_as_labelled(path, size_hw) if path else blank(*size_hw)


def blank(height: int, width: int) -> Image.Image:
    height, width = checks.picture_size(height, width)
    return Image.new("RGB", (width, height), _BLANK)


def as_picture(source: PictureLike) -> Image.Image:
    """The picture, upright and in 8-bit sRGB, with white behind what is transparent.

    An array's values may run from 0 to 1 or from 0 to 255. Any other range is stretched from black to white.
    """
    if isinstance(source, str | os.PathLike):
        return load(source)
    if isinstance(source, tuple) and len(source) == 2:
        height, width = source
        return blank(height, width)
    if isinstance(source, Image.Image):
        return _to_rgb(source, _orientation(source))
    return _from_array(as_array(source, "a picture"))


def _from_array(pixels: NDArray[np.number]) -> Image.Image:
    has_picture_shape = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[-1] <= 4)
    if not has_picture_shape or pixels.dtype.kind not in "biuf":
        raise UsageError(f"a picture is a path, a Pillow image or an H×W×C array; got the shape {list(pixels.shape)}")
    height, width = pixels.shape[:2]
    checks.picture_size(height, width)
    if pixels.shape == (height, width, 1):
        pixels = pixels.reshape(height, width)
    return _to_rgb(Image.fromarray(_to_bytes(pixels)), _NO_TURN)


def _orientation(image: Image.Image) -> int:
    """The EXIF turn still to be made. Pillow turns TIFFs itself, and a damaged tag is no reason to stop."""
    if image.format == "TIFF" or "exif" not in image.info:
        return _NO_TURN
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, _NO_TURN))
    except Exception:
        return _NO_TURN


def _to_rgb(source: Image.Image, orientation: int) -> Image.Image:
    image = source
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_stretched(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    profile = source.info.get("icc_profile")
    if isinstance(profile, bytes):
        from anchorviz.files.colour_profiles import to_srgb

        image = to_srgb(_in_mode(image, _colour_mode(source)), profile)
    image = _in_mode(image, "RGB")
    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
    if image is not source:
        # The turn and the profile are spent, and must not apply again when this picture is passed on.
        image.info = {}
    return image


def _colour_mode(image: Image.Image) -> str:
    """The mode whose numbers the picture's profile describes."""
    if image.mode == "CMYK":
        return "CMYK"
    return "L" if Image.getmodebase(image.mode) == "L" else "RGB"


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _to_bytes(pixels: NDArray[np.number]) -> NDArray[np.uint8]:
    if pixels.dtype == np.uint8:
        return pixels.view(np.uint8)
    low, high = float(pixels.min()), float(pixels.max())
    if not 0 <= low <= high <= 255:
        return _stretched(pixels)
    levels = pixels.astype(np.float32, copy=False)
    if high <= 1:
        levels = levels * np.float32(255)
    return np.asarray(np.rint(levels), np.uint8)


def _stretched(pixels: NDArray[np.number]) -> NDArray[np.uint8]:
    """Deep data often fills only part of its range, so its own extremes become black and white."""
    values = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = values.min(), values.max()
    if high == low:
        return np.full(values.shape, 128, np.uint8)
    return np.asarray(np.rint((values - low) * (255 / (high - low))), np.uint8)
