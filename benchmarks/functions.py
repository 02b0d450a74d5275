"""The other Python functions, each on a small and a large input, against what a user would call in their place."""

from functools import partial

import matplotlib
import numpy as np
import torch
import torchvision
from d2l import torch as d2l
from matplotlib.figure import Figure
from torchvision.models import detection
from torchvision.models.detection._utils import BoxCoder
from torchvision.models.detection.retinanet import RetinaNet

import anchorviz as av
from benchmarks import data, peer_scripts
from benchmarks.measure import Row
from benchmarks.tensors import DEVICE, RATIOS, SIZES, race, scene

RETINANET = av.preset("torchvision-retinanet")
CAT = data.SAMPLES / "cat.jpg"


def arithmetic(_work):
    layout = RETINANET.layout(800, 1344, resize=False)
    for first, second in (5, 5), (100, 1000), (20, 200_000), (3000, 3000):
        a, b = scene(layout, first, 120), scene(layout, second, 120, seed=1)
        times = race(partial(av.box_iou, a, b), partial(torchvision.ops.box_iou, a, b))
        yield Row(f"`box_iou`, {first:,}×{second:,}", "torchvision's", *times, 2)
    coder = BoxCoder((1.0, 1.0, 1.0, 1.0))
    for count in 10, 2000, 200_000:
        anchors, boxes = scene(layout, count, 120), scene(layout, count, 120, seed=1)
        offsets = av.encode(anchors, boxes, layout.coder)
        times = race(partial(av.encode, anchors, boxes, layout.coder), partial(coder.encode_single, boxes, anchors))
        yield Row(f"`encode`, {count:,} boxes", "torchvision's `BoxCoder`", *times, 2)
        times = race(partial(av.decode, anchors, offsets, layout.coder), partial(coder.decode_single, offsets, anchors))
        yield Row(f"`decode`, {count:,} boxes", "torchvision's `BoxCoder`", *times, 2)
    for height, width in (7, 7), (38, 38), (561, 728):
        picture = torch.empty(height, width, 3, device=DEVICE)
        ours = partial(av.multibox_prior, picture, SIZES, RATIOS)
        times = race(ours, partial(d2l.multibox_prior, picture.permute(2, 0, 1), SIZES, RATIOS))
        yield Row(f"`multibox_prior`, {height}×{width}", "d2l's", *times, 2)


def detections(_work):
    model = detection.retinanet_resnet50_fpn(weights=None, weights_backbone=None, score_thresh=0.3)
    for height, width in (224, 224), (800, 1344):
        layout = RETINANET.layout(height, width, resize=False)
        generator = torch.Generator().manual_seed(0)
        # About one anchor in 200 passes.
        logits = (torch.randn(1, layout.count, 91, generator=generator) - 4.7).to(DEVICE)
        offsets = 0.2 * torch.randn(1, layout.count, 4, generator=generator).to(DEVICE)
        counts = [level.count for level in layout.levels]
        outputs = {"cls_logits": logits.split(counts, 1), "bbox_regression": offsets.split(counts, 1)}
        anchors = av.anchors(layout, device=DEVICE).split(counts)
        theirs = partial(RetinaNet.postprocess_detections, model, outputs, [anchors], [(height, width)])
        times = race(partial(av.detect, layout, offsets, logits, min_score=0.3), theirs)
        yield Row(f"`detect`, RetinaNet {height}×{width}", "torchvision's `postprocess_detections`", *times, 2)


def on_axes(work):
    picture = matplotlib.image.imread(CAT)

    def painted(show, boxes):
        figure = Figure()
        axes = figure.subplots()
        axes.imshow(picture)
        show(axes, boxes, [f"box {number}" for number in range(len(boxes))])
        figure.savefig(work / "axes.png")

    for count in 5, 200:
        boxes = torch.tensor(data.boxes(np.random.default_rng(count), [(500, 889)] * count))
        times = race(partial(painted, av.show_bboxes, boxes), partial(painted, d2l.show_bboxes, boxes), rounds=3)
        yield Row(f"`show_bboxes`, {count} boxes, saved", "d2l's", *times, None)


def every_figure(work):
    """Few have a peer, so each is set against the least that a pyplot figure of the same photo takes."""
    (large,) = data.photos(work / "photos", 1, 4000, 3000, vary=0)
    for photo, scale, name in (CAT, 1, "889×500"), (large, 4, "12 MP"):
        rng = np.random.default_rng(scale)
        boxes = data.boxes(rng, [(500, 889)] * 7 * scale) * scale
        a, b = np.array([100, 100, 200, 200]) * scale, np.array([110, 90, 230, 210]) * scale
        figures = {
            "draw(preset)": partial(av.draw, photo, RETINANET),
            "draw(heat=True)": partial(av.draw, photo, heat=True),
            "draw(points)": partial(av.draw, photo, "yolov8", everywhere=True),
            "compare": lambda photo=photo: av.compare(photo).drawing,
            "draw_matches": partial(av.draw_matches, photo, boxes, RETINANET),
            "draw_matches(points)": partial(av.draw_matches, photo, boxes, "yolov8"),
            "draw_matches(heat=True)": partial(av.draw_matches, photo, boxes, RETINANET, heat=True),
            "draw_iou": partial(av.draw_iou, photo, [a, b]),
            "draw_encoding": partial(av.draw_encoding, photo, a, b),
            "draw_decoding": partial(av.draw_decoding, photo, a, [2, 0, 1, 1]),
            "draw_nms": partial(av.draw_nms, photo, boxes, rng.random(len(boxes))),
            "draw_heads": partial(av.draw_heads, photo, "tiny-vgg16", classes=20),
        }
        calls = [lambda figure=figure: figure().save(work / "a.png") for figure in figures.values()]
        theirs, *times = race(partial(peer_scripts.pyplot, photo, work / "b.png"), *calls, rounds=3)
        for call, ours in zip(figures, times, strict=True):
            yield Row(f"`{call}`, {name}", "five boxes with pyplot", ours, theirs, 2)


def growth(work):
    """The jobs without a peer: ten times the labels may take ten times as long."""

    def jobs(images):
        dataset = data.dataset(images)
        audit, fit = av.audit(dataset, RETINANET), av.fit(dataset, "yolov5")
        return {
            "advise": partial(av.advise, audit),
            "save_audit(.csv)": partial(av.save_audit, audit, work / "a.csv"),
            "save_audit(.png)": partial(av.save_audit, audit, work / "a.png"),
            "save_audit(.html)": partial(av.save_audit, audit, work / "a.html"),
            "fit_shapes": partial(av.fit_shapes, dataset, 9),
            "save_fit_chart": partial(av.save_fit_chart, fit, work / "a.png"),
        }

    small, large = jobs(2000), jobs(20_000)
    for name in small:
        few, many = race(small[name], large[name], rounds=1)
        yield Row(f"`{name}`, 20,000 images", "ten times its time for 2,000", many, 10 * few, 1)


def specs(work):
    build = partial(detection.retinanet_resnet50_fpn, weights=None, weights_backbone=None)
    yield Row("`from_model`", "building the model", *race(partial(av.from_model, build()), build), None)
    av.save_spec(RETINANET, work / "a.toml")
    calls = {
        "preset(...).layout": lambda: av.preset("torchvision-retinanet").layout(613, 947),
        "solve": partial(av.solve, [300, 0, 589, 500], 500, 889),
        "save_spec": partial(av.save_spec, RETINANET, work / "a.toml"),
        "load_spec": partial(av.load_spec, work / "a.toml"),
        "export": partial(av.export, RETINANET, "torchvision"),
    }
    for name, spent in zip(calls, race(*calls.values()), strict=True):
        yield Row(f"`{name}`", "10 ms, which nobody notices", spent, 0.01, 1)
