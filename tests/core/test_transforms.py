"""The shortcuts through NumPy must not show under torch's transforms and modes."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import anchorviz as av
from tests.support import random_boxes

A, B = (random_boxes(np.random.default_rng(seed), 200, 99, 99, smallest=20) for seed in (0, 1))
SCORES = torch.linspace(0, 1, 200)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "call",
    [
        lambda: av.box_iou(A, B),
        lambda: av.nms(A, SCORES),
        lambda: av.detect(A, B * 0, torch.stack([1 - SCORES, SCORES], 1)).keep,
        lambda: av.match(A, B[:3]).labels(),
    ],
    ids=["box_iou", "nms", "detect", "match"],
)
def test_under_compile(call):
    assert_close(torch.compile(call, backend="eager")(), call())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("function", [av.box_iou, av.encode, av.decode])
def test_derivatives_and_traces(function):
    def total(boxes):
        return function(boxes, B / 100 if function is av.decode else B).sum()

    leaf = A.clone().requires_grad_()
    total(leaf).backward()
    assert_close(torch.func.grad(total)(A), leaf.grad)
    direction = torch.eye(200, 4)
    assert_close(torch.func.jvp(total, (A,), (direction,))[1], (leaf.grad * direction).sum())
    assert_close(torch.jit.trace(total, A, check_trace=False)(A + 5), total(A + 5))


@pytest.mark.parametrize("threshold", [0.3, np.float64(0.3), np.float32(0.3), torch.tensor(0.3)])
def test_the_type_of_the_threshold_changes_nothing(threshold):
    assert av.nms([[0, 0, 10, 10], [0, 0, 10, 3]], [0.9, 0.8], threshold).tolist() == [0, 1]


def test_nms_stays_on_the_boxes_device_whatever_the_default():
    with torch.device("meta"):
        kept = av.nms(A, SCORES)
    assert torch.equal(kept, av.nms(A, SCORES))


def test_classes_that_are_nan_differ():
    assert av.nms(A[[0, 0]], [0.9, 0.8], classes=[np.nan, np.nan]).tolist() == [0, 1]


@pytest.mark.parametrize("count", [2, 100, 3000])
def test_nms_in_torch_equals_nms_in_numpy(count, monkeypatch):
    rng = np.random.default_rng(count)
    given = random_boxes(rng, count, 300, 300, smallest=30), rng.random(count).round(2)
    for classes in None, rng.integers(20, size=count):
        expected = av.nms(*given, 0.4, classes)
        with monkeypatch.context() as patch:
            patch.setattr(torch.compiler, "is_compiling", lambda: True)
            assert torch.equal(av.nms(*given, 0.4, classes), expected)
