"""The IoU labelling rule, stated once for layouts and explicit anchors, one picture or many."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz.core.boxes import corner_iou
from anchorviz.core.pairs import Pairs, Source, largest_per, ranges
from anchorviz.spec.rules import Matcher

# A cut that no IoU reaches.
_NONE = 2.0
_LOW_BITS = (1 << 31) - 1
_RIVALS_AT_ONCE = 1 << 19
# Up to this many pairs, trying all is quicker than finding the neighbours.
_FEW_RIVALS = 1000


class Labelled(NamedTuple):
    # Each anchor that may be positive or ignored, in order, with the object it goes to.
    owned: Pairs
    is_positive: Tensor
    # Tensor[G]
    best_iou: Tensor


def best_iou(source: Source) -> Tensor:
    pairs = source.pairs(source.best_iou_floor())
    return largest_per(pairs.object, pairs.iou, len(source.picture))


# Without autograd's bookkeeping, which is a fifth of the time for one picture.
@torch.inference_mode()
def label(source: Source, matcher: Matcher, floor: float) -> Labelled:
    """Each anchor takes its highest-IoU object, the lowest on ties; forced matches then override.

    Anchors that are not forced and stay below `floor` with every object may be left out.
    """
    objects = len(source.picture)
    cut = source.best_iou_floor().clamp_max_(floor)
    pairs = source.pairs(cut)
    best = largest_per(pairs.object, pairs.iou, objects)
    if matcher.force == "none":
        owned, _ = _owners(pairs)
        return Labelled(owned, owned.iou >= matcher.positive, best)

    forced = pairs.where(pairs.iou == best.index_select(0, pairs.object))
    if matcher.force in ("best", "greedy"):
        forced = forced.lowest_anchor(objects)
    if matcher.force == "greedy":
        forced = _greedy(source, pairs, cut, forced)
    if matcher.force_min_iou:
        forced = forced.where(forced.iou >= matcher.force_min_iou)
    rivals = _rivals(source, forced, floor) if matcher.force == "ties-own" else []

    owned, slot = _owners(Pairs.joined([forced, pairs, *rivals]))
    slot = slot[: len(forced.anchor)]
    if matcher.force != "ties-own":
        is_last_claim = forced.object == largest_per(slot, forced.object, len(owned.anchor))[slot]
        slot = slot[is_last_claim]
        owned.object[slot], owned.iou[slot] = forced.object[is_last_claim], forced.iou[is_last_claim]
    return Labelled(owned, (owned.iou >= matcher.positive).index_fill_(0, slot, True), best)


def _owners(pairs: Pairs) -> tuple[Pairs, Tensor]:
    """One pair per anchor, in anchor order, and each given pair's place among them."""
    anchor, slot = torch.unique(pairs.anchor, return_inverse=True)
    # Non-negative floats order as their bits do, so one integer ranks by IoU and then by lowest object.
    rank = pairs.iou.view(torch.int32).long().mul_(1 << 31).add_(_LOW_BITS).sub_(pairs.object)
    top = largest_per(slot, rank, len(anchor))
    shape = torch.empty_like(anchor).scatter_(0, slot, pairs.shape)
    return Pairs(anchor, _LOW_BITS - (top & _LOW_BITS), (top >> 31).int().view(torch.float32), shape), slot


def _greedy(source: Source, pool: Pairs, cut: Tensor, offers: Pairs) -> Pairs:
    """Repeatedly pair the highest remaining IoU (lowest anchor, then lowest object), retiring both.

    The same pairing comes out in a few rounds if every object offers itself to its best anchor, each anchor
    keeps its best offer, and the objects turned down go on to their next best.
    """
    objects = len(cut)
    while True:
        held, slot = _owners(offers)
        refused = offers.where(held.object[slot] != offers.object)
        if not len(refused.anchor):
            return held
        # What an object has left to try ranks below the anchor that refused it.
        last_iou = torch.full_like(cut, -1).index_put_((refused.object,), refused.iou)
        last_anchor = torch.zeros_like(source.picture).index_put_((refused.object,), refused.anchor)
        while True:
            left = pool.where(pool.iou <= last_iou.index_select(0, pool.object))
            left = left.where((left.iou < last_iou[left.object]) | (left.anchor > last_anchor[left.object]))
            left = left.where(~_is_held_better(held, left))
            best = largest_per(left.object, left.iou, objects)
            starved = (last_iou > 0) & (best == 0) & (cut > 0)
            if not starved.any():
                break
            lower = torch.where(cut > 1e-4, cut * 0.5, 0.0)
            more = source.pairs(torch.where(starved, lower, _NONE))
            pool = Pairs.joined([pool, more.where(more.iou < cut[more.object])])
            cut = torch.where(starved, lower, cut)
        offers = Pairs.joined([held, left.where(left.iou == best[left.object]).lowest_anchor(objects)])


def _is_held_better(held: Pairs, pairs: Pairs) -> Tensor:
    holder = held.take(torch.searchsorted(held.anchor, pairs.anchor).clamp_max_(len(held.anchor) - 1))
    outranks = (holder.iou > pairs.iou) | ((holder.iou == pairs.iou) & (holder.object < pairs.object))
    return outranks & (holder.anchor == pairs.anchor)


def _rivals(source: Source, forced: Pairs, floor: float) -> list[Pairs]:
    """Other objects that overlap a weakly forced anchor at least as much, and so may own it."""
    is_weak = forced.iou < floor
    if not is_weak.any():
        return []
    weak = forced.where(is_weak)
    if len(weak.anchor) > _FEW_RIVALS:
        # In a crowd of small objects, many tie for each anchor.
        weak, _ = _owners(weak)
    corners = source.anchor_corners(weak)
    neighbour, first, count = _neighbours(source, weak.object, corners)
    found = []
    for pair, place in _ranges_in_pieces(first, count):
        rival = neighbour.index_select(0, place)
        iou = corner_iou(corners.index_select(1, pair), source.corners.index_select(1, rival))
        kept = (iou == weak.iou.scatter_reduce(0, pair, iou, "amax").index_select(0, pair)).nonzero().view(-1)
        found.append(weak.take(pair[kept])._replace(object=rival[kept], iou=iou[kept]))
    return found


def _ranges_in_pieces(first: Tensor, count: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    pieces, done = 1 + int(count.sum()) // _RIVALS_AT_ONCE, 0
    for some_first, some_count in zip(first.tensor_split(pieces), count.tensor_split(pieces), strict=True):
        run, place = ranges(some_first, some_count)
        yield run.add_(done), place
        done += len(some_count)


def _neighbours(source: Source, owner: Tensor, corners: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A list of objects, and per box the start and length of the run in it that may touch the box.

    A sweep along x over the hull of each owner's boxes keeps a crowded picture from costing objects².
    """
    objects = len(source.picture)
    if objects * len(owner) <= _FEW_RIVALS:
        first, last = (
            torch.searchsorted(source.picture, source.picture[owner], right=right) for right in (False, True)
        )
        return torch.arange(objects, device=owner.device), first, last - first
    hull = corners.new_full((4, objects), torch.inf)
    signs = corners.new_tensor([[1], [1], [-1], [-1]])
    hull.scatter_reduce_(1, owner.expand(4, -1), corners * signs, "amin")
    owners = (hull[0] < torch.inf).nonzero().view(-1)
    hull = hull.index_select(1, owners) * signs

    # Pictures lie far apart on one axis of whole pixels.
    origin = source.picture << 32
    starts, order = (origin + source.corners[0].long()).sort()
    reached = (origin + source.corners[2].long()).index_select(0, order).cummax(0).values
    hull_x = origin.index_select(0, owners) + hull[::2].long()
    first = torch.searchsorted(reached, hull_x[0])
    count = (torch.searchsorted(starts, hull_x[1], right=True) - first).clamp_min_(0)
    _, top, right, bottom = source.corners.index_select(1, order)
    runs, places = [], []
    for run, place in _ranges_in_pieces(first, count):
        touches = (top.index_select(0, place) < hull[3].index_select(0, run)) & (
            bottom.index_select(0, place) > hull[1].index_select(0, run)
        )
        touches &= right.index_select(0, place) > hull[0].index_select(0, run)
        runs.append(run[touches])
        places.append(place[touches])
    own, near = owners[torch.cat(runs)], order[torch.cat(places)]
    is_other = own != near
    counts = torch.bincount(own[is_other], minlength=objects)
    return near[is_other], (counts.cumsum(0) - counts).index_select(0, owner), counts.index_select(0, owner)
