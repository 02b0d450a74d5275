"""ATSS: each object sets its own IoU threshold, from the anchors nearest its centre.

An object's *candidates* are the `topk` nearest anchors of each level. One is positive if its IoU reaches their mean
plus their standard deviation, and its centre is inside the object. An anchor that two objects want goes to the higher
IoU.
"""

from typing import ClassVar

import torch
from torch import Tensor

from anchorviz.core.boxes import corner_iou
from anchorviz.core.indexing import where_true
from anchorviz.core.lattice import Lattice
from anchorviz.core.nearest import nearest_anchors
from anchorviz.core.pairs import Pairs, Source, check_pair_count, owners
from anchorviz.core.rules.points import NO_POINT
from anchorviz.core.rules.rule import Assignment, Counts, Covering, Rule

# A centre counts as inside when it is further than this from every side, in pixels.
_MARGIN = 0.01
# Finding a candidate takes about the memory of this many pairs.
_PAIRS_A_CANDIDATE = 2


class AtssRule(Rule):
    reasons: ClassVar = {
        NO_POINT: "no anchor has its centre inside it",
        "below its own threshold": "the anchors centred inside it overlap it no better than the others nearby",
    }
    decides_by_iou = True
    covered_when = "one of its nearest anchors has its centre inside it, and an IoU that stands out from the others'"
    why_not_fitted = (
        "ATSS sets each object's threshold from its own anchors, so other shapes gain little and there is nothing "
        "to fit; `budget=5` searches the levels and the input size, as anchorviz audit advises"
    )

    def assign(self, source: Source) -> Assignment:
        lattice = self.lattice_of(source)
        positives, _ = owners(self._wanted(lattice))
        return Assignment(
            positives=positives,
            is_forced=torch.zeros_like(positives.anchor, dtype=torch.bool),
            ignored=positives.anchor[:0],
            best_iou=lattice.nearest_iou(),
        )

    def cover(self, lattice: Lattice) -> Covering:
        return _covering(lattice, self._wanted(lattice))

    def cover_and_count(self, lattice: Lattice) -> tuple[Covering, Counts]:
        wanted = self._wanted(lattice)
        positives, _ = owners(wanted)
        return _covering(lattice, wanted), Counts.of(positives, lattice)

    def _wanted(self, lattice: Lattice) -> Pairs:
        """The pairs that would be positive if each object were alone."""
        count = len(lattice.picture) * len(lattice.layouts[0].levels) * self.matcher.top
        check_pair_count(count)
        lattice.pairs_examined += count * _PAIRS_A_CANDIDATE
        nearest = nearest_anchors(lattice, self.matcher.top)
        anchors = lattice.corners_at(nearest.shape, nearest.cell_xy)
        # [C, G], for C candidates of each of G objects.
        iou = corner_iou(anchors, lattice.corners[:, None])

        is_inside = _has_centre_inside(anchors, lattice.corners[:, None])
        flat = where_true((_stands_out(iou, nearest.exists) & nearest.exists & is_inside).reshape(-1))
        place = flat // len(lattice.picture)
        objects = flat - place * len(lattice.picture)
        shapes = nearest.shape.index_select(0, place)
        cell_xy = torch.stack([along.reshape(-1).index_select(0, flat) for along in nearest.cell_xy]).long()
        anchor = lattice.anchor_index(objects, shapes, cell_xy)
        return Pairs(anchor=anchor, object=objects, iou=iou.reshape(-1).index_select(0, flat), shape=shapes)

    def explain(self, lattice: Lattice, missed: Tensor) -> dict[str, Tensor]:
        # If any centre of a level is inside an object, the nearest is.
        fewer = lattice.only(missed)
        has_point = _has_centre_inside(fewer.nearest_corners(), fewer.corners[:, None]).any(0)
        return {NO_POINT: ~has_point, "below its own threshold": has_point}


def _has_centre_inside(anchors: Tensor, objects: Tensor) -> Tensor:
    centre = (anchors[:2] + anchors[2:]).mul_(0.5)
    across, down = torch.minimum(centre - objects[:2], centre.neg_().add_(objects[2:]))
    return torch.minimum(across, down) > _MARGIN


def _stands_out(iou: Tensor, exists: Tensor) -> Tensor:
    """Whether each IoU reaches its object's mean plus sample standard deviation. A lone candidate never does."""
    weight = exists.to(iou.dtype)
    count = weight.sum(0)
    # Measured from the first candidate's, so that equal IoUs deviate by exactly 0.
    relative = (iou - iou[:1]).mul_(weight)
    deviation = relative.sub_(relative.sum(0) / count).mul_(weight)
    return deviation >= (deviation.square().sum(0) / (count - 1)).sqrt_()


def _covering(lattice: Lattice, wanted: Pairs) -> Covering:
    covered = torch.zeros_like(lattice.picture, dtype=torch.bool).index_fill_(0, wanted.object, True)
    return Covering(best_iou=lattice.nearest_iou(), covered=covered, metrics={})


RULE = AtssRule
