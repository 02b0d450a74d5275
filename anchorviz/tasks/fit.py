"""Better anchors for a dataset."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from anchorviz import limits
from anchorviz.core.boxes import shape_iou
from anchorviz.core.coverage import Coverage, Objects, cover
from anchorviz.core.device import Device, pick_device
from anchorviz.core.search import Objective, search
from anchorviz.core.search_space import SearchSpace
from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files.dataset import Dataset
from anchorviz.spec import checks
from anchorviz.spec.anchor_spec import AnchorSpec, LevelSpec
from anchorviz.spec.exports import Target, adapted
from anchorviz.spec.remedies import finer_grids
from anchorviz.spec.shapes import unit_lengths
from anchorviz.spec.text import counted
from anchorviz.spec.tuning import SIZE_BAND, Tunable
from anchorviz.tasks.advice import rescored
from anchorviz.tasks.audit import Group, groups, resized, sample_of

_HELD_OUT = 0.25
_FEWEST_SIZES = 10
_GOOD_RECALL = 0.95
# The search draws its batches from this many objects, so its time does not grow with the set.
_POOL = 50_000
# A smaller gain in mean IoU or fitness is not worth retraining for, however sure it is.
_SMALLEST_GAIN = 0.005
# Below this many pixels, a thin shape's half side would round to nothing.
_SMALLEST_ROUNDED = 4.0


class Score(NamedTuple):
    recall: float
    mean_best_iou: float
    # Under YOLO's rule only.
    fitness: float | None
    classes: dict[str, Group]


@dataclass(frozen=True)
class Fit:
    # Fitted on all images.
    spec: AnchorSpec
    # The starting spec, and one fitted without the held-out objects, both scored on those objects.
    before: Score
    after: Score
    held_out: Dataset
    start: AnchorSpec
    trial: AnchorSpec
    is_better: bool
    verdict: str


class ShapeFit(NamedTuple):
    # (width, height), smallest first.
    shapes: list[tuple[float, float]]
    mean_best_iou: float
    unit: str


def fit(
    dataset: Dataset,
    spec: AnchorSpec | None = None,
    *,
    num_sizes: int | None = None,
    num_ratios: int | None = None,
    to: Target | None = None,
    seed: int = 0,
    device: Device = "auto",
) -> Fit:
    """Search for the anchors that cover the dataset best, keeping the spec's structure, grid and rule.

    `to` names a framework whose rounding and structure the result must have.
    """
    dataset, spec, chosen = dataset.with_sizes(), spec or AnchorSpec(), pick_device(device)
    spec = adapted(spec, to) if to else spec
    tunable, seed = Tunable(spec, num_sizes, num_ratios), checks.whole_number("--seed", seed, 0, 2**63 - 1)
    _check_variety(dataset, dataset.boxes, max(_FEWEST_SIZES, len(tunable.values) // 2 * tunable.is_free))
    objects = resized(dataset, spec)
    is_held, unit_of = _hold_out(dataset, seed)
    space = SearchSpace(tunable, _size_bounds(spec, objects), chosen)
    trial, points = _best_spec(tunable, space, objects.take(~is_held), seed, None)
    final, _ = _best_spec(tunable, space, objects, seed, points)

    held_out, held = dataset.take(is_held), objects.take(is_held)
    before, after = (cover(each, held, chosen) for each in (spec, trial))
    is_better = _is_better(before, after, unit_of[is_held])
    verdict = _grid_limit(trial, held_out, after, chosen, is_better) or (
        "The fitted anchors are better on held-out objects."
        if is_better
        else f"The gain is within noise: the defaults are as good, as far as {len(held_out):,} objects can tell."
    )
    if unit_of is not dataset.picture:
        verdict += " With so few images, objects were held out in place of whole images, so the gain may be flattering."
    return Fit(final, _score(before, held_out), _score(after, held_out), held_out, spec, trial, is_better, verdict)


def fit_shapes(
    dataset: Dataset, count: int, spec: AnchorSpec | None = None, *, seed: int = 0, device: Device = "auto"
) -> ShapeFit:
    """The classic k-means question: `count` free shapes by mean IoU, with no grid, scored on the whole set.

    It needs no picture sizes, unless a `spec` is given, whose resize is then applied first.
    """
    count, chosen = checks.whole_number("--shapes", count, 1, limits.FITTED_SHAPES), pick_device(device)
    is_normalized = dataset.with_boxes().normalized[dataset.picture]
    if spec and spec.resize:
        boxes, unit = resized(dataset.with_sizes(), spec).boxes, "the network input's pixels"
    elif is_normalized.any():
        extents = np.where(dataset.normalized[:, None], 1, dataset.sizes_hw[:, ::-1]).clip(1).astype(np.float32)
        boxes, unit = dataset.boxes / np.tile(extents, 2)[dataset.picture], "shares of the picture's sides"
    else:
        boxes, unit = dataset.boxes, "pixels"
    _check_variety(dataset, boxes, count)
    sides = torch.from_numpy((boxes[:, 2:] - boxes[:, :2]).T.copy()).clamp_min(limits.SMALLEST_SIZE).to(chosen)
    pool = sides[:, sample_of(len(boxes), _POOL)]
    # Squares of distinct sizes, to start from.
    squares = tuple((side, side) for side in float(pool.median()) * 2 ** (np.arange(count) / count))
    tunable = Tunable(AnchorSpec(unit="pixels", levels=(LevelSpec(shapes=squares),)))
    space = SearchSpace(tunable, [(10 * limits.SMALLEST_SIZE, limits.COORDINATE / 10)], chosen)
    best = search(space, Objective("iou", None, pool), checks.whole_number("--seed", seed, 0, 2**63 - 1))[0]
    shapes = list(tunable.spec_for(best.exp().tolist()).level_specs[0].shapes or ())
    found = sides.new_tensor(shapes).T[:, :, None]
    total = math.fsum(shape_iou(found, some[:, None]).amax(0).sum() for some in sides.split(1 << 14, 1))
    return ShapeFit(shapes, total / len(boxes), unit)


def _check_variety(dataset: Dataset, boxes: NDArray[np.float32], fewest: int) -> None:
    sides = (boxes[:, 2:] - boxes[:, :2])[sample_of(len(boxes), 5_000)]
    distinct = np.unique(sides.astype(np.float64).round(2 if sides.max() > 2 else 5), axis=0)
    if len(distinct) < fewest:
        shown = ", ".join(f"{width:g}x{height:g}" for width, height in distinct[:3]) + ", …" * (len(distinct) > 3)
        raise AnchorvizError(
            f"{dataset.source} has {counted(len(boxes), 'box')} of {counted(len(distinct), 'distinct size')} "
            f"({shown}), and this fit needs at least {fewest}; label more, or use those sizes as the anchors"
        )


def _hold_out(dataset: Dataset, seed: int) -> tuple[NDArray[np.bool_], NDArray[np.integer]]:
    """Which objects are held out, and the unit that each was drawn in: its picture or, with very few, itself."""
    unit_of = dataset.picture if np.count_nonzero(np.diff(dataset.picture)) >= 7 else np.arange(len(dataset))
    units = unit_of[np.flatnonzero(np.diff(unit_of, prepend=-1))]
    is_held = np.zeros(units[-1] + 1, bool)
    is_held[units[sample_of(len(units), math.ceil(_HELD_OUT * len(units)), seed)]] = True
    return is_held[unit_of], unit_of


def _size_bounds(spec: AnchorSpec, objects: Objects) -> list[tuple[float, float]]:
    """Per level, in the spec's unit, at the commonest input size."""
    height, width = objects.input_sizes[np.bincount(objects.input_of).argmax()].tolist()
    layout, (lowest, highest) = spec.layout(height, width, resize=False), SIZE_BAND[spec.matcher.rule]
    bounds = []
    for level in layout.levels:
        pixels = math.sqrt(math.prod(unit_lengths(spec.unit, height, width, level.rows, level.cols)))
        step, own = math.sqrt(level.step_x * level.step_y) / pixels, [shape.size for shape in level.shapes]
        largest = 0.95 * limits.RELATIVE_SIZE if layout.relative else 4.0 * objects.input_sizes.max()
        # A single level has no other to take objects from, so it has no band.
        low, high = (lowest * step, min(highest * step, largest)) if len(layout.levels) > 1 else (1 / pixels, largest)
        if spec.round_half_sides:
            low = max(low, _SMALLEST_ROUNDED)
        bounds.append((min(low, *own), max(high, *own)))
    return bounds


def _best_spec(
    tunable: Tunable, space: SearchSpace, objects: Objects, seed: int, earlier: torch.Tensor | None
) -> tuple[AnchorSpec, torch.Tensor]:
    spec, matcher, device = tunable.spec, tunable.spec.matcher, space.own.device
    pool = objects.take(sample_of(len(objects.picture), _POOL, seed))
    lattice = pool.lattice(spec, device)
    own, by_iou = spec.cell_shapes(spec.level_specs[0])[0], matcher.rule == "iou"
    levels = [spec.cell_shapes(level) for level in spec.level_specs]
    starts = np.cumsum([0, *map(len, levels)])
    columns = [
        int(start) for start, shapes in zip(starts, tunable.shapes_for(tunable.values), strict=False) for _ in shapes
    ]
    unit = lattice.anchor_sides[:, :, 0] / lattice.sides.new_tensor([[own.width], [own.height]])
    objective = Objective(
        matcher.rule,
        matcher.positive if by_iou else 1 / matcher.max_ratio,
        lattice.sides[:, :, 0].clamp_min(limits.SMALLEST_SIZE),
        None if spec.unit == "pixels" else unit.expand(2, len(pool.picture)),
        lattice.distance[:, :, columns] if by_iou else None,
        spec.round_half_sides,
        spec.cap_at_one,
    )
    points = search(space, objective, seed, earlier)
    for point in points:
        with suppress(UsageError):
            return tunable.spec_for(point.exp().tolist()), points
    raise AnchorvizError(
        f"found no anchors within the size bands of {spec.name or 'this spec'}; are its levels fine to coarse?"
    )


def _score(coverage: Coverage, dataset: Dataset) -> Score:
    recall, iou = (float(values.mean(dtype=np.float64)) for values in (coverage.covered, coverage.best_iou))
    fitness = None if coverage.fitness is None else float(coverage.fitness.mean(dtype=np.float64))
    return Score(recall, iou, fitness, groups(coverage, dataset.classes, dataset.class_names))


def _is_better(before: Coverage, after: Coverage, unit_of: NDArray[np.integer]) -> bool:
    def gain(old: NDArray[Any], new: NDArray[Any]) -> tuple[float, float]:
        """The mean gain, and twice its standard error, with a picture's objects counted as one draw."""
        change = new.astype(np.float64) - old
        sums = np.bincount(unit_of, change - change.mean())
        units = len(np.unique(unit_of))
        return float(change.mean()), 2 * math.sqrt((sums**2).sum() * units / max(1, units - 1)) / len(change)

    recall, recall_noise = gain(before.covered, after.covered)
    quality, noise = gain(*(each.best_iou if each.fitness is None else each.fitness for each in (before, after)))
    return recall > recall_noise or (recall >= -recall_noise and quality > max(noise, _SMALLEST_GAIN))


def _grid_limit(spec: AnchorSpec, held: Dataset, after: Coverage, device: torch.device, is_better: bool) -> str | None:
    """Says so when a finer grid alone would win back much of what the fitted anchors still miss."""
    recall = after.covered.mean()
    advice = rescored(held, after.covered, finer_grids(spec), device) if recall < _GOOD_RECALL else []
    if not advice or advice[0].recall - recall < max(0.02, (1 - recall) / 4):
        return None
    opening = "Fitting helps, but the" if is_better else "The"
    return f"{opening} stride or input size is the limit: with these anchors, {advice[0].text}."
