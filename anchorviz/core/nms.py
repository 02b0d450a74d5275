"""Non-maximum suppression, of all classes in one pass.

Boxes are numbered by descending score. A box *hits* a later one of its class that it overlaps too much, and is kept
when no kept box hits it. Usually each box has few neighbours, and a sweep finds all the hits. Where boxes are piled so
deep that their pairs are too many, the best few are settled first, which clears most of each pile.

The steps serve arrays and tensors alike. On the CPU they run in NumPy, whose calls cost a third of torch's.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anchorviz import limits
from anchorviz.core.boxes import as_rows_of_four, as_tensor, corner_iou
from anchorviz.core.device import for_matching, moved
from anchorviz.core.indexing import (
    as_torch,
    ascending,
    library_of,
    lower_at,
    numbers_below,
    suits_numpy,
    take,
    where_true,
    whole,
)
from anchorviz.core.sweep import Sweep, sweep
from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike, as_array
from anchorviz.detector.edges import Numbers
from anchorviz.errors import UsageError

_BLOCK = 128
# Per step: few enough for the processor's cache.
_IOUS_AT_ONCE = 1 << 16
_PAIRS_AT_ONCE = 1 << 15
# Past so many pairs a box, the boxes count as piled.
_PAIRS_A_BOX = 48
# So few hits are quicker to walk through one by one.
_FEW_HITS = 100
# Past so many, sorting whole numbers repays turning the scores into them.
_FEW_SCORES = 200


class Suppression(NamedTuple):
    # The kept boxes, by descending score.
    keep: Tensor
    # Per box, the kept box that suppressed it; a kept box names itself.
    by: Tensor


class _Boxes(NamedTuple):
    # [4, n]
    corners: Numbers
    classes: "Numbers | None"
    # Their numbers among all the boxes.
    place: Numbers

    def take(self, index: Numbers) -> "_Boxes":
        classes = None if self.classes is None else take(self.classes, index)
        return _Boxes(take(self.corners, index), classes, take(self.place, index))

    def between(self, start: int, end: int | None = None) -> "_Boxes":
        classes = None if self.classes is None else self.classes[start:end]
        return _Boxes(self.corners[:, start:end], classes, self.place[start:end])

    def hits(self, others: "_Boxes", threshold: float) -> Numbers:
        """[n, others] of bool, whatever their scores."""
        hits = corner_iou(self.corners[:, :, None], others.corners[:, None]) > threshold
        if self.classes is not None and others.classes is not None:
            hits &= self.classes[:, None] == others.classes
        return hits


def nms(boxes: ArrayLike, scores: ArrayLike, iou: float = 0.5, classes: "ArrayLike | None" = None) -> Tensor:
    """The indices of the xyxy boxes that survive, by descending score; the lower index wins a tie.

    `boxes` is [N, 4], and `scores` and `classes` are [N]. The result is on the device of `boxes`.
    A box is suppressed by a kept one whose IoU with it is above `iou`; with `classes`, only of its own class.

    >>> nms([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10]], [0.8, 0.9, 0.1])
    tensor([1, 2])
    """
    rows = as_rows_of_four(boxes, "boxes")
    order, winners = _ranked_winners(rows, scores, iou, classes)
    return as_torch(_kept(order, winners)).to(rows.device)


def suppress(boxes: ArrayLike, scores: ArrayLike, iou: float = 0.5, classes: "ArrayLike | None" = None) -> Suppression:
    """As `nms`, and also which box suppressed each: the highest-scoring of the kept ones that could."""
    rows = as_rows_of_four(boxes, "boxes")
    order, winners = _ranked_winners(rows, scores, iou, classes)
    by = library_of(order).empty_like(order)
    by[order] = take(order, winners)
    return Suppression(keep=as_torch(_kept(order, winners)).to(rows.device), by=as_torch(by).to(rows.device))


def _kept(order: Numbers, winners: Numbers) -> Numbers:
    return take(order, where_true(winners == numbers_below(len(order), order)))


# Areas may overflow, and the IoU of such boxes hits nothing.
@np.errstate(all="ignore")
def _ranked_winners(
    rows: Tensor, scores: ArrayLike, iou: float, classes: "ArrayLike | None"
) -> tuple[Numbers, Numbers]:
    """The boxes' indices by descending score, and for each rank, the rank of the box that is kept in its place."""
    checks.share("the NMS threshold (`iou=`)", iou)
    rows = moved(rows, for_matching(rows.device))
    if len(rows) > limits.NMS_BOXES:
        raise UsageError(f"{len(rows):,} boxes are past NMS's limit of {limits.NMS_BOXES:,}; raise `min_score=`")
    given_scores = _one_per_box(scores, "scores", rows)
    order = _best_first(given_scores)
    corners = take(_for_work(rows).T, order)
    _check_sound(corners, given_scores)
    kinds = None if classes is None else take(_numbered(_one_per_box(classes, "classes", rows)), order)
    return order, _winners(_Boxes(corners, kinds, numbers_below(len(order), order)), float(iou))


def _for_work(tensor: Tensor) -> Numbers:
    return as_array(tensor, "numbers") if suits_numpy(tensor) else tensor.detach()


def _one_per_box(values: ArrayLike, what: str, boxes: Tensor) -> Numbers:
    tensor = as_tensor(values, what, boxes.device)
    if tensor.shape != boxes.shape[:1]:
        raise UsageError(f"{what} must have the shape [{len(boxes)}], got {list(tensor.shape)}")
    return _for_work(tensor)


def _check_sound(corners: Numbers, scores: Numbers) -> None:
    if not len(scores):
        return
    # Both are NaN if any corner is.
    lowest, highest = corners.min(), corners.max()
    is_finite = math.isfinite(lowest) and math.isfinite(highest)
    if not is_finite or (corners[2:] < corners[:2]).any() or math.isnan(scores.max()):
        raise UsageError("NMS needs finite boxes with X1 ≤ X2 and Y1 ≤ Y2, and scores that are not NaN")
    if not math.isfinite(highest - lowest):
        raise UsageError("the boxes lie too far apart for NMS to measure them; give them in pixels")


def _numbered(classes: Numbers) -> Numbers:
    """From 0, and below the most boxes that there can be."""
    numbers = whole(classes)
    if ((numbers == classes) & (numbers >= 0) & (numbers < limits.NMS_BOXES)).all():
        return numbers
    if isinstance(classes, Tensor):
        return classes.unique(return_inverse=True)[1]
    return np.unique(classes, return_inverse=True, equal_nan=False)[1]


def _best_first(scores: Numbers) -> Numbers:
    """A stable argsort, descending."""
    if isinstance(scores, Tensor):
        return scores.argsort(descending=True, stable=True)
    if scores.dtype != np.float32 or len(scores) <= _FEW_SCORES:
        # NumPy only sorts upwards. Reversing before and after keeps ties in their order.
        return len(scores) - 1 - scores[::-1].argsort(stable=True)[::-1]
    # Floats order as their bits do, once those of the negative ones are flipped. Adding 0 turns −0 into 0.
    bits = (scores + 0.0).view(np.int32)
    rank = bits ^ ((bits >> 31) & 0x7FFFFFFF)
    return ascending(np.arange(len(scores)) - (whole(rank) << 24)) & ((1 << 24) - 1)


def _winners(boxes: _Boxes, threshold: float) -> Numbers:
    by = numbers_below(len(boxes.place), boxes.place)
    # A box's pairs fall with the number of boxes, so the sweep is tried again only when it may be of use.
    sweep_from = len(by)
    while (count := len(boxes.place)) > 1:
        if _BLOCK < count <= sweep_from:
            near = sweep(boxes.corners, boxes.classes, threshold)
            if near.pair_count <= _PAIRS_A_BOX * count:
                _settle_pairs(boxes, near, threshold, by)
                break
            sweep_from = max(count // 4, _PAIRS_A_BOX * count * count // near.pair_count)
        boxes = _settle_best(boxes, threshold, by)
    return by


def _settle_pairs(boxes: _Boxes, near: Sweep, threshold: float, by: Numbers) -> None:
    """Settle all the boxes, given every pair that may be a hit."""
    library = library_of(by)
    # In the sweep's order, a pair's corners lie close together in memory.
    listed = take(boxes.corners, near.box)
    entries = len(near.box)
    # A GPU is best kept busy with all at once.
    step = entries if library is torch else max(1, entries * _PAIRS_AT_ONCE // max(1, near.pair_count))
    firsts, seconds = [], []
    for start, end in pairwise([*range(0, entries, step), entries]):
        first, second = near.pairs(start, end)
        hit = where_true(corner_iou(take(listed, first), take(listed, second)) > threshold)
        firsts.append(take(first, hit))
        seconds.append(take(second, hit))
    first, second = take(near.box, library.concatenate(firsts)), take(near.box, library.concatenate(seconds))
    _settle_hits(boxes, library.minimum(first, second), library.maximum(first, second), by)


def _settle_hits(boxes: _Boxes, better: Numbers, worse: Numbers, by: Numbers) -> Numbers:
    """Settle the boxes among themselves, given the two boxes of every hit. Returns which are lost."""
    is_lost = _lost(better, worse, len(boxes.place))
    decisive = where_true(~take(is_lost, better))
    lower_at(by, take(boxes.place, take(worse, decisive)), take(boxes.place, take(better, decisive)))
    return is_lost


def _lost(better: Numbers, worse: Numbers, count: int) -> Numbers:
    """[count] of bool: the boxes that a kept one hits."""
    library = library_of(better)
    is_lost = library.zeros(count, dtype=library.bool, device=better.device)
    while len(better) > _FEW_HITS:
        # A box that nothing hits any more is kept, so those that it hits are lost, and their hits no longer count.
        is_hit = library.zeros_like(is_lost)
        is_hit[worse] = True
        is_lost[take(worse, where_true(~take(is_hit, better)))] = True
        undecided = where_true(~(take(is_lost, better) | take(is_lost, worse)))
        is_slow = len(undecided) > 0.9 * len(better)
        better, worse = take(better, undecided), take(worse, undecided)
        if is_slow:
            # A long chain, in which each box waits for the one before.
            break
    lost: set[int] = set()
    for winner, loser in sorted(zip(better.tolist(), worse.tolist(), strict=True)):
        if winner not in lost:
            lost.add(loser)
    is_lost[list(lost)] = True
    return is_lost


def _settle_best(boxes: _Boxes, threshold: float, by: Numbers) -> _Boxes:
    """Settle the best few among themselves, drop all that the kept ones hit, and return the rest."""
    block, rest = boxes.between(0, _BLOCK), boxes.between(_BLOCK)
    is_hit = block.hits(block, threshold) & (block.place[:, None] < block.place)
    is_lost = _settle_hits(block, *_rows_and_columns(is_hit), by)
    if not len(rest.place):
        return rest
    winners = block.take(where_true(~is_lost))
    step = _IOUS_AT_ONCE // len(winners.place)
    for start in range(0, len(rest.place), step):
        some = rest.between(start, start + step)
        winner, loser = _rows_and_columns(winners.hits(some, threshold))
        lower_at(by, take(some.place, loser), take(winners.place, winner))
    return rest.take(where_true(take(by, rest.place) == rest.place))


def _rows_and_columns(table: Numbers) -> tuple[Numbers, Numbers]:
    """Of its true cells."""
    places = where_true(table.reshape(-1))
    rows = places // table.shape[1]
    return rows, places - rows * table.shape[1]
