import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import anchorviz as av
from anchorviz import limits
from anchorviz.core import forcing, greedy, indexing, labelling, lattice, pairs, pieces, rivals, windows
from anchorviz.core.matching import TIE
from tests.support import brute_force, is_inside, labels_of, peer, random_boxes

FORCES = list(forcing.FORCINGS)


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


def nearest_ties(anchors, truth, ious):
    """For each object that overlaps any anchor: itself, its nearest tied anchor and the number of ties."""
    found = []
    for number, iou in enumerate(ious.T):
        if iou.max() > 0:
            tied = (iou >= iou.max() * (1 - TIE)).nonzero().view(-1)
            apart = anchors[tied] - truth[number]
            distance = (apart[:, :2] + apart[:, 2:]).square().sum(1).round(decimals=2)
            found.append([number, int(tied[distance.argmin()]), len(tied)])
    return found


def assert_equals_brute_force(layout, truth, matcher):
    anchors = av.anchors(layout, device="cpu")
    input_hw = (layout.height, layout.width) if matcher.ignore_border else None
    expected, iou = brute_force(anchors, truth, matcher, input_hw), av.box_iou(anchors, truth)
    if input_hw:
        iou[~is_inside(anchors, *input_hw)] = 0
    nearest = nearest_ties(anchors, truth, iou)
    for matches in av.match(layout, truth, matcher), av.match(anchors, truth, matcher, input_hw=input_hw):
        assert torch.equal(labels_of(matches), expected)
        assert torch.equal(matches.iou, iou[matches.anchor, matches.object])
        assert torch.equal(matches.best_iou, iou.amax(0))
        assert torch.equal(matches.anchor_boxes(torch.arange(len(matches))), anchors[matches.anchor])
        assert matches.offsets.isfinite().all()
        best = matches.best
        assert torch.stack([best.pairs.object, best.pairs.anchor, best.ties], 1).tolist() == nearest


@pytest.mark.parametrize("force", FORCES)
@settings(max_examples=100)
@given(
    st.integers(0, 2**32),
    st.sampled_from([(0.5, 0.5, 0), (0.5, 0.4, 0), (0.7, 0.3, 0.3), (0.1, 0.02, 0), (1, 1, 0)]),
    st.booleans(),
)
def test_lattice_and_explicit_anchors_equal_brute_force(force, seed, thresholds, ignore_border):
    layout, truth = random_scene(seed)
    positive, negative, force_min_iou = thresholds
    matcher = av.Matcher(positive=positive, negative=negative, force=force, force_min_iou=force_min_iou)
    assert_equals_brute_force(layout, truth, matcher.replace(ignore_border=ignore_border))


@pytest.mark.parametrize(
    "name", [name for name in av.preset_names() if av.preset(name).matcher.rule == "iou" and name != "d2l"]
)
def test_presets_equal_brute_force_on_a_crowded_picture(name):
    layout = av.preset(name).layout(333, 500)
    truth = random_boxes(np.random.default_rng(1), 60, layout.height, layout.width)
    expected = brute_force(av.anchors(layout, device="cpu"), truth, layout.matcher, (layout.height, layout.width))
    assert torch.equal(labels_of(av.match(layout, truth)), expected)


def test_labels_equal_torchvisions_matcher():
    torchvision = peer("torchvision")
    layout = av.preset("torchvision-retinanet").layout(480, 640)
    truth = random_boxes(np.random.default_rng(2), 40, layout.height, layout.width)
    matcher = torchvision.models.detection._utils.Matcher(0.5, 0.4, allow_low_quality_matches=True)
    expected = matcher(torchvision.ops.box_iou(truth, av.anchors(layout, device="cpu")))
    assert torch.equal(labels_of(av.match(layout, truth)), expected)


@pytest.mark.parametrize("name", ["tiny-vgg16", "torchvision-retinanet", "yolov5", "mmdet-atss", "darknet-yolov3"])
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


@pytest.mark.parametrize("name", ["torchvision-retinanet", "yolov5", "mmdet-atss", "darknet-yolov3", "py-faster-rcnn"])
def test_results_can_go_into_a_loss(name):
    matches = av.match(av.preset(name).layout(64, 64), [[10, 10, 90, 120], [5, 5, 9, 9]])
    results = matches.anchor, matches.object, matches.iou, matches.offsets, matches.best_iou, matches.ignored
    assert not any(result.is_inference() for result in results)


@pytest.fixture(params=["blocks", "singles"])
def tiny_pieces(request, monkeypatch):
    """Small scenes take the paths of huge ones."""
    monkeypatch.setattr(lattice, "_FEW_SHAPES", 20)
    monkeypatch.setattr(pieces, "_FEW_CELLS", 0)
    monkeypatch.setattr(pieces, "_FEW_CELLS_AN_OBJECT", 3 if request.param == "blocks" else 10**9)
    for module in (pieces, pairs, greedy, forcing):
        monkeypatch.setattr(module, "PAIRS_AT_ONCE", 300)
    monkeypatch.setattr(pairs, "_FEW_PAIRS", 0)
    monkeypatch.setattr(rivals, "_FEW_RIVALS", 10)
    monkeypatch.setattr(rivals, "_RIVALS_AT_ONCE", 200)
    monkeypatch.setattr(greedy, "_FIRST_DEPTH", 2)
    monkeypatch.setattr(greedy, "_RANKINGS_A_FETCH", 3)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("force", FORCES)
def test_work_in_tiny_pieces_equals_brute_force(force):
    for seed in range(12):
        layout, truth = random_scene(seed)
        matcher = av.Matcher("iou", 0.5, 0.4, force, 0.1 if seed % 3 == 0 else 0, ignore_border=seed % 4 == 1)
        assert_equals_brute_force(layout, truth, matcher)


def crowd(seed, count, height, width):
    """Small boxes of a few sizes on whole pixels, so that different boxes tie, and many of them repeated."""
    rng = np.random.default_rng(seed)
    corner = rng.integers(0, [width - 3, height - 3], (count // 3, 2))
    boxes = np.hstack([corner, corner + rng.integers(2, 5, corner.shape)])
    return torch.tensor(boxes[rng.integers(len(boxes), size=count)]).float()


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("cells", [{}, {"stride": 4}, {"grid": (3, 3)}])
def test_greedy_equals_brute_force_when_most_objects_are_turned_down(cells):
    layout = av.AnchorSpec(levels=[av.LevelSpec(sizes=[0.4, 0.25], ratios=[1, 2], **cells)]).layout(21, 30)
    for seed in range(3):
        assert_equals_brute_force(layout, crowd(seed, 150, 21, 30), av.Matcher())


@pytest.mark.usefixtures("tiny_pieces")
def test_equal_boxes_in_different_pictures_do_not_compete():
    spec = av.AnchorSpec(levels=[av.LevelSpec(sizes=[0.4, 0.25], ratios=[1, 2], stride=6)])
    layouts = [spec.layout(21, 30), spec.layout(30, 40)]
    truth, layout_of = crowd(0, 30, 21, 30), torch.tensor([0, 1, 0])
    picture = torch.arange(3).repeat_interleave(len(truth))
    owned, is_positive, _ = labelling.label(
        lattice.Lattice(layouts, truth.repeat(3, 1), picture, layout_of[picture]), spec.matcher, 0.5
    )
    for number in range(3):
        alone = av.match(layouts[layout_of[number]], truth)
        own = owned.where(is_positive & (picture[owned.object] == number))
        assert torch.equal(own.anchor - number * layouts[1].count, alone.anchor)
        assert torch.equal(own.object - number * len(truth), alone.object)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("force", ["greedy", "ties-own"])
def test_torchs_modes_change_nothing(force):
    layout, truth, matcher = av.AnchorSpec().layout(21, 30), crowd(0, 30, 21, 30), av.Matcher(force=force)
    expected = av.match(layout, truth, matcher)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode(), torch.autocast("cpu"):
            matches = av.match(layout, truth, matcher)
            best = matches.best
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(matches.pairs, expected.pairs)
    assert torch.equal(matches.iou, expected.iou)
    assert torch.equal(best.boxes, expected.best.boxes)


@pytest.fixture
def lengths(monkeypatch):
    """The length of every list of lines or pairs that is laid out for a lattice."""
    found = []

    def counted_ranges(starts, counts):
        found.append(int(counts.sum()))
        assert found[-1] < 2_000_000
        return indexing.ranges(starts, counts)

    for module in (lattice, windows):
        monkeypatch.setattr(module, "ranges", counted_ranges)
    return found


def specks(count):
    """50 px objects on a 12 MP picture. Each lies inside about 600,000 of the smallest default anchors."""
    corner = torch.tensor(np.random.default_rng(0).integers(0, [3950, 2950], (count, 2)))
    return av.AnchorSpec().layout(3000, 4000), torch.cat([corner, corner + 50], 1)


@pytest.mark.parametrize("force", ["none", "best", "greedy"])
def test_small_objects_on_a_huge_picture_do_not_list_their_ties(force, lengths):
    matches = av.match(*specks(400), av.Matcher(force=force))
    assert matches.best.ties.max() > 600_000
    assert force != "greedy" or len(matches) == 400
    assert max(lengths) <= pairs.PAIRS_AT_ONCE


@pytest.mark.parametrize("force", ["ties-own", "ties-claim"])
def test_too_many_forced_ties_are_refused_before_they_are_listed(force, lengths, monkeypatch):
    monkeypatch.setattr(limits, "CANDIDATE_PAIRS", 2_000_000)
    with pytest.raises(av.UsageError, match="past the limit of 2,000,000"):
        av.match(*specks(400), av.Matcher(force=force))
    assert sum(lengths) < 2_000_000


@pytest.mark.parametrize("force", ["ties-own", "ties-claim"])
def test_ties_that_objects_share_are_not_held_once_an_object(force, monkeypatch):
    held = []

    def counted_owners(given):
        held.append(len(given.anchor))
        return pairs.owners(given)

    for module in (labelling, forcing, rivals):
        monkeypatch.setattr(module, "owners", counted_owners)
    monkeypatch.setattr(forcing, "PAIRS_AT_ONCE", 2025)
    monkeypatch.setattr(rivals, "_RIVALS_AT_ONCE", 5000)
    layout = av.AnchorSpec([50], [1], unit="pixels").layout(100, 100)
    matches = av.match(layout, [[38, 58, 43, 63]] * 100, av.Matcher(force=force))
    assert len(matches) == 2025
    assert max(held) < 10 * 2025


def test_too_many_real_positives_are_refused_at_once(lengths):
    with pytest.raises(av.UsageError, match="candidate anchors"):
        av.match(av.AnchorSpec().layout(3000, 4000), [[800, 300, 3200, 2700]] * 400)
    assert not lengths


@pytest.mark.parametrize("box", [[100, 100, 110, 110], [100, 100, 200, 220]])
def test_copies_of_one_box_share_their_search(box, lengths):
    layout = av.AnchorSpec().layout(500, 889)
    matches = av.match(layout, [box] * 1000, av.Matcher(positive=1))
    assert len(matches.object.unique()) == 1000
    # One search a copy would lay out thousands of lists, and millions of pairs.
    assert len(lengths) < 50
    assert sum(lengths) < 1_000_000
