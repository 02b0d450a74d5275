"""The classic rule: an anchor is positive from some IoU up, and an object may force its best anchors."""

from typing import ClassVar

import torch
from torch import Tensor

from anchorviz.core.boxes import shape_iou
from anchorviz.core.indexing import take, where_true
from anchorviz.core.labelling import best_iou, label
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import Source
from anchorviz.core.rules.rule import Assignment, Counts, Covering, Goal, Rule
from anchorviz.core.rules.shape_reasons import BETWEEN_SIZES, SIZE_AND_RATIO_REASONS, compare_with_shapes

_BORDER = "its anchors cross the border"

_FORCING = {
    "none": "an object that no anchor fits gets nothing",
    "greedy": "each object also gets the best anchor that is still free, however poor",
    "best": "each object also gets its best anchor, however poor, unless a later object takes it",
    "best-first": "each object also gets its best anchor, however poor, unless an earlier object has it",
    "best-steals": "each object also takes its best anchor, even from another object, unless they barely overlap",
    "ties-claim": "each object also gets all its equally best anchors, however poor, unless a later object takes them",
    "ties-own": "each object also gets all its equally best anchors, however poor, unless they fit another better",
}


class IouRule(Rule):
    reasons: ClassVar = {
        **SIZE_AND_RATIO_REASONS,
        "between cell centres": "an anchor of the right shape exists, but the grid puts none close enough",
        **BETWEEN_SIZES,
        _BORDER: "an anchor fits, but it pokes out of the picture, and training ignores those",
    }
    decides_by_iou = True
    covered_when = "an anchor reaches an IoU (overlap divided by union) of {m.positive:g} with it"

    def fine_print(self) -> list[str]:
        return [f"Force {self.matcher.force} means that {_FORCING[self.matcher.force]}."]

    def considered(self, source: Source) -> Source:
        return source.inside() if self.matcher.ignore_border else source

    def assign(self, source: Source) -> Assignment:
        matcher = self.matcher
        owned, is_positive, best = label(self.considered(source), matcher, matcher.background_below)
        # Each result is a copy, and so an ordinary tensor again, fit for a loss.
        positives = owned.where(is_positive)
        ignored = take(owned.anchor, where_true((owned.iou >= matcher.background_below) & ~is_positive))
        if matcher.ignore_border:
            ignored = torch.cat([ignored, source.crossing()]).sort().values
        return Assignment(
            positives=positives,
            is_forced=positives.iou < matcher.positive,
            ignored=ignored,
            best_iou=best.clone(),
        )

    def cover(self, lattice: Lattice) -> Covering:
        return self._covering(best_iou(self.considered(lattice)))

    def cover_and_count(self, lattice: Lattice) -> tuple[Covering, Counts]:
        # The ignored anchors are many, and not needed here.
        owned, is_positive, best = label(self.considered(lattice), self.matcher, self.matcher.positive)
        return self._covering(best), Counts.of(owned.where(is_positive), lattice)

    def _covering(self, best: Tensor) -> Covering:
        return Covering(best_iou=best, covered=best >= self.matcher.positive, metrics={})

    def explain(self, lattice: Lattice, missed: Tensor) -> dict[str, Tensor]:
        centred = compare_with_shapes(lattice, missed, shape_iou)
        reasons = centred.reasons | {"between cell centres": centred.score >= self.matcher.positive}
        if self.matcher.ignore_border:
            reasons[_BORDER] = best_iou(lattice.only(missed)) >= self.matcher.positive
        return reasons

    def goal(self) -> Goal:
        return Goal(score=shape_iou, uses_grid=True, threshold=self.matcher.positive)


RULE = IouRule
