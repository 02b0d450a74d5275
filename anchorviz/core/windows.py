"""The IoUs inside windows: rectangles of cells, each for one object and one shape.

An anchor's IoU follows from two numbers of its column and two of its row: the length that it shares with the
object, and its side. A small object lies wholly inside the anchors of many columns, whose sides differ only by
float32 rounding. Such lines fall into a few kinds, and a kind of column with a kind of row is a block of ties.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz.core.boxes import TINY, iou_of_areas, overlap
from anchorviz.core.indexing import as_torch, ranges, take, where_true
from anchorviz.core.pairs import Pairs, Singles, check_pair_count
from anchorviz.detector.edges import Numbers


class Windows(NamedTuple):
    # Tensor[W]
    object: Tensor
    shape: Tensor
    # Tensor[2, W], for x and y: the first cell, and the number of cells.
    first: Tensor
    extent: Tensor

    def where(self, mask: Tensor) -> "Windows":
        index = where_true(mask)
        return Windows._make(field.index_select(-1, index) for field in self)


class Lines(NamedTuple):
    """The columns of W windows, then their rows."""

    # Ascending: a column's window, or a row's plus W.
    window: Tensor
    # An anchor's index is its column's term plus its row's.
    anchor_term: Tensor
    # The edges of the line's anchors and of its object, along x for a column and y for a row.
    low: Tensor
    high: Tensor
    object_low: Tensor
    object_high: Tensor

    @property
    def shared(self) -> Tensor:
        return overlap(self.low, self.high, self.object_low, self.object_high)

    @property
    def side(self) -> Tensor:
        return self.high - self.low

    def take(self, index: Tensor) -> "Lines":
        return Lines._make(field.index_select(0, index) for field in self)


class _Crossings(NamedTuple):
    pairs: Pairs
    # Each pair's column as a place among the columns, and its row as a place among the rows.
    column: Tensor
    row: Tensor


def singles(windows: Windows, lines: Lines, area: Numbers, cut: Numbers) -> Singles:
    """The pairs that reach their object's cut. `area` and `cut` have one entry an object. All may be arrays."""
    return Singles(Pairs._make(map(as_torch, _crossings(windows, lines, area, cut).pairs)))


def _crossings(windows: Windows, lines: Lines, area: Numbers, cut: Numbers) -> _Crossings:
    """Cross every row with every column of its window, and keep the overlapping pairs that reach the cut."""
    column_counts = windows.extent[0]
    first_column = column_counts.cumsum(0) - column_counts
    first_row = int(column_counts.sum())
    row_window = lines.window[first_row:] - len(column_counts)
    row_object = take(windows.object, row_window)
    row, column = ranges(take(first_column, row_window), take(column_counts, row_window))

    def column_times_row(per_line: Numbers) -> Numbers:
        product = take(per_line, column)
        product *= take(per_line[first_row:], row)
        return product

    def per_pair(per_object: Numbers) -> Numbers:
        return take(take(per_object, row_object), row)

    iou = iou_of_areas(column_times_row(lines.shared), column_times_row(lines.side), per_pair(area))
    kept = where_true(iou >= per_pair(cut.clip(min=TINY)))
    row, column = take(row, kept), take(column, kept)
    pairs = Pairs(
        anchor=take(lines.anchor_term, column) + take(lines.anchor_term[first_row:], row),
        object=take(row_object, row),
        iou=take(iou, kept),
        shape=take(take(windows.shape, row_window), row),
    )
    return _Crossings(pairs=pairs, column=column, row=row)


class Blocks:
    """`TieGroups` in which each kind of column with each kind of row of a window is one group."""

    def __init__(self, windows: Windows, lines: Lines, area: Tensor, cut: Tensor) -> None:
        order, line_count = _kinds(lines)
        # Per kind.
        self._line_count = line_count
        # Per line, kind by kind: its term, and twice the distance from its centre to its object's.
        self._anchor_term = lines.anchor_term.index_select(0, order)
        off_centre = (lines.low - lines.object_low) + (lines.high - lines.object_high)
        self._off_centre = off_centre.index_select(0, order)

        # The first line of each kind stands for the rest.
        leader_place, leader_kind = order[line_count.cumsum(0) - line_count].sort()
        leaders = lines.take(leader_place)
        kinds_per_window = torch.bincount(leaders.window, minlength=windows.extent.numel()).view(2, -1)
        crossings = _crossings(windows._replace(extent=kinds_per_window), leaders, area, cut)

        # Per block.
        first_row = kinds_per_window[0].sum()
        self._column_kind = leader_kind[crossings.column]
        self._row_kind = leader_kind[first_row + crossings.row]
        self.first = crossings.pairs
        self.size = line_count[self._column_kind] * line_count[self._row_kind]

    def total(self, is_chosen: Tensor) -> int:
        return int(self.size[is_chosen].sum())

    def members(self, is_chosen: Tensor, most: Tensor | None = None) -> Pairs:
        wanted = self.size if most is None else torch.minimum(self.size, most)
        return self._listed(self._anchor_term, self._line_count, torch.where(is_chosen, wanted, 0))

    def at_least(self, iou: float) -> Pairs:
        return self.members(self.first.iou >= iou)

    def central(self) -> Pairs:
        if not len(self.size):
            return self.first
        kind = torch.repeat_interleave(self._line_count)
        squared = self._off_centre.square()
        least = squared.new_full(self._line_count.shape, torch.inf).scatter_reduce_(0, kind, squared, "amin")
        # Squared distances are compared as float32 sums to two decimals, where a line a little further may tie.
        is_near = squared <= least[kind] + 0.02 + squared.max() * 2e-6
        near_count = torch.bincount(kind[is_near], minlength=len(self._line_count))
        wanted = near_count[self._column_kind] * near_count[self._row_kind]
        return self._listed(self._anchor_term[is_near], near_count, wanted)

    def _listed(self, anchor_term: Tensor, line_count: Tensor, wanted: Tensor) -> Pairs:
        """Each block's first `wanted` pairs, row by row. `anchor_term` has `line_count` lines of each kind."""
        check_pair_count(int(wanted.sum()))
        block, place = ranges(torch.zeros_like(wanted), wanted)
        width = line_count[self._column_kind].index_select(0, block)
        row = place.div(width, rounding_mode="trunc")
        column = place.sub_(row * width)
        # From places in the block to places among the lines.
        first_line = line_count.cumsum(0) - line_count
        column += first_line[self._column_kind].index_select(0, block)
        row += first_line[self._row_kind].index_select(0, block)
        anchor = anchor_term.index_select(0, column).add_(anchor_term.index_select(0, row))
        return self.first.take(block)._replace(anchor=anchor)


def _kinds(lines: Lines) -> tuple[Tensor, Tensor]:
    """An order that puts a window's lines of equal `shared` and `side` together, and each kind's length in it."""
    # Two float32 read as one int64, so that one sort compares both.
    both = torch.stack([lines.shared, lines.side], 1).view(torch.int64).view(-1)
    # A stable sort leaves equal lines in order of window, then of cell.
    both, order = both.sort(stable=True)
    window = lines.window.index_select(0, order)
    is_new = torch.ones_like(window, dtype=torch.bool)
    is_new[1:] = (both[1:] != both[:-1]) | (window[1:] != window[:-1])
    return order, torch.bincount(is_new.cumsum(0) - 1)
