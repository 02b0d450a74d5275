"""darknet's rule: the shape most like the object's is positive in the cell that holds the object's centre.

Shapes are compared as if on one centre, over all levels at once. A level's *mask* names the shapes that it has. The
best shape may be in two masks, or in none, and then the object gets no positive.
"""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from anchorviz.core.boxes import shape_iou
from anchorviz.core.indexing import take, where_true
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import Pairs, Source
from anchorviz.core.rules.rule import Assignment, Counts, Covering, Goal, Metric, Rule


class _Shapes(NamedTuple):
    """Tensors of [S, G], for each shape of each level and each object. The long axis is last, for speed."""

    iou: Tensor
    is_positive: Tensor


class DarknetRule(Rule):
    reasons: ClassVar = {"best shape in no mask": "the shape that suits it best belongs to no level"}
    metrics = (
        Metric(
            "shape_iou", "mean shape IoU", 4, "an object's overlap with its best shape when centred on it, from 0 to 1"
        ),
    )
    covered_when = "a level has the shape that suits it best"
    shares_anchors = True

    def assign(self, source: Source) -> Assignment:
        lattice = self.lattice_of(source)
        objects, shapes = self._shapes(lattice).is_positive.T.nonzero().unbind(1)
        # A centre outside the input counts for the cell at the edge.
        cells = torch.minimum(lattice.centre_in_cells.floor().clamp_min_(0), lattice.last_cell)
        pairs = lattice.pairs_at(objects, shapes, cells[:, objects, shapes].long())
        overlapping = self._overlapping(lattice)
        return Assignment(
            positives=pairs.take(pairs.anchor.argsort(stable=True)),
            is_forced=torch.zeros_like(pairs.anchor, dtype=torch.bool),
            ignored=overlapping[~torch.isin(overlapping, pairs.anchor)],
            best_iou=lattice.nearest_iou(),
        )

    def cover(self, lattice: Lattice) -> Covering:
        return _covering(lattice, self._shapes(lattice))

    def cover_and_count(self, lattice: Lattice) -> tuple[Covering, Counts]:
        shapes = self._shapes(lattice)
        ones = shapes.is_positive.long()
        counts = Counts(per_object=ones.sum(0), per_shape=ones.sum(1))
        return _covering(lattice, shapes), counts

    def _shapes(self, lattice: Lattice) -> _Shapes:
        own = lattice.anchor_sides.transpose(1, 2)
        spares = own.new_tensor(self.matcher.spare_shapes).view(-1, 2).T[:, :, None]
        competing = torch.cat([own, spares.expand(-1, -1, own.shape[2])], 1)
        iou = shape_iou(lattice.sides.transpose(1, 2), competing)
        top = iou.amax(0)
        is_best = _is_chosen(competing, iou == top)[: lattice.shape_count]
        is_best &= top > 0
        is_best[_repeated_in_their_level(lattice)] = False

        iou = iou[: lattice.shape_count]
        if self.matcher.extra_iou < 1:
            return _Shapes(iou, is_positive=is_best | (iou > self.matcher.extra_iou))
        return _Shapes(iou, is_positive=is_best)

    def _overlapping(self, lattice: Lattice) -> Tensor:
        """The anchors above `ignore_iou`. darknet compares the predicted boxes, which at first are the anchors."""
        above = self.matcher.ignore_iou
        cut = lattice.corners.new_full(lattice.picture.shape, above)
        pairs = Pairs.joined([groups.at_least(above) for groups in lattice.tie_groups(cut, listed_from=above)])
        anchors: Tensor = pairs.anchor[pairs.iou > above].unique()
        return anchors

    def explain(self, lattice: Lattice, missed: Tensor) -> dict[str, Tensor]:
        return {"best shape in no mask": torch.ones_like(missed, dtype=torch.bool)}

    def goal(self) -> Goal:
        # The rule ignores the stride, and darknet's own clustering has no bound.
        return Goal(
            score=shape_iou, uses_grid=False, threshold=None, size_band=(0.125, 16.0), leading_metric="shape_iou"
        )


def _is_chosen(sides: Tensor, is_top: Tensor) -> Tensor:
    """[shapes, G] of bool: of the shapes that tie at the top, the smallest, wherever it is listed.

    darknet takes the first of equals, and its files list the shapes from small to large.
    """
    # As bytes, since torch is slow to sum truth values.
    tied = where_true(is_top.view(torch.uint8).sum(0, dtype=torch.int16) > 1)
    width, height = take(sides.expand(-1, -1, is_top.shape[1]), tied)
    best = torch.where(take(is_top, tied), width * height, torch.inf).argmin(0, keepdim=True)
    return is_top.index_copy(1, tied, (width == width.gather(0, best)) & (height == height.gather(0, best)))


def _repeated_in_their_level(lattice: Lattice) -> list[int]:
    """The numbers of the shapes that their level has already listed."""
    levels = lattice.layouts[0].levels
    listed = [(number, shape.width, shape.height) for number, level in enumerate(levels) for shape in level.shapes]
    return [place for place, each in enumerate(listed) if listed.index(each) < place]


def _covering(lattice: Lattice, shapes: _Shapes) -> Covering:
    """The metric is the IoU of the best shape that the object gets, and 0 without one."""
    return Covering(
        best_iou=lattice.nearest_iou(),
        covered=shapes.is_positive.amax(0),
        metrics={"shape_iou": (shapes.iou * shapes.is_positive).amax(0)},
    )


RULE = DarknetRule
