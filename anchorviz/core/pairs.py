"""(anchor, object) pairs, and what the labelling rule asks of whatever finds them."""

import math
import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from anchorviz import limits
from anchorviz.core.boxes import corner_iou
from anchorviz.core.indexing import where_true
from anchorviz.errors import UsageError

# A cut that no IoU reaches.
UNREACHED = 2.0
# How many pairs a source works on at a time, unless one object has more.
PAIRS_AT_ONCE = 500_000
# Dropping fewer pairs than this costs more than carrying them along.
_FEW_PAIRS = 2000
# An IoU and an object's number share one int64, in which the number has the low bits.
_OBJECT_BITS = 31
_LAST_OBJECT = (1 << _OBJECT_BITS) - 1


class Pairs(NamedTuple):
    """Four Tensor[P]. With several pictures, `anchor` counts on from one to the next."""

    anchor: Tensor
    object: Tensor
    iou: Tensor
    # The anchor's place among the shapes of all levels.
    shape: Tensor

    def take(self, index: Tensor) -> "Pairs":
        return Pairs._make(field.index_select(0, index) for field in self)

    def where(self, mask: Tensor) -> "Pairs":
        return self.take(where_true(mask))

    def lowest(self, values: Tensor, objects: int) -> "Pairs":
        """Each object's pairs with the lowest of `values`, which has one entry a pair."""
        least = values.new_zeros(objects).scatter_reduce_(0, self.object, values, "amin", include_self=False)
        return self.where(values == least[self.object])

    def lowest_anchor(self, objects: int) -> "Pairs":
        return self.lowest(self.anchor, objects)

    @staticmethod
    def joined(parts: Sequence["Pairs"]) -> "Pairs":
        if len(parts) == 1:
            return parts[0]
        return Pairs._make(torch.cat(fields) for fields in zip(*parts, strict=True))


def owners(pairs: Pairs) -> tuple[Pairs, Tensor]:
    """Each anchor's pair with the highest IoU, and the lowest object on ties, in anchor order.

    Also each given pair's *slot*: the place of its anchor in that result.
    """
    anchor, slot = torch.unique(pairs.anchor, return_inverse=True)
    # Non-negative floats order as their bits do, so one integer ranks by IoU and then by lowest object.
    rank = (_LAST_OBJECT - pairs.object).add_(pairs.iou.view(torch.int32), alpha=1 << _OBJECT_BITS)
    top = largest_per(slot, rank, len(anchor))
    owned = Pairs(
        anchor=anchor,
        object=_LAST_OBJECT - (top & _LAST_OBJECT),
        iou=(top >> _OBJECT_BITS).int().view(torch.float32),
        shape=torch.empty_like(anchor).index_copy_(0, slot, pairs.shape),
    )
    return owned, slot


class TieGroups(Protocol):
    """Pairs in groups that share an object and an IoU, so that a million ties need not be listed.

    An object may have several groups of the same IoU.
    """

    @property
    def first(self) -> Pairs:
        """Each group's pair with the lowest anchor."""

    @property
    def size(self) -> Tensor:
        """Each group's number of pairs."""

    def total(self, is_chosen: Tensor) -> int:
        """The number of pairs in the chosen groups."""

    def members(self, is_chosen: Tensor, most: Tensor | None = None) -> Pairs:
        """The chosen groups' pairs; with `most`, only that many of each group, from its lowest anchor on."""

    def at_least(self, iou: float) -> Pairs:
        """Every pair that reaches this IoU, and others where they are too few to be worth leaving out."""

    def central(self) -> Pairs:
        """A few pairs of each group, among them all whose anchors are nearest the object's centre."""


class Singles(NamedTuple):
    """`TieGroups` of one pair each."""

    first: Pairs

    @property
    def size(self) -> Tensor:
        return torch.ones_like(self.first.anchor)

    def total(self, is_chosen: Tensor) -> int:
        return int(is_chosen.count_nonzero())

    def members(self, is_chosen: Tensor, most: Tensor | None = None) -> Pairs:
        return self.first.where(is_chosen)

    def at_least(self, iou: float) -> Pairs:
        if len(self.first.iou) <= _FEW_PAIRS:
            return self.first
        is_below = self.first.iou < iou
        return self.first.where(~is_below) if is_below.count_nonzero() > _FEW_PAIRS else self.first

    def central(self) -> Pairs:
        return self.first


class Source(Protocol):
    """G objects and their anchors: a `Lattice`, or `ExplicitAnchors`."""

    # Tensor[4, G]: the objects' x1, y1, x2, y2.
    corners: Tensor
    # Tensor[G], ascending: the picture that each object lies in.
    picture: Tensor

    def only(self, objects: Tensor) -> "Source":
        """The same anchors with these objects, given in ascending order and numbered anew from 0."""

    def inside(self) -> "Source":
        """The same objects, as if the anchors that cross the input's border overlapped nothing."""

    def crossing(self) -> Tensor:
        """The indices of those anchors, in the first picture."""

    def best_iou_floor(self) -> Tensor:
        """Tensor[G], at or just below each object's best IoU."""

    def iou_reached_by(self, counts: Tensor) -> Tensor:
        """Tensor[G]: an IoU that roughly so many of each object's anchors reach. It falls to 0 as they grow."""

    def tie_groups(self, cut: Tensor, listed_from: float = UNREACHED) -> Iterator[TieGroups]:
        """Exactly the overlapping pairs whose IoU is at least their object's `cut`.

        They come in one or more pieces of whole objects. A caller that will list every pair from some IoU
        up gives it as `listed_from`, so that too many can be refused before the work is done.
        """

    def anchor_corners(self, pairs: Pairs) -> Tensor:
        """Tensor[4, P]: the x1, y1, x2, y2 of the pairs' anchors."""


class TooManyPairs(UsageError):
    """An audit catches it, and tries fewer pictures at a time."""


def check_pair_count(count: int) -> None:
    if count > limits.CANDIDATE_PAIRS:
        raise TooManyPairs(
            f"these objects have at least {count:,} candidate anchors, past the limit of "
            f"{limits.CANDIDATE_PAIRS:,}; use a coarser grid (`stride=`) or a preset"
        )


def largest_per(group: Tensor, values: Tensor, groups: int) -> Tensor:
    """Each group's largest value, or 0."""
    return values.new_zeros(groups).scatter_reduce_(0, group, values, "amax")


def sum_per(group: Tensor, values: Tensor, groups: int) -> Tensor:
    """Each group's sum. `group` names the group, below `groups`, of each of `values`."""
    return values.new_zeros(groups).scatter_add_(0, group, values)


def crosses_border(corners: Tensor, height: float, width: float) -> Tensor:
    """Whether each box, whose *first* axis is x1, y1, x2, y2, is not wholly inside an input of this size."""
    x1, y1, x2, y2 = corners.unbind()
    return (x1 < 0) | (y1 < 0) | (x2 > width) | (y2 > height)


class ExplicitAnchors:
    """A `Source` for any list of anchors, compared a few objects at a time."""

    def __init__(self, anchors: Tensor, truth: Tensor, input_hw: tuple[int, int] | None = None) -> None:
        self._input_hw = input_hw
        # Tensor[N] of bool, once `inside` has left some anchors out.
        self._is_left_out: Tensor | None = None
        self._anchors = anchors.T.contiguous()
        self._count = len(anchors)
        self.corners = truth.T.contiguous()
        self.picture = torch.zeros(len(truth), dtype=torch.long, device=truth.device)

    def only(self, objects: Tensor) -> "ExplicitAnchors":
        fewer = copy(self)
        fewer.corners, fewer.picture = self.corners[:, objects], self.picture[objects]
        return fewer

    def inside(self) -> "ExplicitAnchors":
        if self._is_left_out is not None:
            return self
        if self._input_hw is None:
            warnings.warn("without `input_hw=`, anchors are ignored only across the left and top borders", stacklevel=1)
        inner = copy(self)
        inner._is_left_out = self._crosses_border()
        return inner

    def crossing(self) -> Tensor:
        return where_true(self._crosses_border())

    def _crosses_border(self) -> Tensor:
        height, width = self._input_hw or (math.inf, math.inf)
        return crosses_border(self._anchors, height, width)

    def _ious(self) -> Iterator[tuple[Tensor, Tensor]]:
        """A few objects, and their IoUs with every anchor."""
        objects = torch.arange(len(self.picture), device=self.picture.device)
        for some in objects.split(max(1, PAIRS_AT_ONCE // self._count)):
            iou = corner_iou(self.corners[:, some, None], self._anchors[:, None])
            yield some, iou if self._is_left_out is None else iou.masked_fill_(self._is_left_out, 0)

    def best_iou_floor(self) -> Tensor:
        return torch.cat([iou.amax(1) for _, iou in self._ious()])

    def iou_reached_by(self, counts: Tensor) -> Tensor:
        place = counts.clamp_max(self._count)[:, None] - 1
        reached = []
        for some, iou in self._ious():
            best_first = iou.topk(int(place[some].max()) + 1).values
            reached.append(best_first.gather(1, place[some]))
        return torch.where(counts < self._count, torch.cat(reached).view(-1), 0)

    def tie_groups(self, cut: Tensor, listed_from: float = UNREACHED) -> Iterator[TieGroups]:
        for some, iou in self._ious():
            row, anchor = ((iou >= cut[some, None]) & (iou > 0)).nonzero().unbind(1)
            yield Singles(Pairs(anchor=anchor, object=some[row], iou=iou[row, anchor], shape=torch.zeros_like(anchor)))

    def anchor_corners(self, pairs: Pairs) -> Tensor:
        return self._anchors[:, pairs.anchor]
