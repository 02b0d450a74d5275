"""(anchor, object) pairs, and what the labelling rule asks of whatever finds them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from anchorviz import limits
from anchorviz.core.boxes import corner_iou
from anchorviz.errors import UsageError


class Pairs(NamedTuple):
    """Four Tensor[P]. With several pictures, `anchor` counts on from one to the next."""

    anchor: Tensor
    object: Tensor
    iou: Tensor
    # The anchor's place among the shapes of all levels.
    shape: Tensor

    def take(self, index: Tensor) -> "Pairs":
        return Pairs(*(field.index_select(0, index) for field in self))

    def where(self, mask: Tensor) -> "Pairs":
        return self.take(mask.nonzero().view(-1))

    def lowest(self, values: Tensor, objects: int) -> "Pairs":
        """Each object's pairs with the lowest of `values`, which has one entry a pair."""
        least = values.new_zeros(objects).scatter_reduce_(0, self.object, values, "amin", include_self=False)
        return self.where(values == least[self.object])

    def lowest_anchor(self, objects: int) -> "Pairs":
        return self.lowest(self.anchor, objects)

    @staticmethod
    def joined(parts: Sequence["Pairs"]) -> "Pairs":
        return Pairs(*(torch.cat(fields) for fields in zip(*parts, strict=True)))


class Source(Protocol):
    # Tensor[4, G]: the objects' x1, y1, x2, y2.
    corners: Tensor
    # Tensor[G], ascending: the picture that each object lies in.
    picture: Tensor

    def best_iou_floor(self) -> Tensor:
        """Tensor[G], at or just below each object's best IoU."""

    def pairs(self, cut: Tensor) -> Pairs:
        """Exactly the overlapping pairs whose IoU is at least their object's `cut`."""

    def anchor_corners(self, pairs: Pairs) -> Tensor:
        """Tensor[4, P]."""


class TooManyPairs(UsageError):
    def __init__(self, count: int) -> None:
        super().__init__(
            f"these objects have {count:,} candidate anchors, past the limit of {limits.CANDIDATE_PAIRS:,}; "
            "use a coarser grid (--stride) or a --preset"
        )


def ranges(starts: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each start's run of `counts` integers, laid end to end, as (which run, integer)."""
    run = torch.repeat_interleave(counts)
    shift = starts + counts - counts.cumsum(0)
    return run, torch.arange(len(run), device=run.device).add_(shift.index_select(0, run))


def largest_per(group: Tensor, values: Tensor, groups: int) -> Tensor:
    """Each group's largest value, or 0."""
    return values.new_zeros(groups).scatter_reduce_(0, group, values, "amax")


class ExplicitAnchors:
    """A `Source` for any list of anchors, compared a few objects at a time."""

    def __init__(self, anchors: Tensor, truth: Tensor) -> None:
        self._anchors = anchors.T.contiguous()
        self.corners = truth.T.contiguous()
        self.picture = torch.zeros(len(truth), dtype=torch.long, device=truth.device)
        self._objects_at_once = max(1, 500_000 // max(1, len(anchors)))

    def _iou(self, objects: Tensor) -> Tensor:
        return corner_iou(self.corners[:, objects, None], self._anchors[:, None])

    def best_iou_floor(self) -> Tensor:
        objects = torch.arange(len(self.picture), device=self.picture.device)
        return torch.cat([self._iou(some).amax(1) for some in objects.split(self._objects_at_once)])

    def pairs(self, cut: Tensor) -> Pairs:
        found = []
        for some in (cut <= 1).nonzero().view(-1).split(self._objects_at_once):
            iou = self._iou(some)
            row, anchor = ((iou >= cut[some, None]) & (iou > 0)).nonzero().unbind(1)
            found.append(Pairs(anchor, some[row], iou[row, anchor], torch.zeros_like(anchor)))
        return Pairs.joined(found)

    def anchor_corners(self, pairs: Pairs) -> Tensor:
        return self._anchors[:, pairs.anchor]
