"""Which objects of a dataset the anchors miss, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchorviz.auditing.coverage import Coverage, Progress, cover
from anchorviz.auditing.objects import Objects, resized
from anchorviz.core.device import Device
from anchorviz.core.rules import rule_of
from anchorviz.core.rules.reasons import reasons_under
from anchorviz.core.rules.rule import Rule
from anchorviz.datasets.dataset import Dataset
from anchorviz.datasets.read import as_dataset
from anchorviz.detector.spec import AnchorSpec
from anchorviz.files.reading import AnyPath
from anchorviz.frameworks.specs import SpecLike, as_spec

_COVERED, _IN_BETWEEN, _UNMATCHED = range(3)
# COCO's bounds, on √(wh) in the picture's pixels.
SIZE_CLASSES = {"small": "under 32 px", "medium": "32 to 96 px", "large": "96 px and over"}
_SIZE_BOUNDS = (32, 96)
# On √(wh) in the network input's pixels, where it can be set against a stride.
_INPUT_SIZE_BOUNDS = (8, 16, 32, 64, 128, 256)


class Group(NamedTuple):
    objects: int
    covered: int
    recall: float
    mean_best_iou: float
    # The means of the rule's own measures.
    metrics: dict[str, float]

    @property
    def missed(self) -> int:
        return self.objects - self.covered


class Supply(NamedTuple):
    """The positives of the objects from one size up to the next, in the network input's pixels."""

    smallest: int
    below: int | None
    objects: int
    per_object: float
    # How many of the objects have none.
    without: int


class ShapeUse(NamedTuple):
    level: int
    shape: int
    size: float
    ratio: float
    positives: int
    share: float


@dataclass(frozen=True, repr=False)
class Audit:
    """How a spec's anchors serve a dataset's objects.

    The arrays `best_iou`, `positives`, `status` and `reason` follow the order of `dataset.boxes`.
    """

    dataset: Dataset
    spec: AnchorSpec
    # The objects in the network input's pixels.
    inputs: Objects
    coverage: Coverage
    device: Device = "auto"

    def __repr__(self) -> str:
        return f"Audit(objects={self.objects}, recall={self.recall:.4f}, mean_best_iou={self.mean_best_iou:.4f})"

    def _repr_html_(self) -> str:
        from anchorviz.auditing.notebook import audit_html  # which imports this module

        return audit_html(self)

    @property
    def rule(self) -> Rule:
        return rule_of(self.spec.matcher)

    @property
    def objects(self) -> int:
        return len(self.dataset)

    @property
    def covered(self) -> int:
        return int(self.coverage.covered.sum())

    @property
    def recall(self) -> float:
        """The share of objects covered. Under YOLO's rule it is the best possible recall, BPR."""
        return self.coverage.recall

    @cached_property
    def training_recall(self) -> float:
        """Recall over the range of scales that training uses, the spec's `jitter`."""
        scaled, _ = self.inputs.as_in_training(self.spec)
        return self.recall if scaled is self.inputs else cover(self.spec, scaled, self.device).recall

    @property
    def best_iou(self) -> NDArray[np.float32]:
        return self.coverage.best_iou

    @property
    def mean_best_iou(self) -> float:
        return self.coverage.mean_best_iou

    @property
    def metrics(self) -> dict[str, float]:
        """The rule's own measures, as means over the objects."""
        return self.coverage.mean_metrics

    @property
    def fitness(self) -> float | None:
        """YOLOv5's measure of anchors, where the rule has it."""
        return self.metrics.get("fitness")

    @property
    def anchors_above_threshold(self) -> float | None:
        return self.metrics.get("anchors_above_threshold")

    @property
    def positives(self) -> NDArray[np.int32]:
        return self.coverage.positives

    @property
    def status_names(self) -> tuple[str, str, str]:
        return "covered", self.rule.uncovered_status, "unmatched"

    @cached_property
    def status_numbers(self) -> NDArray[np.uint8]:
        numbers = np.full(self.objects, _IN_BETWEEN, np.uint8)
        numbers[self.coverage.covered] = _COVERED
        numbers[self.positives == 0] = _UNMATCHED
        return numbers

    @property
    def status(self) -> NDArray[np.object_]:
        return np.array(self.status_names, object)[self.status_numbers]

    @property
    def reason(self) -> NDArray[np.object_]:
        """Why each object is not covered, or has no positive; empty where all is well."""
        return np.array(reasons_under(self.rule), object)[self.coverage.reason]

    @cached_property
    def statuses(self) -> dict[str, int]:
        counts = np.bincount(self.status_numbers, minlength=len(self.status_names))
        return dict(zip(self.status_names, counts.tolist(), strict=True))

    @cached_property
    def reasons(self) -> dict[str, int]:
        """The objects that are not covered, or have no positive, by reason; most first."""
        names = reasons_under(self.rule)
        counts = np.bincount(self.coverage.reason, minlength=len(names)).tolist()
        found = {name: count for name, count in zip(names, counts, strict=True) if name and count}
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    @cached_property
    def classes(self) -> dict[str, Group]:
        """Most misses first."""
        found = groups(self.coverage, self.dataset.classes, self.dataset.class_names)
        worst_first = sorted(found, key=lambda name: (-found[name].missed, found[name].mean_best_iou))
        return {name: found[name] for name in worst_first}

    @cached_property
    def sizes(self) -> dict[str, Group]:
        return size_groups(self.coverage, self.dataset)

    @cached_property
    def positives_by_size(self) -> list[Supply]:
        """Smallest first, for the sizes that have objects. Where the rule `finds` candidates, it counts those."""
        widths, heights = self.inputs.sides.T
        size_class = np.digitize(widths * heights, np.square(_INPUT_SIZE_BOUNDS))
        objects = np.bincount(size_class)
        positives = np.bincount(size_class, self.positives)
        without = np.bincount(size_class, self.positives == 0)
        return [
            Supply(
                smallest=(0, *_INPUT_SIZE_BOUNDS)[number],
                below=(*_INPUT_SIZE_BOUNDS, None)[number],
                objects=int(objects[number]),
                per_object=float(positives[number] / objects[number]),
                without=int(without[number]),
            )
            for number in np.flatnonzero(objects).tolist()
        ]

    @cached_property
    def shapes(self) -> list[ShapeUse]:
        """Each shape's positives, and their share of all."""
        counts = self.coverage.shape_positives.tolist()
        total = max(1, sum(counts))
        uses: list[ShapeUse] = []
        for level, given in enumerate(self.spec.level_specs):
            for number, shape in enumerate(self.spec.cell_shapes(given)):
                count = counts[len(uses)]
                uses.append(ShapeUse(level, number, shape.size, shape.ratio, count, share=count / total))
        return uses

    @property
    def level_shares(self) -> list[float]:
        return [
            sum(use.share for use in self.shapes if use.level == level) for level in range(len(self.spec.level_specs))
        ]

    def summary(self) -> dict[str, Any]:
        """The totals and tables as plain values, fit for JSON."""
        return {
            "images": len(self.dataset.pictures),
            "objects": self.objects,
            **self.dataset.left_out(),
            "covered": self.covered,
            "recall": self.recall,
            "jitter": list(self.spec.jitter),
            "training_recall": self.training_recall,
            "mean_best_iou": self.mean_best_iou,
            **self.metrics,
            "statuses": self.statuses,
            "reasons": self.reasons,
            "classes": {name: group._asdict() for name, group in self.classes.items()},
            "sizes": {name: group._asdict() for name, group in self.sizes.items()},
            "positives_are": f"{self.rule.finds}s",
            "positives_by_size": [supply._asdict() for supply in self.positives_by_size],
            "levels": [{"level": level, "share": share} for level, share in enumerate(self.level_shares)],
            "shapes": [use._asdict() for use in self.shapes],
        }


def audit(
    dataset: Dataset | AnyPath,
    spec: SpecLike | None = None,
    *,
    device: Device = "auto",
    progress: Progress | None = None,
) -> Audit:
    """Match every object of a dataset with the spec's own resize, grid and rule.

    Args:
        dataset: A `Dataset`, or a path for `read_dataset`. Objects whose picture has no known size are left out.
        spec: A spec, a preset's name or a spec file. The default anchors sit on every pixel, as no model's do.
        device: Where the matching runs. The result is the same on each.
        progress: Called now and then with the number of objects done, and of all.

    Returns:
        The `Audit`, with totals and with arrays of one entry an object.
    """
    dataset = as_dataset(dataset).with_sizes()
    spec = as_spec(spec)
    inputs = resized(dataset, spec)
    return Audit(dataset, spec, inputs, cover(spec, inputs, device, matched=True, progress=progress), device)


def size_groups(coverage: Coverage, dataset: Dataset) -> dict[str, Group]:
    x1, y1, x2, y2 = dataset.boxes.T
    return groups(coverage, np.digitize((x2 - x1) * (y2 - y1), np.square(_SIZE_BOUNDS)), list(SIZE_CLASSES))


def groups(coverage: Coverage, group_of: NDArray[np.integer], names: Sequence[str]) -> dict[str, Group]:
    objects = np.bincount(group_of, minlength=len(names))
    covered = np.bincount(group_of, coverage.covered, len(names))
    summed_iou = np.bincount(group_of, coverage.best_iou, len(names))
    summed = {key: np.bincount(group_of, values, len(names)) for key, values in coverage.metrics.items()}
    return {
        names[number]: Group(
            objects=int(objects[number]),
            covered=int(covered[number]),
            recall=float(covered[number] / objects[number]),
            mean_best_iou=float(summed_iou[number] / objects[number]),
            metrics={key: float(sums[number] / objects[number]) for key, sums in summed.items()},
        )
        for number in np.flatnonzero(objects).tolist()
    }
