"""The one reason that is given for each object that a rule serves badly."""

import torch
from torch import Tensor

from anchorviz.core.indexing import where_true
from anchorviz.core.lattice import Lattice
from anchorviz.core.rules.rule import Rule

# The reason of a covered object that gets no positive, under any rule.
LOST = "lost to other objects"


def reasons_under(rule: Rule) -> tuple[str, ...]:
    """A covered object that has a positive has the first, which is empty."""
    return "", *rule.reasons, LOST


def meaning_of(reason: str, rule: Rule) -> str:
    if reason == LOST:
        return "covered, but other objects take all that suits it"
    return rule.reasons[reason].format(m=rule.matcher)


def reason_numbers(lattice: Lattice, rule: Rule, is_covered: Tensor, positives: Tensor) -> Tensor:
    """Tensor[G]: each object's place in `reasons_under`, given how many positives it has."""
    names = reasons_under(rule)
    reason = torch.where(is_covered & (positives == 0), names.index(LOST), 0)
    missed = where_true(~is_covered)
    for name, applies in rule.explain(lattice, missed).items():
        reason[missed[applies]] = names.index(name)
    return reason
