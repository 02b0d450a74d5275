"""How well a spec's anchors cover many pictures' objects, a batch of pictures at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from anchorviz.auditing.objects import Objects
from anchorviz.core.device import Device, for_matching, run_on
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import TooManyPairs
from anchorviz.core.rules import rule_of
from anchorviz.core.rules.reasons import reason_numbers
from anchorviz.core.rules.rule import Rule
from anchorviz.core.threads import side_by_side, usable_threads
from anchorviz.detector.spec import AnchorSpec

# A batch is sized to these: enough to hide the cost of a torch call, few enough to stay near the cache.
_PAIRS_A_BATCH = 400_000
_OBJECT_SHAPES_A_BATCH = 400_000
_FIRST_BATCH, _FASTEST_GROWTH = 32, 16
# The objects that one thread takes at a time.
_SHORTEST_PART, _LONGEST_PART = 2_000, 20_000

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Coverage:
    """Arrays with one entry an object."""

    best_iou: NDArray[np.float32]
    covered: NDArray[np.bool_]
    # The rule's own measures, by their keys.
    metrics: dict[str, NDArray[Any]]
    # Empty unless the objects were matched: how many positives each has, and its place in `reasons_under`.
    positives: NDArray[np.int32]
    reason: NDArray[np.uint8]
    # Likewise, but with one entry for each shape of each level.
    shape_positives: NDArray[np.int64]

    @property
    def recall(self) -> float:
        return float(self.covered.mean())

    @property
    def mean_best_iou(self) -> float:
        return float(self.best_iou.mean(dtype=np.float64))

    @property
    def mean_metrics(self) -> dict[str, float]:
        return {key: float(values.mean(dtype=np.float64)) for key, values in self.metrics.items()}

    @staticmethod
    def joined(batches: Sequence["Coverage"]) -> "Coverage":
        return Coverage(
            best_iou=np.concatenate([batch.best_iou for batch in batches]),
            covered=np.concatenate([batch.covered for batch in batches]),
            metrics={key: np.concatenate([batch.metrics[key] for batch in batches]) for key in batches[0].metrics},
            positives=np.concatenate([batch.positives for batch in batches]),
            reason=np.concatenate([batch.reason for batch in batches]),
            shape_positives=np.sum([batch.shape_positives for batch in batches], axis=0),
        )


def cover(
    spec: AnchorSpec, objects: Objects, device: Device, *, matched: bool = False, progress: Progress | None = None
) -> Coverage:
    """Each object's best IoU and whether it is covered; `matched` also runs the matcher and explains the misses."""

    def cover_on(chosen: torch.device) -> Coverage:
        chosen = for_matching(chosen)

        def cover_part(part: Objects) -> Coverage:
            return Coverage.joined(list(_batches(spec, part, chosen, matched)))

        if chosen.type == "cpu":
            results = side_by_side(cover_part, _parts(objects, usable_threads()))
        else:
            results = map(cover_part, _parts(objects, 1))
        finished = []
        for result in results:
            finished.append(result)
            if progress:
                progress(sum(len(each.covered) for each in finished), len(objects))
        return Coverage.joined(finished)

    return run_on(device, cover_on)


def _parts(objects: Objects, threads: int) -> list[Objects]:
    """Runs of whole pictures: at least one a thread, unless that would make them very short."""
    total = len(objects)
    wanted = max(min(threads, total // _SHORTEST_PART), math.ceil(total / _LONGEST_PART), 1)
    first_pictures = objects.picture[np.arange(wanted) * total // wanted]
    starts = np.unique(np.searchsorted(objects.picture, first_pictures)).tolist()
    return [objects.take(slice(start, end)) for start, end in pairwise([*starts, total])]


def _batches(spec: AnchorSpec, objects: Objects, device: torch.device, matched: bool) -> Iterator[Coverage]:
    """Whole pictures at a time. The number of pairs is only known afterwards, so each batch sizes the next."""
    rule, total = rule_of(spec.matcher), len(objects)
    picture_ends = np.append(np.flatnonzero(np.diff(objects.picture)) + 1, total)
    start, wanted = 0, _FIRST_BATCH
    while start < total:
        end = int(picture_ends[np.searchsorted(picture_ends, min(start + wanted, total))])
        lattice = objects.take(slice(start, end)).lattice(spec, device)
        try:
            coverage = _cover_batch(lattice, rule, matched)
        except TooManyPairs:
            if objects.picture[start] == objects.picture[end - 1]:
                raise
            wanted = max(1, wanted // 4)
            continue
        yield coverage
        done = end - start
        wanted = _OBJECT_SHAPES_A_BATCH // lattice.shape_count
        # Some rules list no pairs at all.
        if lattice.pairs_examined:
            wanted = min(wanted, _FASTEST_GROWTH * done, done * _PAIRS_A_BATCH // lattice.pairs_examined)
        wanted = max(1, wanted)
        start = end


def _cover_batch(lattice: Lattice, rule: Rule, matched: bool) -> Coverage:
    if matched:
        covering, (per_object, per_shape) = rule.cover_and_count(lattice)
        reason = reason_numbers(lattice, rule, covering.covered, per_object)
    else:
        covering = rule.cover(lattice)
        per_object = per_shape = reason = lattice.picture[:0]
    return Coverage(
        best_iou=covering.best_iou.cpu().numpy(),
        covered=covering.covered.cpu().numpy(),
        metrics={key: values.cpu().numpy() for key, values in covering.metrics.items()},
        positives=per_object.int().cpu().numpy(),
        reason=reason.byte().cpu().numpy(),
        shape_positives=per_shape.cpu().numpy(),
    )
