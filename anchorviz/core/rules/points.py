"""What the rules for anchor points share: the points inside a box, found without looking at any other.

On each level they fill a rectangle of cells. With a point every 10 pixels, at 5, 15, 25 and 35, a box from x = 5 to
30 holds columns 1 and 2, as a point on its edge is not inside.

>>> from anchorviz import AnchorSpec
>>> layout = AnchorSpec(sizes=[10], ratios=[1], unit="pixels", stride=10).layout(40, 40)
>>> lattice = Lattice([layout], torch.tensor([[5.0, 0, 30, 20]]))
>>> inside = points_inside(lattice, lattice.corners[:, :, None])
>>> inside.first.view(-1), inside.extent.view(-1), inside.counts
(tensor([1., 0.]), tensor([2., 2.]), tensor([[4]]))

A level has one point a cell, so its number is also its shape's. L is the number of levels.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz.core.boxes import iou_of_areas, overlap
from anchorviz.core.indexing import ranges, take
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import Pairs, Source, check_pair_count
from anchorviz.core.rules.rule import Assignment, Rule
from anchorviz.errors import UsageError

NO_POINT = "no point inside"


class Rows(NamedTuple):
    """The rows of some rectangles of cells, by object and then by anchor. A row's anchors are numbered in a run."""

    object: Tensor
    level: Tensor
    first_anchor: Tensor
    length: Tensor


class Rectangles(NamedTuple):
    """Cells, for each object on each level. Both fields are [2 (x and y), G, L], and hold whole numbers as floats."""

    first: Tensor
    extent: Tensor

    @property
    def counts(self) -> Tensor:
        """Tensor[G, L]"""
        columns, rows = self.extent.long().unbind()
        return columns * rows

    def rows(self, lattice: Lattice) -> Rows:
        """Too many cells to list are refused here."""
        columns, rows = self.extent.long().flatten(1)
        cells = int((columns * rows).sum())
        check_pair_count(cells)
        lattice.pairs_examined += cells
        first_column, first_row = self.first.long().flatten(1)
        rectangle, row = ranges(first_row, rows * (columns > 0))
        objects = rectangle.div(lattice.shape_count, rounding_mode="trunc")
        level = rectangle - objects * lattice.shape_count
        cell = torch.stack([first_column.index_select(0, rectangle), row])
        return Rows(
            object=objects,
            level=level,
            first_anchor=lattice.anchor_index(objects, level, cell),
            length=columns.index_select(0, rectangle),
        )


class Places:
    """n of a lattice's G × L pairs of an object and a level, with its geometry as [2, n] and its corners as [4, n]."""

    def __init__(self, lattice: Lattice, objects: Tensor, level: Tensor) -> None:
        self._level = level
        self._place = objects * lattice.shape_count + level
        self.corners = take(lattice.corners, objects)
        self.step, self.offset, self.last_cell = (
            torch.stack([self.of(axis) for axis in field])
            for field in (lattice.step, lattice.offset, lattice.last_cell)
        )

    def of(self, values: Tensor) -> Tensor:
        """Tensor[n], from [1 or G, L]."""
        return values.reshape(-1).index_select(0, self._level if len(values) == 1 else self._place)


def points_inside(grid: Lattice | Places, corners: Tensor) -> Rectangles:
    """The points strictly inside some boxes, whose `corners` are [4, G, 1] on a lattice and [4, n] on places."""
    edges = corners.unflatten(0, (2, 2))
    # Rounding can put only the point nearest an edge on its wrong side, so that one is compared with the edge.
    nearest = (edges / grid.step).sub_(grid.offset).round_()
    low_cell, high_cell = nearest.unbind()
    past_low, past_high = position(grid, nearest).sub_(edges).unbind()
    first = (low_cell + (past_low <= 0)).clamp_min_(0)
    end = torch.minimum(high_cell + (past_high < 0), grid.last_cell + 1)
    return Rectangles(first=first, extent=end.sub_(first).clamp_min_(0))


def position(grid: Lattice | Places, cell: Tensor) -> Tensor:
    """The x and y of the points in these columns and rows."""
    return (cell + grid.offset).mul_(grid.step)


def strides(lattice: Lattice) -> Tensor:
    """Tensor[1 or G, L]: a level's stride is the side of its points' squares, and may differ a little from its step."""
    return lattice.anchor_sides[0] if lattice.layouts[0].points else lattice.step[0]


def best_square_iou(lattice: Lattice) -> Tensor:
    """Tensor[G]: each object's best IoU with a point's square, which the nearest point of some level has."""
    centre, half = position(lattice, lattice.nearest_cell()), lattice.anchor_sides * 0.5
    low, high = lattice.corners.view(2, 2, -1, 1).unbind()
    across, down = overlap(centre - half, centre + half, low, high)
    width, height = lattice.anchor_sides
    return iou_of_areas(across * down, width * height, lattice.area).amax(1)


class PointRule(Rule):
    uses_iou = False
    why_not_fitted = (
        "points have no shapes to fit; `budget=5` searches levels and input sizes, and anchorviz audit advises"
    )

    def lattice_of(self, source: Source) -> Lattice:
        lattice = super().lattice_of(source)
        if lattice.shape_count != len(lattice.layouts[0].levels):
            raise UsageError(f"the rule {self.matcher.rule!r} works on points, so it needs one anchor a cell")
        return lattice


def assignment(anchor: Tensor, objects: Tensor, level: Tensor, target_scores: Tensor | None = None) -> Assignment:
    """Of these positives, with nothing forced or ignored, and the IoUs left until someone asks."""
    no_iou = anchor.new_zeros((), dtype=torch.float32).expand(len(anchor))
    return Assignment(
        positives=Pairs(anchor=anchor, object=objects, iou=no_iou, shape=level),
        is_forced=torch.zeros_like(anchor, dtype=torch.bool),
        ignored=anchor[:0],
        best_iou=None,
        target_scores=target_scores,
    )
