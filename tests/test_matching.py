import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import anchorviz as av
from tests.support import brute_force, labels_of, peer, random_boxes

FORCES = ["none", "best", "greedy", "ties-own", "ties-claim"]


def random_scene(seed):
    """A small layout, and objects that tie, repeat, touch the border, have no area or lie outside."""
    rng = np.random.default_rng(seed)
    height, width = rng.integers(8, 70, 2).tolist()
    unit = str(rng.choice(["area", "height", "sides", "pixels", "cells"]))
    levels = [
        av.LevelSpec(
            **[{}, {"stride": int(rng.integers(2, 20))}, {"grid": tuple(rng.integers(1, 8, 2))}][rng.integers(3)],
            sizes=rng.choice([0.1, 0.25, 0.4, 0.77], rng.integers(1, 3)) * (40 if unit == "pixels" else 1),
            ratios=rng.choice([1, 2, 0.5, 4, 0.3], rng.integers(1, 4)),
        )
        for _ in range(rng.integers(1, 4))
    ]
    options = {"offset": [0, 0.5], "step": ["stride", "spread", "floor"], "order": ["cell", "shape"]}
    spec = av.AnchorSpec(unit=unit, levels=levels, **{key: rng.choice(each).item() for key, each in options.items()})
    truth = random_boxes(rng, rng.integers(1, 25), height, width, smallest=0.5)
    truth[::2] = truth[::2].round()
    truth[1::5] += torch.tensor([width, 0, width, 0]) * float(rng.uniform(-2, 2))
    truth = torch.cat([truth, truth[:2], truth[:1], torch.tensor([[0.0, 0, width, height]])])
    return spec.layout(height, width), truth[rng.permutation(len(truth))]


@pytest.mark.parametrize("force", FORCES)
@settings(max_examples=100)
@given(
    st.integers(0, 2**32),
    st.sampled_from([(0.5, 0.5, 0), (0.5, 0.4, 0), (0.7, 0.3, 0.3), (0.1, 0.02, 0), (1, 1, 0)]),
)
def test_lattice_and_explicit_anchors_equal_brute_force(force, seed, thresholds):
    layout, truth = random_scene(seed)
    matcher = av.Matcher("iou", *thresholds[:2], force, thresholds[2])
    anchors = av.anchors(layout, device="cpu")
    expected, iou = brute_force(anchors, truth, matcher), av.box_iou(anchors, truth)
    for source in (layout, anchors):
        matches = av.match(source, truth, matcher)
        assert torch.equal(labels_of(matches), expected)
        assert torch.equal(matches.iou, iou[matches.anchor, matches.object])
        assert torch.equal(matches.best_iou, iou.amax(0))
        assert torch.equal(matches.anchor_boxes(torch.arange(len(matches))), anchors[matches.anchor])
        assert matches.offsets.isfinite().all()


@pytest.mark.parametrize("name", [name for name in av.preset_names() if "yolo" not in name and name != "d2l"])
def test_presets_equal_brute_force_on_a_crowded_picture(name):
    layout = av.preset(name).layout(333, 500)
    truth = random_boxes(np.random.default_rng(1), 60, layout.height, layout.width)
    expected = brute_force(av.anchors(layout, device="cpu"), truth, layout.matcher)
    assert torch.equal(labels_of(av.match(layout, truth)), expected)


def test_labels_equal_torchvisions_matcher():
    torchvision = peer("torchvision")
    layout = av.preset("torchvision-retinanet").layout(480, 640)
    truth = random_boxes(np.random.default_rng(2), 40, layout.height, layout.width)
    matcher = torchvision.models.detection._utils.Matcher(0.5, 0.4, allow_low_quality_matches=True)
    expected = matcher(torchvision.ops.box_iou(truth, av.anchors(layout, device="cpu")))
    assert torch.equal(labels_of(av.match(layout, truth)), expected)


@pytest.mark.parametrize("name", ["tiny-vgg16", "torchvision-retinanet", "yolov5"])
@pytest.mark.parametrize("truth", [[], [[5, 5, 5, 9]]])
def test_no_objects_or_no_area_means_all_background(name, truth):
    layout = av.preset(name).layout(100, 100)
    matches = av.match(layout, truth)
    assert (len(matches), matches.background, matches.offsets.shape) == (0, layout.count, (0, 4))
    assert len(matches.best.boxes) == 0


@pytest.mark.parametrize(("box", "word"), [([9, 0, 1, 5], "reversed"), ([0, 0, float("nan"), 5], "finite")])
def test_bad_boxes_are_named(box, word):
    with pytest.raises(av.UsageError, match=f"box 1.*{word}"):
        av.match(av.AnchorSpec().layout(10, 10), [[0, 0, 5, 5], box])


def test_targets_cover_every_anchor():
    anchors = torch.tensor([[0, 0, 10, 10], [0, 0, 10, 22], [50, 50, 60, 60]])
    targets = av.match(anchors, [[1, 0, 11, 10]], av.Matcher(negative=0.3)).targets(classes=[6])
    assert targets.labels.tolist() == [7, 0, 0]
    assert targets.offsets.tolist() == [[1, 0, 0, 0], [0] * 4, [0] * 4]
    assert targets.ignored.tolist() == [False, True, False]


def test_of_tied_anchors_the_nearest_is_shown():
    layout = av.AnchorSpec([0.5], [1]).layout(100, 100)
    best = av.match(layout, [[38, 58, 43, 63]]).best
    assert layout.site(int(best.pairs.anchor))[1:3] == (60, 40)
    assert best.ties.tolist() == [45 * 45]


@pytest.mark.parametrize("force", ["ties-own", "greedy"])
def test_a_crowd_of_tiny_objects_equals_brute_force(force):
    layout, matcher = av.preset("torchvision-retinanet").layout(96, 128, resize=False), av.Matcher(force=force)
    corners = torch.tensor(np.random.default_rng(0).uniform(0, [120, 90, 9, 9], (400, 4))).float()
    truth = torch.cat([corners[:, :2], corners[:, :2] + corners[:, 2:]], 1)
    expected = brute_force(av.anchors(layout, device="cpu"), truth, matcher)
    assert torch.equal(labels_of(av.match(layout, truth, matcher)), expected)


@pytest.mark.parametrize("name", ["torchvision-retinanet", "yolov5"])
def test_results_can_go_into_a_loss(name):
    matches = av.match(av.preset(name).layout(64, 64), [[10, 10, 90, 120], [5, 5, 9, 9]])
    results = matches.anchor, matches.object, matches.iou, matches.offsets, matches.best_iou, matches.ignored
    assert not any(result.is_inference() for result in results)
