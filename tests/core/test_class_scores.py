from typing import get_args

import pytest
import torch

import anchorviz as av
from anchorviz.core.head_outputs import ClassScores
from anchorviz.detector.head import Scores

OFFSETS = torch.zeros(200, 4)


def logits_for(head):
    return 3 * torch.randn(200, head.fixed_columns or 7, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("kind", get_args(Scores))
@pytest.mark.parametrize("centreness", [None, torch.linspace(-3, 3, 200)])
def test_the_best_score_is_the_highest_of_all_classes(kind, centreness):
    head = av.Head(scores=kind, centreness=centreness is not None)
    logits = logits_for(head)
    as_share = None if centreness is None else centreness.sigmoid()
    for scores in (
        ClassScores(head, OFFSETS, logits, centreness=centreness),
        ClassScores(head, OFFSETS, probabilities=logits.sigmoid(), centreness=as_share),
    ):
        torch.testing.assert_close(scores.best, scores.of(torch.arange(200)).amax(1))


@pytest.mark.parametrize("kind", get_args(Scores))
@pytest.mark.parametrize("bad", [torch.nan, torch.inf])
def test_a_bad_logit_is_noticed_in_any_column(kind, bad):
    head = av.Head(scores=kind)
    for column in range(logits_for(head).shape[1]):
        logits = logits_for(head)
        logits[99, column] = bad
        with pytest.raises(av.UsageError, match="must be finite"):
            ClassScores(head, OFFSETS, logits)
