"""What would cover more, with each claim recomputed."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchorviz.auditing.coverage import cover
from anchorviz.auditing.objects import resized, sample_of
from anchorviz.auditing.remedies import Remedy, remedies
from anchorviz.auditing.results import Audit
from anchorviz.core.device import Device
from anchorviz.core.rules.reasons import LOST
from anchorviz.datasets.dataset import Dataset
from anchorviz.detector.changes import Change
from anchorviz.detector.cost import Cost, cost, size_counts
from anchorviz.detector.presets import ALIASES, preset, preset_names
from anchorviz.detector.spec import AnchorSpec
from anchorviz.errors import AnchorvizError
from anchorviz.text import percent

CAVEAT = "Coverage is not mAP: it says which objects have a fitting anchor, not how well a trained model finds them."
# Recall from this many objects is good to about half a point.
_SAMPLE = 10_000
# Scoring takes about a second for this much work: objects × (shapes + what an object costs anyway), over all changes.
_WORK_A_SECOND, _WORK_AN_OBJECT = 30_000_000, 40
# A change must win back this share of the misses, and this much recall, to be worth a line.
_WORTH_SAYING = 0.05
_LEAST_GAIN = 0.002
# The misses that other shapes mend on the same grid. Objects that are too small mostly need a finer one too.
_MENDED_BY_SHAPES = ("too wide", "too tall", "between sizes", "too large")
_WHAT_FIT_DOES = "a fit searches for the sizes and ratios that suit this data"


class Advice(NamedTuple):
    """A change in words, the recall that it gives, and the spec with that change.

    `flags` make the change on the command line. `cost` has its pixels and anchors, as multiples of the audited spec's.
    """

    text: str
    recall: float
    spec: AnchorSpec
    flags: Sequence[str] = ()
    cost: Cost = Cost(pixels=1, anchors=1)
    changes: Sequence[Change] = ()


class AdviceLine(NamedTuple):
    text: str
    # What to type for it, if anything.
    typed: str
    # Whether that is a command of its own, and not flags to add to one.
    is_command: bool = False


def advice_lines(audit: Audit, advice: Sequence[Advice], fit_command: str | None = None) -> list[AdviceLine]:
    """For people: where other anchors could help, a line points to fitting. It leads if they suit most misses."""
    lines = [AdviceLine(f"{each.text}; {each.cost.describe()}", shlex.join(each.flags)) for each in advice]
    shapes_could_help = audit.reasons.keys() - {"dropped by training", LOST}
    if not fit_command or not shapes_could_help or audit.rule.why_not_fitted:
        return lines
    if why := _why_fit_first(audit):
        return [AdviceLine(f"{_WHAT_FIT_DOES}; try it first, as {why}", fit_command, is_command=True), *lines]
    return [*lines, AdviceLine(_WHAT_FIT_DOES, fit_command, is_command=True)]


def _why_fit_first(audit: Audit) -> str | None:
    mended = {reason: count for reason, count in audit.reasons.items() if reason in _MENDED_BY_SHAPES}
    share = sum(mended.values()) / (audit.objects - audit.covered)
    if share <= 0.5:
        return None
    return f"most misses ({percent(share)}) need another shape: they are {' or '.join(mended)}"


def advise(audit: Audit, *, device: Device = "auto") -> list[Advice]:
    """Changes to the audit's spec that raise recall, best first, each scored by auditing again.

    A set that would take over about a second is sampled, and the text then says so. A change that wins back few of
    the misses is left out.
    """
    return rescored(audit.dataset, audit.coverage.covered, remedies(audit.spec, audit.reasons), device)


def rescored(dataset: Dataset, covered: NDArray[np.bool_], changes: Iterable[Remedy], device: Device) -> list[Advice]:
    """The changes that are worth saying, given which objects are `covered` now."""
    candidates = list(changes)
    if not candidates:
        return []
    chosen = sample_of(len(dataset), len(dataset) if _is_quick(len(dataset), candidates) else _SAMPLE)
    sample = dataset.take(chosen)
    now = covered[chosen].mean()
    basis = f" of a sample of {len(sample):,}" if len(sample) < len(dataset) else ""
    basis += f" (now {percent(now)})"
    sizes = size_counts(dataset.sizes_hw.tolist())
    advice = []
    for remedy in candidates:
        try:
            recall = cover(remedy.spec, resized(sample, remedy.spec), device).recall
        except AnchorvizError:
            # The change would take a picture or a grid past a limit.
            continue
        if recall > now + max(_WORTH_SAYING * (1 - now), _LEAST_GAIN):
            advice.append(
                Advice(
                    text=f"{remedy.words} would cover {percent(recall)}{basis}{_network_remark(remedy)}",
                    recall=recall,
                    spec=remedy.spec,
                    flags=remedy.change.flags,
                    cost=cost(remedy.original, remedy.spec, sizes),
                    changes=(remedy.change,),
                )
            )
    return sorted(advice, key=lambda each: -each.recall)


def _is_quick(objects: int, candidates: Sequence[Remedy]) -> bool:
    """By counting the work, not by the clock, so that the same call always prints the same."""
    shapes = sum(len(each.spec.cell_shapes(level)) for each in candidates for level in each.spec.level_specs)
    return objects * (shapes + _WORK_AN_OBJECT * len(candidates)) <= _WORK_A_SECOND


def _network_remark(remedy: Remedy) -> str:
    if not remedy.change.network:
        return ""
    stock = _stock_detector(remedy.spec)
    as_in = f", as in {stock}" if stock else ""
    return f"; the network itself must change ({remedy.change.network}{as_in})"


def _stock_detector(spec: AnchorSpec) -> str | None:
    """The preset that already has these points under this rule."""
    if not spec.points:
        return None
    for name in preset_names():
        stock = preset(name)
        if name not in ALIASES and stock.levels == spec.levels and stock.matcher.rule == spec.matcher.rule:
            return name
    return None
