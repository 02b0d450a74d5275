"""The objects that a rule serves badly, picked and worded as `audit` does it."""

from collections.abc import Sequence

import torch

from anchorviz.core.boxes import as_boxes
from anchorviz.core.device import for_matching
from anchorviz.core.lattice import Lattice
from anchorviz.core.rules import rule_of
from anchorviz.core.rules.reasons import LOST, reason_numbers, reasons_under
from anchorviz.detector.checks import Xyxy
from anchorviz.detector.layout import Layout
from anchorviz.detector.matcher import Matcher
from anchorviz.text import counted


def reasons_for(layout: Layout, boxes: Sequence[Xyxy], device: torch.device) -> list[str]:
    """Each object's trouble, or nothing. `boxes` are in the picture's pixels."""
    if not boxes:
        return []
    rule = rule_of(layout.matcher)
    lattice = Lattice([layout], layout.to_input(as_boxes(boxes).float()).to(for_matching(device)))
    covering, counts = rule.cover_and_count(lattice)
    names = reasons_under(rule)
    return [names[number] for number in reason_numbers(lattice, rule, covering.covered, counts.per_object).tolist()]


def trouble_words(reasons: Sequence[str], matcher: Matcher) -> str:
    """What the objects in trouble are, as a key says it."""
    kinds = []
    if _count_missed(reasons):
        kinds.append(rule_of(matcher).missed_words)
    if LOST in reasons:
        kinds.append(LOST)
    return ", or ".join(kinds)


def trouble_count(reasons: Sequence[str], matcher: Matcher) -> str:
    """
    >>> trouble_count(["", "too small", LOST], Matcher())
    '1 of 3 objects missed, and 1 lost to other objects'
    """
    text = f"{_count_missed(reasons):,} of {counted(len(reasons), 'object')} {rule_of(matcher).missed_words}"
    lost = reasons.count(LOST)
    return f"{text}, and {lost:,} {LOST}" if lost else text


def trouble_tally(reasons: Sequence[str], matcher: Matcher) -> str:
    """
    >>> trouble_tally(["", "too small", "too small"], Matcher())
    '2 of 3 objects missed: too small'
    >>> trouble_tally(["too large", "too small", "too small"], Matcher())
    '3 of 3 objects missed: too large (1 object), too small (2 objects)'
    """
    kinds = [reason for reason in dict.fromkeys(reasons) if reason not in ("", LOST)]
    if len(kinds) > 1:
        kinds = [f"{reason} ({counted(reasons.count(reason), 'object')})" for reason in kinds]
    tally = ", ".join(kinds)
    count = trouble_count(reasons, matcher)
    return f"{count}: {tally}" if _count_missed(reasons) else count


def _count_missed(reasons: Sequence[str]) -> int:
    return sum(reason not in ("", LOST) for reason in reasons)
