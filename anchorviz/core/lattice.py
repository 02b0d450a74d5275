"""Finding an object's anchors from the grid's geometry, at a cost of objects × shapes plus the matches.

A shape's best anchor is in the nearest cell, and its anchors above any IoU fill a window with a closed form.
Windows are found with a little slack; the IoUs inside them are then computed from the same float32 corners
as the full list has, so the result equals a comparison of every anchor with every object, ties included.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anchorviz import limits
from anchorviz.core.boxes import TINY, centred_overlap, iou_of_areas, overlap
from anchorviz.core.pairs import Pairs, TooManyPairs, ranges
from anchorviz.spec.edges import Axis, axes_xy
from anchorviz.spec.layout import Layout

# Times the largest coordinate in play: several float32 roundings' worth.
_SLACK = 2.0**-21


@lru_cache(maxsize=512)
def _tables(layout: Layout) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """By field, axis, layout and shape.

    The geometry [7, 2, 1, S] is side, step, last cell, an `Axis`'s multiplier, divisor and scale, and half side.
    The indexing [2, 2, 1, S] is the index's step per cell, and its base, which y carries.
    """
    grids, indexing = [], []
    for level in layout.levels:
        x, y = axes_xy(layout, level)
        grids.append((0, level.step_x, level.cols - 1, *x[1:], 0, 0, level.step_y, level.rows - 1, *y[1:], 0))
        per_row, per_col, per_shape = level.index_steps
        indexing.append((per_col, per_row, per_shape, level.start))
    level_of, number = _numbering(tuple(level.per_cell for level in layout.levels))
    geometry = np.array(grids, np.float64).reshape(-1, 2, 7).T[:, :, level_of]
    geometry[0] = [[shape[side] for level in layout.levels for shape in level.shapes] for side in (2, 3)]
    geometry[6] = geometry[0] / 2 / geometry[5]
    steps = np.array(indexing).T[:, level_of]
    steps[2], steps[3] = 0, steps[3] + number * steps[2]
    return geometry.astype(np.float32, "C").reshape(7, 2, 1, -1), steps.copy("C").reshape(2, 2, 1, -1)


@lru_cache(maxsize=16)
def _numbering(per_cell: tuple[int, ...]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each shape's level, and its place in the cell."""
    return np.repeat(range(len(per_cell)), per_cell), np.concatenate([np.arange(count) for count in per_cell])


class Lattice:
    """A `Source` for the objects of one picture, or of many whose layouts come from one spec.

    Tensors have x and y as their first axis: [2, objects, shapes].
    """

    def __init__(
        self,
        layouts: Sequence[Layout],
        truth: Tensor,
        picture: Tensor | None = None,
        layout_of: Tensor | None = None,
    ) -> None:
        """`picture` and `layout_of` give each object's picture and its place in `layouts`."""
        tables = [_tables(layout) for layout in layouts]
        joined = tables[0] if len(tables) == 1 else (np.concatenate(each, 2) for each in zip(*tables, strict=True))
        geometry, indexing = (torch.from_numpy(table).to(truth.device) for table in joined)
        self.corners = truth.T.contiguous()
        only = torch.zeros(len(truth), dtype=torch.long, device=truth.device)
        self.picture = only if picture is None else picture
        self.shape_count = geometry.shape[3]
        self._first_entry = (only if layout_of is None else layout_of) * self.shape_count
        self._first_anchor = self.picture * max(layout.count for layout in layouts)
        self.pairs_examined = 0
        self.offset: float = layouts[0].levels[0].offset
        self._edge_terms, self._indexing = geometry[3:].flatten(2), indexing.flatten(2)
        grid = geometry[:3] if layout_of is None or len(layouts) == 1 else geometry[:3].index_select(2, layout_of)
        self.anchor_sides, self.step, self.last_cell = grid.unbind()
        low, high = self.corners.view(2, 2, -1, 1).unbind()
        self.sides = high - low
        self.area = self.sides[0] * self.sides[1]
        self.centre_in_cells: Tensor = (low + high) * 0.5 / self.step

    @cached_property
    def distance(self) -> Tensor:
        """From each object's centre to the nearest centre on each shape's level."""
        position = self.centre_in_cells - self.offset
        nearest = torch.minimum(position.round().clamp_min_(0), self.last_cell)
        return position.sub_(nearest).abs_().mul_(self.step)

    @cached_property
    def _slack(self) -> Tensor:
        # An anchor that overlaps an object lies within its own side of it.
        return (self.corners.abs().amax(0)[:, None] + self.anchor_sides).mul_(_SLACK)

    @cached_property
    def _peak_overlap(self) -> Tensor:
        return centred_overlap(self.anchor_sides, self.sides, self.distance)

    def best_iou_floor(self) -> Tensor:
        across, down = (self._peak_overlap - self._slack).clamp_min_(0)
        width, height = self.anchor_sides + self._slack
        return iou_of_areas(across * down, width * height, self.area).amax(1)

    def _windows(self, cut: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each window's object and shape [W], and its first cell and number of cells [2, W]."""
        peak = (self._peak_overlap + self._slack).clamp_min_(0)
        width, height = (self.anchor_sides - self._slack).clamp_min_(0)
        # IoU ≥ t needs a shared area of t / (1 + t) times the two areas' sum.
        share = torch.where(self.area > 0, (cut / (1 + cut))[:, None], 1.0)
        needed = (width * height).add_(self.area).mul_(share)
        flat = (peak[0] * peak[1] > needed).view(-1).nonzero().view(-1)
        objects = flat // self.shape_count
        reach = (self.anchor_sides + self.sides).mul_(0.5).add_(self._slack)

        def chosen(values: Tensor) -> Tensor:
            return values.expand_as(peak).reshape(2, -1).index_select(1, flat)

        radius = (chosen(reach) - needed.view(-1).index_select(0, flat) / chosen(peak).flip(0)) / chosen(self.step)
        position = chosen(self.centre_in_cells) - self.offset
        first = (position - radius).ceil_().clamp_min_(0)
        last = torch.minimum((position + radius).floor_(), chosen(self.last_cell))
        return (
            objects,
            flat - objects * self.shape_count,
            first.long(),
            (last - first + 1).clamp_min_(0).long(),
        )

    def pairs(self, cut: Tensor) -> Pairs:
        objects, shapes, first, counts = self._windows(cut)
        col_counts, row_counts = counts
        total = int((col_counts * row_counts).sum())
        if total > limits.CANDIDATE_PAIRS:
            raise TooManyPairs(total)
        self.pairs_examined += total

        # The windows' columns, then their rows, as one list of lines.
        window, cell = ranges(first.view(-1), counts.view(-1))
        entry = self._first_entry.index_select(0, objects) + shapes
        index_terms = self._indexing.index_select(2, entry)
        index_terms[1, 1] += self._first_anchor.index_select(0, objects)
        bounds = self.corners.index_select(1, objects).view(2, -1)
        terms = [*self._edge_terms.index_select(2, entry).view(4, -1), *bounds, *index_terms.view(2, -1)]
        *edge_terms, object_low, object_high, per_cell, base = (term.index_select(0, window) for term in terms)
        low, high = self._edges(cell, *edge_terms)
        shared, side, index = overlap(low, high, object_low, object_high), high - low, cell * per_cell + base

        # Every row meets every column of its window.
        columns = int(col_counts.sum())
        row_window = window[columns:] - len(objects)
        first_column = col_counts.cumsum(0) - col_counts
        row, column = ranges(first_column.index_select(0, row_window), col_counts.index_select(0, row_window))
        row_object = objects.index_select(0, row_window)

        def crossed(lines: Tensor) -> Tensor:
            return lines.index_select(0, column).mul_(lines[columns:].index_select(0, row))

        area = self.area.view(-1).index_select(0, row_object).index_select(0, row)
        iou = iou_of_areas(crossed(shared), crossed(side), area)
        kept = (iou >= cut.clamp_min(TINY).index_select(0, row_object).index_select(0, row)).nonzero().view(-1)
        row, column = row.index_select(0, kept), column.index_select(0, kept)
        return Pairs(
            index.index_select(0, column).add_(index[columns:].index_select(0, row)),
            row_object.index_select(0, row),
            iou.index_select(0, kept),
            shapes.index_select(0, row_window).index_select(0, row),
        )

    def _edges(self, cell: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        multiplier, divisor, scale, half = terms
        axis = Axis(self.offset, multiplier, divisor, scale)
        centre = axis.centre(cell.float())
        return axis.edge(centre, -half), axis.edge(centre, half)

    def anchor_index(self, objects: Tensor, shapes: Tensor, cell_xy: Tensor) -> Tensor:
        steps, bases = self._indexing.index_select(2, self._first_entry[objects] + shapes).unbind()
        return (cell_xy * steps + bases).sum(0) + self._first_anchor[objects]

    def anchor_corners(self, pairs: Pairs) -> Tensor:
        entry = self._first_entry.index_select(0, pairs.object) + pairs.shape
        per_col, per_row, _, base = (field.index_select(0, entry) for field in self._indexing.view(4, -1))
        within = pairs.anchor - self._first_anchor.index_select(0, pairs.object) - base
        row = within.div(per_row, rounding_mode="trunc")
        cell = torch.stack([(within - row * per_row).div(per_col, rounding_mode="trunc"), row])
        return torch.cat(self._edges(cell, *self._edge_terms.index_select(2, entry)))
