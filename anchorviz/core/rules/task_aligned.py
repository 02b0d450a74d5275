"""Ultralytics' task-aligned rule, of YOLOv8 and YOLO11.

An object's *candidates* are the points inside it on every level, once its short sides are enlarged. Which of them
become positive depends on what the model predicts there, which is the subject of `alignment.py`.
"""

from typing import ClassVar

import torch
from torch import Tensor

from anchorviz.core.indexing import ascending, ranges
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import Source
from anchorviz.core.predictions import Predicted
from anchorviz.core.rules.alignment import best_aligned
from anchorviz.core.rules.points import (
    NO_POINT,
    PointRule,
    Rectangles,
    assignment,
    best_square_iou,
    points_inside,
    position,
    strides,
)
from anchorviz.core.rules.rule import Assignment, Counts, Covering

_ONLY_ENLARGED = "points only by enlarging"
_TOO_FEW = "fewer candidates than the top k"
_OUT_OF_RANGE = "beyond the regression range"


class TaskAlignedRule(PointRule):
    reasons: ClassVar = {
        NO_POINT: "it lies between the grid's points, so it has no candidate at all",
        _ONLY_ENLARGED: "it lies between the grid's points, and has candidates only as training enlarges tiny boxes",
        _TOO_FEW: "it is trained, but on fewer than the {m.top} points that larger objects get",
        _OUT_OF_RANGE: "so long that no candidate can predict a box that reaches all its sides",
    }
    recall_label = "share covered"
    recall_meaning = "the objects with enough usable candidates; not the share that a trained model finds"
    missed_words = "short of usable candidates"
    missed_label = "too few candidates"
    finds = "candidate"
    finds_meaning = "a point inside the object"
    uncovered_status = "poorly served"
    uncovered_meaning = "not covered, but still trained on the candidates that they have"
    covered_when = "it holds a point, has {m.top} candidates or more, and one of them can reach all its sides"
    uses_predictions = True

    def fine_print(self) -> list[str]:
        return [f"Training picks up to {self.matcher.top} of an object's candidates, by the model's predictions."]

    def assign(self, source: Source) -> Assignment:
        lattice = self.lattice_of(source)
        rows = self._candidates(lattice).rows(lattice)
        # A pair is one integer, so that a plain sort puts them in order: its anchor, then its object, then its level.
        level_bits = (lattice.shape_count - 1).bit_length()
        object_bits = len(lattice.picture).bit_length()
        row, anchor = ranges(rows.first_anchor, rows.length)
        owner = (rows.object << level_bits) + rows.level
        pair = ascending(owner.index_select(0, row).add_(anchor, alpha=1 << (object_bits + level_bits)))
        return assignment(
            anchor=pair >> (object_bits + level_bits),
            objects=(pair >> level_bits).bitwise_and_((1 << object_bits) - 1),
            level=pair & ((1 << level_bits) - 1),
        )

    def assign_by_predictions(self, source: Source, predicted: Predicted) -> Assignment:
        lattice = self.lattice_of(source)
        with torch.inference_mode():
            rows = self._candidates(lattice).rows(lattice)
        positives, target_scores = best_aligned(rows, lattice.corners, predicted, self.matcher)
        return assignment(positives.anchor, positives.object, positives.shape, target_scores)

    def cover(self, lattice: Lattice) -> Covering:
        return self.cover_and_count(lattice)[0]

    def cover_and_count(self, lattice: Lattice) -> tuple[Covering, Counts]:
        candidates = self._candidates(self.lattice_of(lattice))
        is_missed = torch.stack(list(self._faults(lattice, candidates).values())).any(0)
        counts = candidates.counts
        covering = Covering(best_iou=best_square_iou(lattice), covered=~is_missed, metrics={})
        return covering, Counts(per_object=counts.sum(1), per_shape=counts.sum(0))

    def explain(self, lattice: Lattice, missed: Tensor) -> dict[str, Tensor]:
        fewer = lattice.only(missed)
        return self._faults(fewer, self._candidates(fewer))

    def _candidates(self, lattice: Lattice) -> Rectangles:
        return points_inside(lattice, self.searched_corners(lattice)[:, :, None])

    def searched_corners(self, lattice: Lattice) -> Tensor:
        if self.matcher.min_side == 0:
            return lattice.corners
        least: Tensor | float | None = self.matcher.min_side
        if least is None:
            least = strides(lattice)[:, min(1, lattice.shape_count - 1), None]
        below = least if self.matcher.enlarge_below is None else self.matcher.enlarge_below
        half = torch.where(lattice.sides < below, lattice.sides.clamp_min(least), lattice.sides) / 2
        low, high = lattice.corners.view(2, 2, -1, 1).unbind()
        centre = (low + high) / 2
        return torch.cat([centre - half, centre + half])[:, :, 0]

    def _faults(self, lattice: Lattice, candidates: Rectangles) -> dict[str, Tensor]:
        """Tensor[G] of bool for each reason, the gravest last."""
        counts = candidates.counts
        can_regress = counts > 0
        max_distance = lattice.layouts[0].coder.max_distance
        if max_distance is not None:
            # Of a level's candidates, the one nearest the object's centre has the least far to reach.
            point = position(lattice, lattice.nearest_cell())
            low, high = lattice.corners.view(2, 2, -1, 1).unbind()
            can_regress &= torch.maximum(point - low, high - point).amax(0) <= max_distance * strides(lattice)
        total = counts.sum(1)
        return {
            _OUT_OF_RANGE: ~can_regress.any(1),
            _TOO_FEW: total < self.matcher.top,
            _ONLY_ENLARGED: ~points_inside(lattice, lattice.corners[:, :, None]).counts.any(1),
            NO_POINT: total == 0,
        }


RULE = TaskAlignedRule
