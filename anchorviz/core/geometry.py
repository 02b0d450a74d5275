"""Objects beside each shape's nearest anchor, and the windows round it. `lattice.py` has a worked example.

Lengths are in the network input's pixels, and broadcast to [2 (x and y), objects, shapes]. They are all tensors, or all
NumPy arrays.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from anchorviz.core.boxes import centred_overlap, iou_of_areas
from anchorviz.core.indexing import library_of, take, where_true, whole
from anchorviz.core.operations import maximum, minimum, raised_to
from anchorviz.core.shape_tables import Grid
from anchorviz.core.windows import Windows
from anchorviz.detector.edges import Numbers

# Times the largest coordinate in play: several float32 roundings' worth.
_SLACK = 2.0**-21


class Cells(NamedTuple):
    """The first and the last cell of each shape. Where it has none, the last comes before the first."""

    first: Numbers
    last: Numbers


class Geometry:
    def __init__(self, corners: Numbers, grid: Grid, searched: Cells | None) -> None:
        """`corners` is [4, G]. Anchors are searched for in all cells, unless `searched` names fewer."""
        self._corners = corners
        self._grid = grid
        self._searched = searched
        self._library = library_of(corners)
        low, high = corners[:2, :, None], corners[2:, :, None]
        self.sides = high - low
        self.area = self.sides[0] * self.sides[1]
        self.centre_in_cells = (low + high) * 0.5 / grid.step

    # The nearest cell

    @cached_property
    def _position(self) -> Numbers:
        """Each object's centre, on a scale where the anchors of cell i are centred on i."""
        return self.centre_in_cells - self._grid.offset

    def nearest_cell(self) -> Numbers:
        if self._searched:
            return minimum(maximum(self._position.round(), self._searched.first), self._searched.last)
        return minimum(raised_to(self._position.round(), 0), self._grid.last_cell)

    @cached_property
    def distance(self) -> Numbers:
        distance = abs(self._position - self.nearest_cell())
        distance *= self._grid.step
        if self._searched:
            return self._library.where(self._searched.last < self._searched.first, np.inf, distance)
        return distance

    @cached_property
    def _peak_overlap(self) -> Numbers:
        """The length that each object shares with each shape's nearest anchor; negative across a gap."""
        return centred_overlap(self._grid.anchor_sides, self.sides, self.distance)

    @cached_property
    def _slack(self) -> Numbers:
        """How far rounding may move a length. An anchor that overlaps an object lies within its own side of it."""
        largest_coordinate = self._library.amax(abs(self._corners), 0)[:, None] + self._grid.anchor_sides
        largest_coordinate *= _SLACK
        return largest_coordinate

    def iou_floor(self, cells_away: "Numbers | None" = None) -> Numbers:
        """[G]: the best shape's IoU in the nearest cell, or [G, 1] cells further on, if rounding does its worst."""
        overlap = self._peak_overlap
        if cells_away is not None:
            overlap = centred_overlap(self._grid.anchor_sides, self.sides, self.distance + cells_away * self._grid.step)
        shared = raised_to(overlap - self._slack, 0)
        sides = self._grid.anchor_sides + self._slack
        return self._library.amax(iou_of_areas(shared[0] * shared[1], sides[0] * sides[1], self.area), 1)

    # The windows

    def windows(self, cut: Numbers) -> Windows:
        """A window for each object and shape that can reach the object's `cut`, if rounding does its best."""
        library, grid = self._library, self._grid
        # IoU ≥ t needs a shared area of t / (1 + t) times the two areas' sum. An empty object can never have enough.
        share = library.where(self.area > 0, (cut / (1 + cut))[:, None], 1.0)
        sides = raised_to(grid.anchor_sides - self._slack, 0)
        needed_area = sides[0] * sides[1]
        needed_area += self.area
        needed_area *= share

        peak = raised_to(self._peak_overlap + self._slack, 0)
        # As places in the flattened [objects, shapes].
        reachable = where_true((peak[0] * peak[1] > needed_area).reshape(-1))
        shape_count = peak.shape[2]
        objects = reachable // shape_count
        shapes = reachable - objects * shape_count

        def per_window(values: Numbers) -> Numbers:
            """From [2, objects or 1, shapes]."""
            return take(values.reshape(2, -1), shapes if values.shape[1] == 1 else reachable)

        # Each axis must make up the area even with the other at its peak.
        needed_overlap = take(needed_area.reshape(-1), reachable) / per_window(peak)[[1, 0]]
        # Boxes touch when their centres are this far apart, and overlap by as much as they come closer.
        touching = per_window(grid.anchor_sides + self.sides) * 0.5 + per_window(self._slack)
        radius = (touching - needed_overlap) / per_window(grid.step)

        position = per_window(self._position)
        first, last = library.ceil(position - radius), library.floor(position + radius)
        if self._searched:
            first = maximum(first, per_window(self._searched.first))
            last = minimum(last, per_window(self._searched.last))
        else:
            first = raised_to(first, 0)
            last = minimum(last, per_window(grid.last_cell))
        return Windows(object=objects, shape=shapes, first=whole(first), extent=whole(raised_to(last - first + 1, 0)))
