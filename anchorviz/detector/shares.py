"""Boxes typed as shares of the picture, as d2l writes them."""

from collections.abc import Sequence

from anchorviz.detector.checks import Xyxy
from anchorviz.errors import UsageError

# Shares of a side may poke out a little; boxes in pixels are never all this small.
SHARES_BELOW = 1.5


def in_pixels(boxes: Sequence[Xyxy], height: int, width: int) -> tuple[list[Xyxy], list[str]]:
    """The boxes in the picture's pixels, and a note if any looked like shares.

    >>> in_pixels([(0.1, 0.2, 0.5, 1)], height=100, width=200)[0]
    [(20.0, 20.0, 100.0, 100)]
    """
    like_shares = [max(map(abs, box)) < SHARES_BELOW for box in boxes]
    if not any(like_shares):
        return list(boxes), []
    if not all(like_shares):
        odd = like_shares.index(True)
        return list(boxes), [f"box {odd} looks like shares of the picture, but was read as pixels, as the others are"]
    scaled = [(x1 * width, y1 * height, x2 * width, y2 * height) for x1, y1, x2, y2 in boxes]
    return scaled, ["the boxes lie within about 0 to 1, so they were read as shares of the picture's sides"]


def objects_in_pixels(boxes: Sequence[Xyxy], height: int, width: int) -> tuple[list[Xyxy], list[str]]:
    """As `in_pixels`. An object must be in its picture, at least in part."""
    scaled, notes = in_pixels(boxes, height, width)
    for x1, y1, x2, y2 in scaled:
        if x1 > width or y1 > height or x2 < 0 or y2 < 0:
            raise UsageError(
                f"the box {x1:g},{y1:g},{x2:g},{y2:g} is outside the picture, which is {width} wide and {height} high"
            )
    return scaled, notes
