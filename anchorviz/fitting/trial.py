"""Better anchors for a dataset."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchorviz.auditing.coverage import Coverage, cover
from anchorviz.auditing.objects import Objects, in_training, resized, sample_of
from anchorviz.auditing.results import audit, groups, size_groups
from anchorviz.core.device import Device, pick_device
from anchorviz.core.rules import rule_of
from anchorviz.datasets.dataset import Dataset
from anchorviz.datasets.read import as_dataset
from anchorviz.detector import checks
from anchorviz.detector.changes import Change, applied
from anchorviz.detector.cost import Cost, cost, size_counts
from anchorviz.detector.spec import AnchorSpec
from anchorviz.errors import UsageError
from anchorviz.files.reading import AnyPath
from anchorviz.fitting import budget as budgets
from anchorviz.fitting import verdict
from anchorviz.fitting.freedom import Fitter, Found
from anchorviz.fitting.parameters import Tunable
from anchorviz.fitting.results import Fit, Score
from anchorviz.fitting.search_setup import check_variety
from anchorviz.frameworks import Target
from anchorviz.frameworks.exporting import adapted, export
from anchorviz.frameworks.specs import SpecLike, as_spec
from anchorviz.text import percent

_HELD_OUT = 0.25
_FEWEST_SIZES = 10
# With fewer pictures, a quarter of them says too little, so objects are held out one by one.
_FEWEST_PICTURES = 8
# More anchors a cell are tried when their shapes miss this share of the objects, and named when they gain as much.
_WORTH_MORE_ANCHORS = 0.05


class _Split(NamedTuple):
    seen: Dataset
    held_out: Dataset
    # Of each held-out object: the picture that it was drawn with, or itself.
    unit_of: NDArray[np.integer]
    by_picture: bool


def fit(
    dataset: Dataset | AnyPath,
    spec: SpecLike | None = None,
    *,
    num_sizes: int | None = None,
    num_ratios: int | None = None,
    to: Target | None = None,
    jitter: float | tuple[float, float] | None = None,
    budget: float | None = None,
    seed: int = 0,
    device: Device = "auto",
) -> Fit:
    """Search for anchors that cover what the spec's own miss, changing as little as that takes.

    A first fit leaves out a quarter of the pictures, and is scored on them. The result is then fitted on all.

    Args:
        dataset: A `Dataset`, or a path for `read_dataset`.
        spec: Where to start: a spec, a preset's name, a file or a model.
        num_sizes: Sizes a level, or shapes where they are listed. By default as many as now.
        num_ratios: Ratios a level, likewise.
        to: A framework whose rounding and structure the result must have.
        jitter: The lowest and highest scale at which training shows objects; 1 for none. By default the spec's.
        budget: Also change the input size and the levels, up to this multiple of the pixels and of the anchors.
        seed: The same seed gives the same result on the same machine.
        device: Where the scoring runs. The search itself is always on the CPU.

    Returns:
        The `Fit`: the new spec, the held-out scores before and after, and what they mean.
    """
    dataset = as_dataset(dataset).with_sizes()
    start = adapted(as_spec(spec), to) if to else as_spec(spec)
    if jitter is not None:
        start = start.with_jitter(jitter)
    # An absent device is refused before the search.
    pick_device(device)
    fitter = Fitter(start, num_sizes, num_ratios, checks.seed(seed), device)
    has_shapes = _has_shapes_to_fit(fitter, dataset, may_do_without=budget is not None)
    split = _split(dataset, fitter.seed)

    options: list[budgets.Option] = []
    changes: list[Change] = []

    def is_allowed(changed: AnchorSpec) -> bool:
        """A change must not cost the export."""
        return to is None or _can_export(changed, to) or not _can_export(start, to)

    if budget is not None:
        options = _options(fitter, split.seen, budget, has_shapes)
        options = [option for option in options if is_allowed(applied(start, option.changes))]
        changes = list(budgets.best_of(options).changes)
        fitter = fitter._replace(spec=applied(start, changes))

    trial = fitter.simplest(in_training(split.seen, fitter.spec)) if has_shapes else Found(fitter.spec, None)
    scores = _held_out_scores(start, trial.spec, split, device, has_shapes)
    final = trial
    if trial.freedom and not changes and fitter.may_keep and not scores.improved() and not scores.promising():
        final = Found(start, None)
    elif trial.freedom:
        final = fitter.with_freedom(trial.freedom, in_training(dataset, fitter.spec), trial.points)

    final_spec, trial_spec = final.spec, trial.spec
    if budget is not None:
        dropped = budgets.idle_levels(final_spec, in_training(dataset, final_spec), device, is_allowed)
        changes += dropped
        final_spec, trial_spec = applied(final_spec, dropped), applied(trial_spec, dropped)
        scores = _held_out_scores(start, trial_spec, split, device, has_shapes) if dropped else scores

    before = _score(start, split.held_out, scores.before, scores.leading_metric, device)
    after = _score(trial_spec, split.held_out, scores.after, scores.leading_metric, device)
    is_kept = final.freedom is None
    sentences = [verdict.judge(scores, trial_spec, split.held_out, device, is_kept=is_kept, has_changes=bool(changes))]
    if not is_kept or changes:
        sentences.append(verdict.losers(before, after))
    if has_shapes and budget is None and not scores.leading_metric:
        sentences.append(_more_anchors(fitter, split, trial_spec, after))
    if not split.by_picture:
        sentences.append("With so few images, objects were held out in place of whole images, so a gain may flatter.")
    return Fit(
        spec=final_spec,
        before=before,
        after=after,
        held_out=split.held_out,
        start=start,
        trial=trial_spec,
        is_better=scores.improved(),
        verdict=" ".join(filter(None, sentences)),
        freedom=final.freedom,
        changes=changes,
        cost=Cost(1, 1) if final_spec == start else cost(start, final_spec, size_counts(dataset.sizes_hw.tolist())),
        options=options,
    )


def _can_export(spec: AnchorSpec, to: Target) -> bool:
    try:
        export(spec, to)
    except UsageError:
        return False
    return True


def _has_shapes_to_fit(fitter: Fitter, dataset: Dataset, may_do_without: bool) -> bool:
    """Also refuses what cannot be fitted, and a set that is too small."""
    rule = rule_of(fitter.spec.matcher)
    if rule.why_not_fitted:
        if not may_do_without or fitter.num_sizes or fitter.num_ratios:
            raise UsageError(rule.why_not_fitted)
        return False
    check_enough_sizes(dataset, fitter.tunable())
    return True


def check_enough_sizes(dataset: Dataset, tunable: Tunable) -> None:
    free_shapes = len(tunable.values) // 2 if tunable.is_free else 0
    check_variety(dataset, dataset.boxes, max(_FEWEST_SIZES, free_shapes))


def _split(dataset: Dataset, seed: int) -> _Split:
    if len(dataset) < 2:
        raise UsageError(f"{dataset.source} has one box, and a fit needs others to hold out")
    by_picture = len(np.unique(dataset.picture)) >= _FEWEST_PICTURES
    unit_of = dataset.picture if by_picture else np.arange(len(dataset))
    units = np.unique(unit_of)
    is_held = np.isin(unit_of, units[sample_of(len(units), math.ceil(_HELD_OUT * len(units)), seed)])
    return _Split(dataset.take(~is_held), dataset.take(is_held), unit_of[is_held], by_picture)


def _options(fitter: Fitter, seen: Dataset, budget: float, has_shapes: bool) -> list[budgets.Option]:
    def fitted(changed: AnchorSpec, objects: Objects) -> AnchorSpec:
        if not has_shapes:
            return changed
        for_changed = fitter._replace(spec=changed)
        return for_changed.with_freedom(for_changed.tunable().freedoms[-1], objects).spec

    budgets.check_budget(budget)
    return budgets.options(fitter.spec, seen, budget, fitted, fitter.device)


def _held_out_scores(
    start: AnchorSpec, trial: AnchorSpec, split: _Split, device: Device, has_shapes: bool
) -> verdict.Scores:
    """Over the scales of training."""
    before, original = resized(split.held_out, start).as_in_training(start)
    return verdict.Scores(
        before=cover(start, before, device),
        after=cover(trial, in_training(split.held_out, trial), device),
        unit_of=split.unit_of[original],
        leading_metric=rule_of(start.matcher).goal().leading_metric if has_shapes else None,
    )


def _score(spec: AnchorSpec, dataset: Dataset, training: Coverage, leading_metric: str | None, device: Device) -> Score:
    coverage = training if spec.jitter == (1, 1) else cover(spec, resized(dataset, spec), device)
    keys = [leading_metric] if leading_metric else []
    return Score(
        recall=coverage.recall,
        mean_best_iou=coverage.mean_best_iou,
        metrics={key: coverage.mean_metrics[key] for key in keys},
        classes=groups(coverage, dataset.classes, dataset.class_names),
        sizes=size_groups(coverage, dataset),
        training_recall=training.recall,
        training_metrics={key: training.mean_metrics[key] for key in keys},
    )


def _more_anchors(fitter: Fitter, split: _Split, trial: AnchorSpec, after: Score) -> str:
    """What two more sizes or ratios would give, found just as that call would find it."""
    if after.recall > 1 - _WORTH_MORE_ANCHORS or fitter.num_sizes or fitter.num_ratios:
        return ""
    sample = split.held_out.take(sample_of(len(split.held_out), 10_000))
    reasons = audit(sample, trial, device=fitter.device).reasons
    by_ratio = reasons.get("too wide", 0) + reasons.get("too tall", 0)
    by_size = reasons.get("between sizes", 0) + reasons.get("too small", 0) + reasons.get("too large", 0)
    if by_ratio + by_size < _WORTH_MORE_ANCHORS * len(sample):
        return ""
    shapes = trial.shape_lists[0]
    try:
        if shapes.ratios and len(shapes.sizes) > 1 and (by_ratio > by_size or not shapes.takes_any_sizes):
            more = fitter._replace(num_ratios=len(shapes.ratios) + 2)
            argument = f"`num_ratios={more.num_ratios}`"
        else:
            more = fitter._replace(num_sizes=len(shapes.sizes or shapes.shapes()) + 2)
            argument = f"`num_sizes={more.num_sizes}`"
        richer = more.simplest(in_training(split.seen, more.spec)).spec
    except UsageError:
        # Past a limit.
        return ""
    recall = cover(richer, resized(split.held_out, richer), fitter.device).recall
    if recall < after.recall + _WORTH_MORE_ANCHORS:
        return ""
    return f"More anchors a cell would help: {argument} gives {percent(recall)}."
