"""Dividing the work on windows into pieces that fit in memory, and choosing the cheaper way for each object."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz.core.pairs import PAIRS_AT_ONCE, check_pair_count, sum_per
from anchorviz.core.windows import Windows

# Blocks of ties repay their cost only past this many cells in all, and for one object.
_FEW_CELLS = 50_000
_FEW_CELLS_AN_OBJECT = 2000
# A line takes about the memory of this many pairs.
_PAIRS_A_LINE = 2


class Work(NamedTuple):
    """Pieces of whole objects, by the way in which their IoUs are best computed."""

    pair_by_pair: Iterable[Windows]
    in_blocks: Iterable[Windows]
    # Of all pieces, in pairs.
    cost: int


def few_cells(windows: Windows) -> int | None:
    """The number of their cells, if those are too few to be worth dividing."""
    cells = int((windows.extent[0] * windows.extent[1]).sum())
    return cells if cells <= _FEW_CELLS else None


def divide_work(windows: Windows, cut: Tensor, listed_from: float) -> Work:
    """`cut` and `listed_from` are as in `Source.tie_groups`. Too many pairs to list are refused here."""
    columns, rows = windows.extent.unbind()
    # From here on, one entry an object.
    cells = sum_per(windows.object, columns * rows, len(cut))
    lines = sum_per(windows.object, columns + rows, len(cut))
    is_listed = cut >= listed_from
    check_pair_count(int(cells[is_listed].sum()))
    in_blocks = ~is_listed & (cells > _FEW_CELLS_AN_OBJECT)
    cost = torch.where(in_blocks, lines * _PAIRS_A_LINE, cells)
    return Work(
        pair_by_pair=_pieces(windows, ~in_blocks, cost),
        in_blocks=_pieces(windows, in_blocks, cost),
        cost=int(cost.sum()),
    )


def _pieces(windows: Windows, is_chosen: Tensor, cost: Tensor) -> Iterator[Windows]:
    """The chosen objects' windows, in pieces of whole objects whose costs sum to about `PAIRS_AT_ONCE`."""
    spent = torch.where(is_chosen, cost, 0).cumsum(0)
    if is_chosen.all() and spent[-1] <= PAIRS_AT_ONCE:
        yield windows
        return
    # Objects that are not chosen go in piece -1, which is left out.
    piece = torch.where(is_chosen, spent // PAIRS_AT_ONCE, -1).index_select(0, windows.object)
    for number in piece[piece >= 0].unique_consecutive().tolist():
        yield windows.where(piece == number)
