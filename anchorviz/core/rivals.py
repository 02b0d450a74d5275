"""Finding who else overlaps a forced anchor.

A small object may force an anchor at an IoU of 0.1 that its neighbour overlaps at 0.3. Under torchvision's rule the
anchor is then positive for the neighbour, though a search for IoUs from 0.4 up never saw that pair.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz.core.boxes import corner_iou
from anchorviz.core.indexing import ranges, take, where_true
from anchorviz.core.pairs import Pairs, Source, owners

_RIVALS_AT_ONCE = 1 << 19
# Up to this many pairs, trying all is quicker than finding the neighbours.
_FEW_RIVALS = 1000


class _Runs(NamedTuple):
    """For each of some boxes, the objects that may touch it: `length` entries of `objects`, from `first` on."""

    objects: Tensor
    first: Tensor
    length: Tensor


def rivals(source: Source, forced: Pairs, floor: float) -> list[Pairs]:
    """For the anchors forced below `floor`: pairs with objects that overlap them at least as much, so may own them."""
    is_weak = forced.iou < floor
    if not is_weak.any():
        return []
    weak = forced.where(is_weak)
    if len(weak.anchor) > _FEW_RIVALS:
        # In a crowd of small objects, many tie for each anchor.
        weak, _ = owners(weak)
    anchor_corners = source.anchor_corners(weak)
    if len(source.picture) * len(weak.anchor) <= _FEW_RIVALS:
        return [_strongest_of_all(source, weak, anchor_corners)]

    near = _neighbours(source, weak.object, anchor_corners)
    found = []
    for pair, place in _ranges_in_pieces(near.first, near.length):
        rival = near.objects.index_select(0, place)
        iou = corner_iou(take(anchor_corners, pair), take(source.corners, rival))
        highest = weak.iou.scatter_reduce(0, pair, iou, "amax")
        kept = where_true(iou == highest.index_select(0, pair))
        strongest = weak.take(take(pair, kept))._replace(object=take(rival, kept), iou=take(iou, kept))
        if len(kept) > _FEW_RIVALS:
            # Objects of one size all tie for an anchor that holds them.
            strongest, _ = owners(strongest)
        found.append(strongest)
    return found


def _strongest_of_all(source: Source, weak: Pairs, anchor_corners: Tensor) -> Pairs:
    """Each anchor with the object of its picture that overlaps it most, the first on ties."""
    ious = corner_iou(anchor_corners[:, :, None], source.corners[:, None])
    is_elsewhere = take(source.picture, weak.object)[:, None] != source.picture
    iou, rival = ious.masked_fill_(is_elsewhere, 0).max(1)
    return weak._replace(object=rival, iou=iou)


def _neighbours(source: Source, claimant: Tensor, anchor_corners: Tensor) -> _Runs:
    """For each anchor, the other objects that touch the hull of all the anchors of its `claimant`."""
    object_count = len(source.picture)
    claimants, hulls = _hulls(claimant, anchor_corners, object_count)
    hull, neighbour = _touching(source, hulls, source.picture.index_select(0, claimants))
    own = claimants[hull]
    is_other = own != neighbour
    count = torch.bincount(own[is_other], minlength=object_count)
    first = count.cumsum(0) - count
    return _Runs(
        objects=neighbour[is_other], first=first.index_select(0, claimant), length=count.index_select(0, claimant)
    )


def _hulls(claimant: Tensor, anchor_corners: Tensor, object_count: int) -> tuple[Tensor, Tensor]:
    """The C objects that claim any anchor, ascending, and Tensor[4, C]: the box round each one's anchors."""
    # With x2 and y2 negated, one minimum finds all four edges.
    signs = anchor_corners.new_tensor([[1], [1], [-1], [-1]])
    hulls = anchor_corners.new_full((4, object_count), torch.inf)
    hulls.scatter_reduce_(1, claimant.expand(4, -1), anchor_corners * signs, "amin")
    claimants = where_true(hulls[0] < torch.inf)
    return claimants, hulls.index_select(1, claimants) * signs


def _touching(source: Source, boxes: Tensor, picture: Tensor) -> tuple[Tensor, Tensor]:
    """Pairs of (box, object), in order of box, among them all that overlap. `boxes` is Tensor[4, B].

    A sweep along x keeps a crowded picture from costing objects².
    """
    box_left, box_top, box_right, box_bottom = boxes.unbind()
    # Pictures lie far apart on one axis of whole pixels.
    box_origin = picture << 32
    origin = source.picture << 32
    starts, order = (origin + source.corners[0].long()).sort()
    _, top, right, bottom = source.corners.index_select(1, order)
    furthest_end = (origin.index_select(0, order) + right.long()).cummax(0).values
    # Objects before `first` all end left of the box, and those from `end` on start right of it.
    first = torch.searchsorted(furthest_end, box_origin + box_left.long())
    end = torch.searchsorted(starts, box_origin + box_right.long(), right=True)

    found_boxes = []
    found_places = []
    for box, place in _ranges_in_pieces(first, (end - first).clamp_min_(0)):
        touches = top.index_select(0, place) < box_bottom.index_select(0, box)
        touches &= bottom.index_select(0, place) > box_top.index_select(0, box)
        touches &= right.index_select(0, place) > box_left.index_select(0, box)
        found_boxes.append(box[touches])
        found_places.append(place[touches])
    return torch.cat(found_boxes), order[torch.cat(found_places)]


def _ranges_in_pieces(first: Tensor, count: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """`ranges`, a few runs at a time."""
    pieces = 1 + int(count.sum()) // _RIVALS_AT_ONCE
    runs_done = 0
    for some_first, some_count in zip(first.tensor_split(pieces), count.tensor_split(pieces), strict=True):
        run, place = ranges(some_first, some_count)
        yield run.add_(runs_done), place
        runs_done += len(some_count)
