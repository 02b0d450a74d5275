import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

import anchorviz as av
from tests.support import random_boxes, torchvision_model


@given(st.integers(0, 2**32), st.sampled_from(["d2l", "torchvision-ssd300", "mmdet-retinanet"]))
def test_decode_inverts_encode(seed, name):
    anchors, boxes = random_boxes(np.random.default_rng(seed), 40, 300, 300, smallest=6).split(20)
    coder = av.preset(name).coder
    assert_close(av.decode(anchors, av.encode(anchors, boxes, coder), coder), boxes, atol=2e-3, rtol=0)


def test_boxes_without_area_give_no_nan():
    empty = [[3, 3, 3, 3]]
    assert av.box_iou(empty, empty).tolist() == [[0]]
    assert av.encode(empty, [[0, 0, 5, 5], *empty]).isfinite().all()
    assert av.nms(empty * 2, [0.5, 0.5]).tolist() == [0, 1]
    assert av.nms([], []).tolist() == []


@pytest.mark.parametrize(
    ("scores", "row", "expected"),
    [
        ("background-first", [0.7, 0.1, 0.2], (1, 0.2)),
        ("background-last", [0.1, 0.2, 0.7], (1, 0.2)),
        ("sigmoid", [0.7, 0.1, 0.2], (0, 0.7)),
        ("sigmoid-from-1", [0.1, 0.3, 0.2], (0, 0.3)),
        ("sigmoid-from-1", [0.7, 0.3, 0.2], (-1, 0.7)),
        ("yolo", [0.5, 0.2, 0.8], (1, 0.4)),
        ("sigmoid-background-first", [0.7, 0.3, 0.2], (0, 0.3)),
        ("background-or-object", [0.7, 0.3], (0, 0.3)),
        ("objectness", [0.6], (0, 0.6)),
    ],
)
def test_each_head_reads_its_own_columns(scores, row, expected):
    layout = av.AnchorSpec([0.5], [1], grid=(1, 1), head=av.Head(scores)).layout(10, 10)
    found = av.detect(layout, torch.zeros(1, 4), probabilities=[row], min_score=0)
    assert (int(found.classes), float(found.scores)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["torchvision-retinanet", "torchvision-ssd300"])
def test_detections_equal_torchvisions_own_at_the_border(name):
    model, layout = torchvision_model(name), av.preset(name).layout(200, 333)
    anchors, generator = av.anchors(layout, device="cpu"), torch.Generator().manual_seed(0)
    offsets, logits = torch.randn(layout.count, 4, generator=generator), torch.full((layout.count, 4), -9.0)
    chosen = torch.arange(layout.count - 300, layout.count, 3)
    if name == "torchvision-ssd300":
        logits[:, 0] = 0
    first_class = int(name == "torchvision-ssd300")
    logits[chosen, first_class + chosen % 2] = 1 + torch.rand(len(chosen), generator=generator)
    model.score_thresh, model.nms_thresh, size = 0.5, 0.5, layout.frame[2:4]
    if name == "torchvision-ssd300":
        outputs, per_picture = {"cls_logits": logits[None], "bbox_regression": offsets[None]}, [anchors]
    else:
        outputs, per_picture = {"cls_logits": [logits[None]], "bbox_regression": [offsets[None]]}, [[anchors]]
    (theirs,) = model.postprocess_detections(outputs, per_picture, [size])
    found = av.detect(layout, offsets, logits)
    assert_close(found.boxes[found.keep], theirs["boxes"], atol=0.01, rtol=0)
    assert torch.equal(found.classes[found.keep] + 1, theirs["labels"])


def test_detections_equal_those_of_torchvisions_fcos():
    model, layout = torchvision_model("torchvision-fcos"), av.preset("torchvision-fcos").layout(200, 333)
    generator = torch.Generator().manual_seed(0)
    offsets = 4 * torch.rand(1, layout.count, 4, generator=generator)
    centreness, logits = torch.randn(1, layout.count, 1, generator=generator), torch.full((1, layout.count, 4), -9.0)
    chosen = torch.arange(layout.count - 300, layout.count, 3)
    logits[0, chosen, 1 + chosen % 2] = 1 + torch.rand(len(chosen), generator=generator)
    model.score_thresh, model.nms_thresh = 0.5, 0.5
    outputs = {"cls_logits": [logits], "bbox_regression": [offsets], "bbox_ctrness": [centreness]}
    (theirs,) = model.postprocess_detections(outputs, [[av.anchors(layout, device="cpu")]], [layout.frame[2:4]])
    found = av.detect(layout, offsets, logits, centreness=centreness)
    assert_close(found.boxes[found.keep], theirs["boxes"], atol=0.01, rtol=0)
    assert_close(found.scores[found.keep], theirs["scores"])
    assert torch.equal(found.classes[found.keep] + 1, theirs["labels"])


@pytest.mark.parametrize(
    ("clip", "boxes"),
    [("before-nms", [[0, 0, 9, 9]]), ("after-nms", [[0, 0, 9, 9]] * 2), ("none", [[-9, -9, 18, 18], [0, 0, 9, 9]])],
)
def test_a_head_says_when_its_boxes_are_clipped(clip, boxes):
    layout = av.AnchorSpec([27, 9], [1], "pixels", grid=(1, 1), head=av.Head("sigmoid", clip=clip)).layout(9, 9)
    found = av.detect(layout, torch.zeros(2, 4), probabilities=[[0.9], [0.8]])
    assert found.boxes[found.keep].tolist() == boxes


def test_yolos_boxes_stay_out_of_the_letterbox():
    layout = av.preset("yolov5").layout(320, 640)
    found = av.detect(layout, torch.zeros(layout.count, 4), probabilities=torch.eye(layout.count, 1).repeat(1, 2))
    assert found.boxes.tolist() == [[0, 160, 9, 160]]


def test_retinanets_column_0_is_listed_and_can_be_named(cli):
    count = av.preset("torchvision-retinanet").layout(64, 64, resize=False).count
    scores = np.zeros((count, 2))
    scores[0, 0], scores[300, 1] = 0.9, 0.8
    np.savez("p.npz", probabilities=scores, offsets=np.zeros((count, 4)))
    line = "decode --h 64 --w 64 --preset torchvision-retinanet --no-resize --predictions p.npz --json"
    plain, named = cli(f"{line} --names cat"), cli(f"{line} --names dog,cat")
    assert [each["name"] for each in plain.json["detections"]] == ["column 0", "cat"] and "--names" in plain.err
    assert [(each["class"], each["name"]) for each in named.json["detections"]] == [(0, "dog"), (1, "cat")]
    assert named.err == ""


@pytest.mark.parametrize(("rows", "columns"), [(0, 3), (3, 0), (5, 7), (700, 900), (2, 600_000)])
def test_box_iou_of_any_size_equals_the_one_that_keeps_gradients(rows, columns):
    rng = np.random.default_rng(rows)
    a, b = random_boxes(rng, rows, 400, 400), random_boxes(rng, columns, 400, 400)
    with_gradients = av.box_iou(a.clone().requires_grad_(), b)
    assert with_gradients.requires_grad
    assert torch.equal(av.box_iou(a, b), with_gradients)
    assert av.box_iou(a, b.double()).dtype == torch.float64
