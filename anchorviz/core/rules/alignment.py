"""Choosing among an object's candidates by what a model predicts there.

A candidate's *overlap* is the complete IoU (CIoU) of its predicted box with the object, or 0 if that is negative. Its
*alignment* is score^alpha × overlap^beta, with its score for the object's class. Each object takes its k best aligned,
the lower anchor on ties. It takes none whose alignment is 0, where Ultralytics leaves the choice to `torch.topk`.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz.core.indexing import ranges, take, where_true
from anchorviz.core.pairs import Pairs, largest_per, owners
from anchorviz.core.predictions import Predicted
from anchorviz.core.rules.points import Rows
from anchorviz.detector.matcher import Matcher

# Ultralytics' guards against dividing by 0. The second shrinks the targets of an object that is predicted badly.
_BOX_EPSILON = 1e-7
_ALIGNMENT_EPSILON = 1e-9
# Candidates are worked on in runs of this many neighbours, which share the look-ups of their object.
_RUN = 8
# A quick alignment, which only rules candidates out, is off by less than this share.
_ROUGHNESS = 1e-4


class _Runs(NamedTuple):
    """The candidates in R runs, by object and then by anchor."""

    object: Tensor
    level: Tensor
    # Tensor[_RUN, R]. A short run is filled up with its last anchor.
    anchor: Tensor
    # Tensor[R]: the number of anchors before that filling, or more than `_RUN`.
    length: Tensor

    @staticmethod
    def of(rows: Rows) -> "_Runs":
        row, number = ranges(torch.zeros_like(rows.length), (rows.length + _RUN - 1) // _RUN)
        skipped = number * _RUN
        first = rows.first_anchor.index_select(0, row) + skipped
        length = rows.length.index_select(0, row) - skipped
        steps = torch.arange(_RUN, dtype=torch.int32, device=row.device)[:, None]
        anchor = steps.minimum(length.int() - 1).add_(first.int())
        return _Runs(rows.object.index_select(0, row), rows.level.index_select(0, row), anchor, length)

    def pairs(self, runs: Tensor, is_chosen: Tensor, overlaps: Tensor) -> Pairs:
        """Some candidates of these n runs, in order. `is_chosen` is [_RUN, n]."""
        which, step = is_chosen.T.nonzero().unbind(1)
        run = runs.index_select(0, which)
        is_real = step < self.length.index_select(0, run)
        place = step * len(self.object) + run
        return Pairs(
            anchor=self.anchor.take(place).long(),
            object=self.object.index_select(0, run),
            iou=overlaps.take(place),
            shape=self.level.index_select(0, run),
        ).where(is_real)


def best_aligned(candidates: Rows, corners: Tensor, predicted: Predicted, matcher: Matcher) -> tuple[Pairs, Tensor]:
    """The positives in anchor order, with their overlaps as IoUs, and their target scores."""
    object_count = corners.shape[1]
    with torch.inference_mode():
        claims = _claims(_Runs.of(candidates), corners, predicted, matcher)
    positives, _ = owners(claims)
    aligned = _alignment(positives, predicted, matcher)
    best_overlap = largest_per(positives.object, positives.iou, object_count).index_select(0, positives.object)
    best_alignment = largest_per(positives.object, aligned, object_count).index_select(0, positives.object)
    return positives, aligned * best_overlap / (best_alignment + _ALIGNMENT_EPSILON)


def _alignment(pairs: Pairs, predicted: Predicted, matcher: Matcher) -> Tensor:
    score = predicted.scores[pairs.anchor, predicted.classes.index_select(0, pairs.object)]
    return score.pow(matcher.alpha) * pairs.iou.pow(matcher.beta)


def _claims(runs: _Runs, corners: Tensor, predicted: Predicted, matcher: Matcher) -> Pairs:
    """The pairs that compete for the points that are taken."""
    overlaps = _complete_iou(corners, predicted.boxes, runs).clamp_min_(0)
    place = runs.anchor.long().mul_(predicted.scores.shape[1]).add_(predicted.classes.index_select(0, runs.object))
    scores = take(predicted.scores.reshape(-1), place)
    rough = _power(scores, matcher.alpha).mul_(_power(overlaps, matcher.beta))

    best_of_run = rough.amax(0)
    floor = _reached_by(matcher.top, best_of_run, runs.object, corners.shape[1]).index_select(0, runs.object)
    floor = floor.mul_(1 - _ROUGHNESS)
    good = where_true(best_of_run > floor)
    shortlist = runs.pairs(good, take(rough, good) > floor.index_select(0, good), overlaps)
    taken = shortlist.take(_top(shortlist.object, _alignment(shortlist, predicted, matcher), matcher.top))

    # A point that several objects take goes to the best overlap of all that have it as a candidate, takers or not.
    is_contested = taken.anchor.bincount(minlength=len(predicted.boxes)) > 1
    contested_before = torch.nn.functional.pad(is_contested.cumsum(0), (1, 0))
    in_run = take(contested_before[1:], runs.anchor[-1]) - take(contested_before, runs.anchor[0])
    holding = where_true(in_run > 0)
    rivals = runs.pairs(holding, take(is_contested, take(runs.anchor, holding)), overlaps)
    return Pairs.joined([taken, rivals])


def _power(values: Tensor, exponent: float) -> Tensor:
    """torch has quick ways to the powers 2 and 3, and none to the usual 6."""
    return values.square().pow_(3) if exponent == 6 else values.pow(exponent)


def _reached_by(count: int, values: Tensor, objects: Tensor, object_count: int) -> Tensor:
    """Tensor[G]: a value that `count` of each object's values reach, or 0.

    They are dealt into piles, and the top of each pile is a different one.
    """
    piles = 1 << (2 * count).bit_length()
    pile = torch.arange(len(objects), device=objects.device).bitwise_and_(piles - 1).add_(objects, alpha=piles)
    tops = largest_per(pile, values, object_count * piles).view(object_count, piles)
    return tops.topk(count, sorted=False).values.amin(1)


def _top(objects: Tensor, values: Tensor, count: int) -> Tensor:
    """The places of each object's `count` highest values above 0, the earlier on ties. `objects` is ascending."""
    # Non-negative floats order as their bits do.
    order = ((objects << 32) - values.view(torch.int32)).argsort(stable=True)
    has_enough_better = torch.zeros_like(objects, dtype=torch.bool)
    has_enough_better[count:] = objects[count:] == objects[:-count]
    return order[~has_enough_better & (values.index_select(0, order) > 0)]


def _complete_iou(corners: Tensor, boxes: Tensor, runs: _Runs) -> Tensor:
    """Tensor[_RUN, R]: IoU, less penalties for centres that lie apart and for ratios that differ.

    Most of the rule's time is spent here, so each step writes over a tensor that is no longer needed.
    """
    x1, y1, x2, y2 = take(corners, runs.object)
    box_x1, box_y1, box_x2, box_y2 = (take(edge.contiguous(), runs.anchor) for edge in boxes.unbind(1))
    across = _Along.of(x1, x2, box_x1, box_x2)
    down = _Along.of(y1, y2, box_y1, box_y2)
    width, height = x2 - x1, y2 - y1 + _BOX_EPSILON
    box_width, box_height = across.box_side, down.box_side.add_(_BOX_EPSILON)

    shared = across.shared.mul_(down.shared)
    union = torch.addcmul(width * height + _BOX_EPSILON, box_width, box_height, out=down.shared).sub_(shared)
    iou = shared.div_(union)

    diagonal_squared = across.hull.square_().addcmul_(down.hull, down.hull).add_(_BOX_EPSILON)
    twice_apart_squared = across.twice_apart.square_().addcmul_(down.twice_apart, down.twice_apart)
    ratio_gap = box_width.div_(box_height).atan_().sub_((width / height).atan_()).square_().mul_(4 / math.pi**2)
    ratio_divisor = torch.sub(ratio_gap, iou, out=union).add_(1).clamp_min_(_BOX_EPSILON)
    iou.addcdiv_(twice_apart_squared, diagonal_squared, value=-1 / 4)
    return iou.addcdiv_(ratio_gap.square_(), ratio_divisor, value=-1)


class _Along(NamedTuple):
    """Lengths along x or y, of predicted boxes and their objects."""

    box_side: Tensor
    shared: Tensor
    # The side of the smallest box round both.
    hull: Tensor
    # Twice the distance between their centres, with a sign.
    twice_apart: Tensor

    @staticmethod
    def of(low: Tensor, high: Tensor, box_low: Tensor, box_high: Tensor) -> "_Along":
        """It writes over the boxes' edges."""
        box_side = box_high - box_low
        twice_apart = (box_low + box_high).sub_(low + high)
        shared = box_high.clamp_max_(high).sub_(box_low.clamp_min_(low))
        hull = torch.sub(box_side, shared, out=box_low).add_(high - low)
        return _Along(box_side=box_side, shared=shared.clamp_min_(0), hull=hull, twice_apart=twice_apart)
