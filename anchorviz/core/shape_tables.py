"""What a lattice needs to know of each shape, as tensors.

Shapes are numbered through all levels: with 3 shapes a level, shape 4 is the second of level 1. With several layouts,
a shape's *entry* counts on from one layout to the next. Fields that are read together are stacked in one tensor, so
that one call selects them all, and a record then gives them their names back.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anchorviz.core.indexing import as_float32
from anchorviz.detector.edges import Axis, axes_xy, edge_tables
from anchorviz.detector.layout import Layout


class Grid(NamedTuple):
    """Each shape's sides and its level's cells. Every field has x and y as its first axis."""

    anchor_sides: Tensor
    # Cell i has its centre at (i + offset) × step, for i from 0 to last_cell.
    step: Tensor
    offset: Tensor
    last_cell: Tensor


class EdgeTerms(NamedTuple):
    """An `Axis` and half a side, which give the very float32 edges of the full list of anchors."""

    offset: Tensor
    multiplier: Tensor
    divisor: Tensor
    scale: Tensor
    half_side: Tensor

    def edges(self, cell: Tensor) -> tuple[Tensor, Tensor]:
        """The low and the high edge of the anchors in these cells."""
        axis = Axis(offset=self.offset, multiplier=self.multiplier, divisor=self.divisor, scale=self.scale)
        centre = axis.centre(as_float32(cell))
        return axis.edge(centre, -self.half_side), axis.edge(centre, self.half_side)


class ShapeTables:
    """The tables of one or more layouts that have equally many shapes."""

    def __init__(self, layouts: Sequence[Layout], device: torch.device) -> None:
        self._layouts = layouts
        each = [_arrays(layout) for layout in layouts]
        arrays = each[0] if len(each) == 1 else _joined(each)
        self.shape_count = len(each[0].first_index)
        # Each shape's level.
        self.level_of = [number for number, level in enumerate(layouts[0].levels) for _ in level.shapes]
        # [field of Grid, 2, layouts, shapes]
        grids = arrays.grid.reshape(len(Grid._fields), 2, len(layouts), self.shape_count)
        self._grids = torch.from_numpy(grids).to(device)
        # [field of EdgeTerms, 2, entries]
        self.edge_terms = torch.from_numpy(arrays.edge_terms).to(device)
        # [2, entries]: how far an anchor's index moves per column and per row.
        self.index_step = torch.from_numpy(arrays.index_step).to(device)
        # [entries]: the index of the shape's anchor in the top left cell.
        self.first_index = torch.from_numpy(arrays.first_index).to(device)

    def grid(self, layout_of: Tensor) -> Grid:
        """Fields of [2, objects, shapes], given each object's layout; with a single layout, of [2, 1, shapes]."""
        if self._grids.shape[2] == 1:
            return Grid._make(self._grids.unbind())
        return Grid._make(self._grids.index_select(2, layout_of).unbind())

    def cells_inside(self, layout_of: Tensor) -> tuple[Tensor, Tensor]:
        """Each shape's first and last cell whose anchor lies wholly inside the input, shaped like `grid`'s fields."""
        bounds = torch.from_numpy(np.stack([_cells_inside(layout) for layout in self._layouts], 2))
        bounds = bounds.to(layout_of.device)
        first, last = bounds if len(self._layouts) == 1 else bounds.index_select(2, layout_of)
        return first, last

    def edge_terms_of(self, shapes: Tensor, layout_of: Tensor) -> EdgeTerms:
        """Fields of [2, these shapes, objects]; where all layouts agree, of [2, these shapes, 1]."""
        terms = self.edge_terms.unflatten(2, (-1, self.shape_count)).transpose(2, 3)
        if (terms == terms[..., :1]).all():
            terms = terms[..., :1]
        else:
            terms = terms.gather(3, layout_of.expand(*terms.shape[:3], -1))
        return EdgeTerms._make(terms.index_select(2, shapes))


class _Arrays(NamedTuple):
    """The same tables in NumPy, each with the entries as its last axis."""

    grid: NDArray[np.float32]
    edge_terms: NDArray[np.float32]
    index_step: NDArray[np.int64]
    first_index: NDArray[np.int64]


def _joined(parts: Sequence[_Arrays]) -> _Arrays:
    return _Arrays._make(np.concatenate(tables, axis=-1) for tables in zip(*parts, strict=True))


@lru_cache(maxsize=512)
def _arrays(layout: Layout) -> _Arrays:
    levels = layout.levels
    level_of, place_in_cell = _numbering(tuple(level.per_cell for level in levels))

    def per_shape(xy_per_level: Sequence[tuple[float, float]]) -> NDArray[np.float64]:
        return np.array(xy_per_level, np.float64).T.take(level_of, axis=1)

    shapes = [shape for level in levels for shape in level.shapes]
    axes = [axes_xy(layout, level) for level in levels]
    sides = np.array([[shape.width for shape in shapes], [shape.height for shape in shapes]])
    scale = per_shape([(x.scale, y.scale) for x, y in axes])
    fields = {
        "anchor_sides": sides,
        "step": per_shape([(level.step_x, level.step_y) for level in levels]),
        "offset": per_shape([(x.offset, y.offset) for x, y in axes]),
        "last_cell": per_shape([(level.cols - 1, level.rows - 1) for level in levels]),
        "multiplier": per_shape([(x.multiplier, y.multiplier) for x, y in axes]),
        "divisor": per_shape([(x.divisor, y.divisor) for x, y in axes]),
        "scale": scale,
        "half_side": sides / 2 / scale,
    }
    per_row, per_col, per_place = np.array([level.index_steps for level in levels], np.int64).T.take(level_of, axis=1)
    level_start = np.array([level.start for level in levels], np.int64)
    return _Arrays(
        grid=np.array([fields[name] for name in Grid._fields], np.float32),
        edge_terms=np.array([fields[name] for name in EdgeTerms._fields], np.float32),
        index_step=np.array([per_col, per_row]),
        first_index=level_start[level_of] + place_in_cell * per_place,
    )


@lru_cache(maxsize=512)
def _cells_inside(layout: Layout) -> NDArray[np.float32]:
    """[first or last, x or y, shapes]. Where a shape fits nowhere, its last cell comes before its first."""
    per_level = []
    for level in layout.levels:
        columns, rows = edge_tables(layout, level)
        first = [(columns[..., 0] < 0).sum(0), (rows[..., 1] < 0).sum(0)]
        last = [(columns[..., 2] <= layout.width).sum(0) - 1, (rows[..., 3] <= layout.height).sum(0) - 1]
        per_level.append(np.array([first, last], np.float32))
    return np.concatenate(per_level, axis=2)


@lru_cache(maxsize=16)
def _numbering(per_cell: tuple[int, ...]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each shape's level, and its place in the cell."""
    level_of = np.repeat(range(len(per_cell)), per_cell)
    place_in_cell = np.concatenate([np.arange(count) for count in per_cell])
    return level_of, place_in_cell
