"""Matching one picture's objects to anchors."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from anchorviz import notebook
from anchorviz.core.boxes import as_boxes, corner_iou
from anchorviz.core.coding import encode_matched
from anchorviz.core.device import Device, allocate, for_matching, run_on
from anchorviz.core.grid import check_fits_in_memory
from anchorviz.core.labelling import best_iou
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import ExplicitAnchors, Pairs, Source
from anchorviz.core.predictions import Predicted, Predictions, as_classes, checked
from anchorviz.core.rules import rule_of
from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike
from anchorviz.detector.coder import Coder
from anchorviz.detector.layout import Layout
from anchorviz.detector.matcher import RULES, Matcher
from anchorviz.detector.spec import check_anchors
from anchorviz.errors import UsageError

# IoUs this close differ only by float32 rounding.
TIE = 5e-5
# Keeps the temporaries of a long list of positives in the processor's cache.
_ENCODED_AT_ONCE = 1 << 16


class Targets(NamedTuple):
    """What a training loop needs, for all N anchors."""

    # Tensor[N]: 0 for background, else the object's class + 1.
    labels: Tensor
    # Tensor[N, 4]: zeros for anchors that are not positive.
    offsets: Tensor
    # Tensor[N] of bool: anchors to leave out of the loss.
    ignored: Tensor


class BestAnchors(NamedTuple):
    """For each object that overlaps any anchor: of those tied as its best, the one nearest its centre."""

    pairs: Pairs
    # Tensor[n, 4] each: the anchor, and its target for the object.
    boxes: Tensor
    offsets: Tensor
    # Tensor[n]: how many anchors tie.
    ties: Tensor


class Matches:
    """One picture's P positives, in anchor order, for G objects.

    Attributes:
        anchor: Tensor[P], each positive's place in the full list of anchors.
        object: Tensor[P], the object that it is positive for.
        forced: Tensor[P] of bool, whether it is positive only because the object forced it.
        target_scores: Tensor[P], what its class's score is trained towards; None without predictions.
        are_candidates: Whether these are only the candidates of a rule that needs predictions to choose among them.
        ignored: The indices of the anchors that are neither positive nor background.
        count: The number of all anchors.
    """

    def __init__(
        self,
        source: Source,
        count: int,
        layout: Layout | None,
        matcher: Matcher,
        coder: Coder,
        predicted: Predicted | None = None,
    ) -> None:
        self._rule = rule_of(matcher)
        self._source = source = self._rule.considered(source)
        self._layout = layout
        self.count, self.matcher, self.coder = count, matcher, coder
        if predicted is None:
            assignment = self._rule.assign(source)
        else:
            assignment = self._rule.assign_by_predictions(source, predicted)
        self.are_candidates = self._rule.uses_predictions and predicted is None
        self._classes = None if predicted is None else predicted.classes
        self._pairs = assignment.positives
        self.anchor, self.object = self._pairs.anchor, self._pairs.object
        self.forced = assignment.is_forced
        self.ignored = assignment.ignored
        self.target_scores = assignment.target_scores
        self._best_iou = assignment.best_iou

    def __len__(self) -> int:
        return len(self.anchor)

    def __repr__(self) -> str:
        if self.are_candidates:
            return f"Matches(candidates={len(self)}, background={self.background})"
        return f"Matches(positive={len(self)}, ignored={len(self.ignored)}, background={self.background})"

    def _repr_html_(self) -> str:
        objects = len(self.best_iou)
        shown = min(objects, notebook.MOST_ROWS)
        positives = self.object.bincount(minlength=objects)[:shown].tolist()
        forced = self.object[self.forced].bincount(minlength=objects)[:shown].tolist()
        best_ious = [f"{iou:.3f}" for iou in self.best_iou[:shown].tolist()]
        kind = "candidates" if self.are_candidates else "positives"
        totals = f"{len(self):,} {kind}, {len(self.ignored):,} ignored, {self.background:,} background"
        rows = zip(range(shown), positives, forced, best_ious, strict=True)
        html = notebook.table(("object", kind, "of them forced", "best IoU"), rows, totals)
        if shown < objects:
            html += notebook.paragraph(f"The first {shown} of {objects:,} objects.")
        return html + notebook.paragraph(self.matcher.describe())

    @property
    def pairs(self) -> Tensor:
        """Tensor[P, 2] of (anchor, object). Under YOLOv5's rule, and as a candidate, an anchor can serve several."""
        return torch.stack([self.anchor, self.object], 1)

    @cached_property
    def iou(self) -> Tensor:
        """Tensor[P]: each positive's IoU with its object."""
        if self._best_iou is not None:
            return self._pairs.iou
        return corner_iou(self._source.anchor_corners(self._pairs), self._source.corners.index_select(1, self.object))

    @cached_property
    def best_iou(self) -> Tensor:
        """Tensor[G]: each object's highest IoU with any anchor."""
        return best_iou(self._source) if self._best_iou is None else self._best_iou

    @cached_property
    def background(self) -> int:
        """How many anchors are neither positive nor ignored."""
        return self.count - len(self.anchor.unique_consecutive()) - len(self.ignored)

    def anchor_boxes(self, positives: Tensor) -> Tensor:
        """Tensor[n, 4]: the anchors of the positives at these places."""
        return self._source.anchor_corners(self._pairs.take(positives)).T

    @cached_property
    def offsets(self) -> Tensor:
        """Tensor[P, 4]: each positive's regression target."""
        pieces = []
        for start in range(0, max(1, len(self)), _ENCODED_AT_ONCE):
            piece = Pairs._make(field[start : start + _ENCODED_AT_ONCE] for field in self._pairs)
            pieces.append(self._encoded(piece))
        return torch.cat(pieces)

    def _encoded(self, pairs: Pairs) -> Tensor:
        anchors = self._source.anchor_corners(pairs).T
        boxes = self._source.corners.index_select(1, pairs.object).T
        return encode_matched(anchors, boxes, self.coder, self._layout, pairs.anchor)

    def labels(self, classes: "ArrayLike | None" = None) -> Tensor:
        """Tensor[N]: 0 for anchors that are not positive, else the object's class + 1.

        `classes` gives each object's class from 0; by default those given to `match`, or else each object is its own.
        """
        if self.are_candidates:
            raise UsageError("these are only candidates; for labels and targets, give match `predictions=`")
        if self._rule.shares_anchors:
            raise UsageError("under this rule an anchor can serve several objects; use .pairs and .offsets")
        if self._layout:
            check_fits_in_memory(self._layout)
        chosen = self.object
        class_of = self._classes if classes is None else as_classes(classes, len(self._source.picture), chosen.device)
        if class_of is not None:
            chosen = class_of.index_select(0, chosen)
        return allocate((self.count,), chosen.device, "int64", zeros=True).index_copy_(0, self.anchor, chosen + 1)

    def targets(self, classes: "ArrayLike | None" = None) -> Targets:
        """A label and an offset target for every anchor; `classes` as in `labels`."""
        labels = self.labels(classes)
        offsets = allocate((self.count, 4), labels.device, zeros=True).index_copy_(0, self.anchor, self.offsets)
        ignored = allocate((self.count,), labels.device, "bool", zeros=True).index_fill_(0, self.ignored, True)
        return Targets(labels, offsets, ignored)

    @cached_property
    def best(self) -> BestAnchors:
        """Each object's best anchor by IoU, whatever the rule makes of it."""
        source, objects = self._source, len(self.best_iou)
        ties, nearest = torch.zeros_like(source.picture), []
        for groups in source.tie_groups(self.best_iou * (1 - TIE)):
            ties.scatter_add_(0, groups.first.object, groups.size)
            tied = groups.central()
            apart = source.anchor_corners(tied) - source.corners.index_select(1, tied.object)
            distance = (apart[:2] + apart[2:]).square().sum(0).round(decimals=2)
            nearest.append(tied.lowest(distance, objects).lowest_anchor(objects))
        pairs = Pairs.joined(nearest)
        pairs = pairs.take(pairs.object.argsort())
        return BestAnchors(pairs, source.anchor_corners(pairs).T, self._encoded(pairs), ties[pairs.object])


def match(
    anchors: "Layout | ArrayLike",
    truth: ArrayLike,
    matcher: Matcher | None = None,
    coder: Coder | None = None,
    *,
    predictions: Predictions | None = None,
    classes: "ArrayLike | None" = None,
    input_hw: tuple[int, int] | None = None,
    device: Device | None = None,
) -> Matches:
    """Find the positive and the ignored anchors for one picture's objects, in float32 as the frameworks do.

    Under the IoU rule, an anchor that two objects overlap equally goes to the earlier one, unless another forces it.

    Args:
        anchors: A layout, or [N, 4] xyxy for a rule that needs no grid.
        truth: [G, 4] xyxy, in the network input's pixels. G may be 0.
        matcher: By default the layout's own; for explicit anchors, `Matcher()`.
        coder: Likewise, for the positives' `offsets`.
        predictions: A model's, for the task-aligned rule. Without them it finds only its candidates.
        classes: [G], each object's column in the predicted scores. Not needed when there is one column.
        input_hw: The network input's size, for explicit anchors under a matcher that ignores those across its border.
        device: By default that of `truth`. The CPU stands in for MPS.

    Returns:
        The `Matches`, whose tensors are on that device.

    >>> match(torch.tensor([[0, 0, 10, 10], [20, 0, 30, 10]]), [[19, 0, 29, 10]]).pairs
    tensor([[1, 0]])
    """
    check_anchors(anchors)
    checks.of_type("matcher", matcher, Matcher)
    checks.of_type("coder", coder, Coder)
    checks.of_type("predictions", predictions, Predictions)
    matcher = matcher or (anchors.matcher if isinstance(anchors, Layout) else Matcher())
    if predictions is not None and not rule_of(matcher).uses_predictions:
        raise UsageError(f"`predictions=` has no effect, as this spec matches by {RULES[matcher.rule].basis}")
    if classes is not None and predictions is None:
        raise UsageError("`classes=` has no effect without `predictions=`; give the classes to .labels() or .targets()")
    if input_hw is not None:
        if isinstance(anchors, Layout) or not matcher.ignore_border:
            raise UsageError("`input_hw=` is only for explicit anchors, under a matcher with ignore_border")
        if len(checks.positive_numbers("`input_hw=`", input_hw)) != 2:
            raise UsageError("`input_hw=` takes (height, width)")
    objects = as_boxes(truth).detach().float()

    def match_on(chosen: torch.device) -> Matches:
        moved = objects.to(for_matching(chosen))
        source, count = _source(anchors, moved, input_hw)
        predicted = None if predictions is None else checked(predictions, classes, count, moved)
        if isinstance(anchors, Layout):
            return Matches(source, count, anchors, matcher, coder or anchors.coder, predicted)
        return Matches(source, count, None, matcher, coder or Coder(), predicted)

    return match_on(objects.device) if device is None else run_on(device, match_on)


def _source(anchors: "Layout | ArrayLike", truth: Tensor, input_hw: tuple[int, int] | None) -> tuple[Source, int]:
    """Also the number of anchors."""
    if isinstance(anchors, Layout):
        with torch.inference_mode():
            return Lattice([anchors], truth), anchors.count
    boxes = as_boxes(anchors, "anchor", truth.device).detach().float()
    if not len(boxes):
        raise UsageError("there are no anchors to match")
    return ExplicitAnchors(boxes, truth, input_hw), len(boxes)
