"""Finding room for labels."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from anchorviz.detector.checks import Xyxy

# A label may cover at most this share of any box.
_MOST_HIDDEN = 0.12
# Hiding a dot is as bad as crossing so many outlines.
_DOT_COST = 10
# In pixels, between two labels.
_CLEARANCE = 2
# Where a label may move to: in twelve directions, at these many label heights from its box.
_ANGLES = np.radians(np.arange(-90, 270, 30))
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_DISTANCES = (1, 2, 3.5)


class LabelPlacer:
    """Places labels one by one so that none covers another, leaves the bounds or hides a small box."""

    def __init__(
        self,
        bounds: Xyxy,
        boxes: Sequence[Xyxy],
        keep_clear: Sequence[Xyxy] = (),
        line: float = 1,
        dots: Sequence[Xyxy] = (),
    ) -> None:
        """`line` is the width of the boxes' outlines, and `dots` are hidden only where there is no other room.

        Everything is in pixels, with y downwards.
        """
        self._bounds = bounds
        self._half_line = line / 2
        # All in one list, with the area of each that a label may cover. Placed labels join it at the end.
        self._obstacles = np.array([*boxes, *dots, *keep_clear], float).reshape(-1, 4)
        self._boxes = slice(0, len(boxes))
        self._dots = slice(len(boxes), len(boxes) + len(dots))
        of_boxes = [_MOST_HIDDEN * (x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in boxes]
        self._may_cover = np.array(of_boxes + [math.inf] * len(dots) + [0] * len(keep_clear), float)

    def place(self, box: Xyxy, width: float, height: float) -> Xyxy | None:
        """Take a spot on the box's edge, crossing as few other outlines as can be. None when there is no room.

        Of equally good spots it takes the first, from the top down and from the left.
        """
        spots = [spot for spot in self._spots_round(box, width, height) if _is_level_with(spot, box)]
        spots, covered = self._free(spots)
        if not spots:
            return None
        # An outline runs through a label that is partly in its box.
        margin = self._half_line + 1
        of_boxes = covered[:, self._boxes]
        reaches_in = of_boxes > 2 * margin * (width + height)
        sticks_out = of_boxes < (width - 2 * margin) * (height - margin)
        costs = (reaches_in & sticks_out).sum(1)
        if (of_dots := covered[:, self._dots]).size:
            costs += _DOT_COST * (of_dots > 0).sum(1)
        return self._take(spots[costs.argmin()])

    def place_apart(self, box: Xyxy, width: float, height: float) -> Xyxy | None:
        """Take the nearest free spot away from the box, for a label with a `leader_line`."""
        x1, y1, x2, y2 = box
        left, top, right, bottom = self._bounds
        if x2 < left or x1 > right or y2 < top or y1 > bottom:
            return None
        half_label = np.array([width, height]) / 2
        touching = np.array([x2 - x1, y2 - y1]) / 2 + half_label
        shifts = np.vstack([_DIRECTIONS * (touching + distance * height) for distance in _DISTANCES])
        centres = shifts + np.array([x1 + x2, y1 + y2]) / 2
        spots = np.hstack([centres - half_label, centres + half_label]).round()
        free, _ = self._free([tuple(spot) for spot in spots.tolist()])
        return self._take(free[0]) if free else None

    def _take(self, spot: Xyxy) -> Xyxy:
        x1, y1, x2, y2 = spot
        with_clearance = (x1 - _CLEARANCE, y1 - _CLEARANCE, x2 + _CLEARANCE, y2 + _CLEARANCE)
        self._obstacles = np.concatenate([self._obstacles, [with_clearance]])
        self._may_cover = np.concatenate([self._may_cover, [0.0]])
        return spot

    def _spots_round(self, box: Xyxy, width: float, height: float) -> list[Xyxy]:
        """On whole pixels, the preferred first. Empty for a label that is too wide, or a box off to one side."""
        left, top, right, bottom = self._bounds
        x1, y1, x2, y2 = box
        x1 = max(x1 - self._half_line, left)
        x2 = min(x2 + self._half_line, right)
        if width > right - left or x2 <= x1:
            return []
        flush_left, flush_right, centred = x1, x2 - width, (x1 + x2 - width) / 2
        lefts = [min(max(x, left), right - width) for x in (flush_left, flush_right, centred)]
        above, below = y1 - height, y2
        inside_top, inside_bottom = max(y1, top), min(y2, bottom) - height
        # Inside a line of text, a label would hide its words.
        tops = (above, below) if y2 - y1 < 2 * height else (above, inside_top, below, inside_bottom)
        corners = [(x, y) for y in tops for x in lefts]
        beside = [(x2, inside_top), (x1 - width, inside_top)]
        return [(round(x), round(y), round(x + width), round(y + height)) for x, y in corners + beside]

    def _free(self, spots: list[Xyxy]) -> tuple[list[Xyxy], NDArray[np.float64]]:
        """Those that a label may take, and the area of each obstacle that it would cover there."""
        spots = [spot for spot in spots if self._is_in_bounds(spot)]
        covered = _shared_areas(np.array(spots, float).reshape(-1, 4), self._obstacles)
        is_free = (covered <= self._may_cover).all(1)
        return list(compress(spots, np.asarray(is_free).tolist())), covered[is_free]

    def _is_in_bounds(self, spot: Xyxy) -> bool:
        left, top, right, bottom = self._bounds
        x1, y1, x2, y2 = spot
        return left <= x1 and top <= y1 and x2 <= right and y2 <= bottom


def leader_line(spot: Xyxy, box: Xyxy) -> Xyxy:
    """From the middle of a label to the nearest point of its box.

    >>> leader_line((0, 0, 10, 4), (20, 1, 30, 9))
    (5.0, 2.0, 20, 2.0)
    """
    left, top, right, bottom = spot
    x1, y1, x2, y2 = box
    x, y = (left + right) / 2, (top + bottom) / 2
    return x, y, min(max(x, x1), x2), min(max(y, y1), y2)


def _is_level_with(spot: Xyxy, box: Xyxy) -> bool:
    """False where the bounds pushed a spot up or down, away from its box."""
    _, box_top, _, box_bottom = box
    _, top, _, bottom = spot
    return top <= box_bottom + 1 and bottom >= box_top - 1


def _shared_areas(spots: NDArray[np.float64], boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """[spots, boxes]."""
    sides = np.minimum(spots[:, None, 2:], boxes[:, 2:]) - np.maximum(spots[:, None, :2], boxes[:, :2])
    np.maximum(sides, 0, out=sides)
    return np.asarray(sides[..., 0] * sides[..., 1])
