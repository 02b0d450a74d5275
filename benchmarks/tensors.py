"""Anchors, matching and NMS. With a GPU, both sides run on it."""

import subprocess
import sys
from functools import partial
from itertools import cycle

import numpy as np
import torch
import torchvision
from d2l import torch as d2l
from torchvision.models import detection
from torchvision.models.detection._utils import Matcher
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList

import anchorviz as av
from benchmarks import data, measure
from benchmarks.measure import ANCHORVIZ, Row, extra_peak, time_and_peak

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SIZES, RATIOS = [0.75, 0.5, 0.25], [1, 2, 0.5]
MODELS = {
    "torchvision-retinanet": detection.retinanet_resnet50_fpn,
    "torchvision-fasterrcnn": detection.fasterrcnn_resnet50_fpn,
    "torchvision-ssd300": detection.ssd300_vgg16,
    "torchvision-ssdlite320": detection.ssdlite320_mobilenet_v3_large,
}


def race(*calls, **options):
    wait = torch.cuda.synchronize if DEVICE == "cuda" else lambda: None
    return measure.race(*(lambda call=call: (call(), wait()) for call in calls), **options)


def generator_call(generator, layout):
    images = ImageList(torch.empty(1, 0, layout.height, layout.width), [(layout.height, layout.width)])
    return partial(generator, images, [torch.empty(1, 0, lv.rows, lv.cols, device=DEVICE) for lv in layout.levels])


def fill(count):
    (torch.from_numpy(np.empty((count, 4), np.float32)) if DEVICE == "cpu" else torch.empty(count, 4).cuda()).fill_(1)


def grid(_folder):
    for height, width in (500, 889), (1080, 1920), (2160, 3840):
        layout = av.AnchorSpec().layout(height, width)
        times = race(
            partial(av.anchors, layout, device=DEVICE),
            partial(d2l.multibox_prior, torch.empty(1, 0, height, width, device=DEVICE), SIZES, RATIOS),
            generator_call(AnchorGenerator(((32, 64, 128, 256, 512),), ((1.0,),)), layout),
            partial(fill, layout.count),
            # A virtual machine can take a second to back fresh huge pages, which slows whoever touches them first.
            rounds=11,
        )
        job = f"Whole grid, {height}×{width}×5"
        yield Row(job, "d2l `multibox_prior`", times[0], times[1], 10)
        yield Row(job, "torchvision `AnchorGenerator`", times[0], times[2], 8)
        yield Row(job, "filling the buffer", times[0], times[3], 0.5)
    setup = "import anchorviz as av; av.anchors(av.AnchorSpec().layout(99, 99), device='cpu')"
    peak = extra_peak(setup, f"av.anchors(av.AnchorSpec().layout({height}, {width}), device='cpu')")
    yield Row(f"{job}, peak memory", "the result's size", peak, layout.count * 16 / 2**20, 1 / 1.2, "MB")


def presets(_folder):
    for name, build in MODELS.items():
        model, layout = build(weights=None, weights_backbone=None), av.preset(name).layout(500, 889)
        generator = getattr(model, "rpn", model).anchor_generator
        times = race(partial(av.anchors, layout, device=DEVICE), generator_call(generator, layout))
        yield Row(f"Anchors of {name}", "its own generator", *times, 2)


def scene(layout, count, median, seed=0, spread=1.0):
    sizes = [(layout.height, layout.width)] * count
    return torch.tensor(data.boxes(np.random.default_rng([count, seed]), sizes, median, spread), device=DEVICE).float()


def retinanet_matchers(count):
    """Each call takes the next of 21 scenes. The peer's anchors are made beforehand, in its favour."""
    layout = av.preset("torchvision-retinanet").layout(800, 1344, resize=False)
    anchors, matcher = av.anchors(layout, device=DEVICE), Matcher(0.5, 0.4, True)
    ours, theirs = (cycle([scene(layout, count, 120, seed) for seed in range(21)]) for _ in range(2))
    return lambda: av.match(layout, next(ours)).labels(), lambda: matcher(
        torchvision.ops.box_iou(next(theirs), anchors)
    )


def match(_folder):
    peer = "torchvision `box_iou` + `Matcher`"
    for count, target in (7, 10), (300, 50):
        yield Row(f"Match {count} objects, RetinaNet 800×1344", peer, *race(*retinanet_matchers(count)), target)
    setup = "from benchmarks.tensors import *; retinanet_matchers(1)[{0}](); call = retinanet_matchers(300)[{0}]"
    peaks = [max(1, extra_peak(setup.format(side), "call()")) for side in (0, 1)]
    yield Row("Match 300 objects, peak memory", peer, *peaks, 10, "MB")

    layout = av.preset("d2l").layout(500, 889)
    truth = scene(layout, 10, 200)
    scale = truth.new_tensor([889, 500, 889, 500])
    anchors, labels = (
        av.anchors(layout, device=DEVICE) / scale,
        torch.cat([truth[:, :1] * 0, truth / scale], 1),
    )
    times = race(lambda: av.match(layout, truth).targets(), lambda: d2l.multibox_target(anchors[None], labels[None]))
    yield Row("Targets for 10 objects, 500×889×5", "d2l `multibox_target`", *times, 10)
    yield from specks()
    yield from contests()


def specks():
    """Each small object lies inside about 600,000 anchors that tie."""
    for count in 40, 400:
        corners = np.random.default_rng(count).integers(0, [3950, 2950], (count, 2))
        boxes = [f"--box={x},{y},{x + 50},{y + 50}" for x, y in corners]
        _, peak = time_and_peak(ANCHORVIZ, "match", "--h=3000", "--w=4000", "--json", *boxes)
        job = f"Whole `match` of {count} 50 px objects, 3000×4000×5, peak memory"
        yield Row(job, "the 1 GB budget", peak, 1000, 1, "MB")


def contests():
    """The greedy rule where many objects want the same anchors. Half of linear speed counts as close to it."""
    for name, cells in {"per pixel": {}, "stride 16": {"stride": 16}, "7×7": {"grid": (7, 7)}}.items():
        layout = av.AnchorSpec(levels=[av.LevelSpec(sizes=SIZES, ratios=RATIOS, **cells)]).layout(500, 889)
        small = scene(layout, 3000, 12, spread=0.5)
        for kind, truth in ("small objects", small), ("copies of a box", small[:1].repeat(3000, 1)):
            few, many = race(partial(av.match, layout, truth[:300]), partial(av.match, layout, truth))
            yield Row(f"Greedy match of 3,000 {kind}, {name}", "ten times the time for 300", many, 10 * few, 0.5)


def detections(count):
    """They cluster round objects, ten to each, and four in five have their object's class of 80."""
    rng = np.random.default_rng(count)
    boxes = data.boxes(rng, [(800, 1344)] * (count // 10), 120, 0.6).repeat(10, 0)
    boxes += rng.normal(0, 0.08, boxes.shape).clip(-0.4, 0.4) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    classes = np.where(
        rng.random(count) < 0.8, rng.integers(80, size=count // 10).repeat(10), rng.integers(80, size=count)
    )
    return [torch.tensor(each, device=DEVICE) for each in (np.float32(boxes), np.float32(rng.random(count)), classes)]


def apart(count):
    corner = torch.stack([torch.arange(count) % 300, torch.arange(count) // 300], 1) * 10.0
    return torch.cat([corner, corner + 8], 1).to(DEVICE), torch.rand(count, device=DEVICE)


def nms(_folder):
    for count in 100, 1000, 10_000:
        boxes, scores, _ = detections(count)
        ours, theirs = race(*(partial(call, boxes, scores, 0.5) for call in (av.nms, torchvision.ops.nms)))
        yield Row(f"NMS of {count:,} boxes", "torchvision's compiled `nms`", ours, theirs, 2)
    for count in 3000, 30_000:
        boxes, scores, classes = detections(count)
        ours = partial(av.nms, boxes, scores, 0.5, classes)
        times = race(ours, partial(torchvision.ops.batched_nms, boxes, scores, classes, 0.5))
        yield Row(f"NMS of {count:,} boxes in 80 classes", "torchvision's `batched_nms`", *times, 2)
    many, few = race(partial(av.nms, *apart(100_000)), partial(av.nms, *apart(10_000)))
    yield Row("NMS of 100,000 boxes that do not overlap", "ten times its time for 10,000", many, 10 * few, 1 / 1.5)


def in_this_process():
    """The times that depend on how a process happens to get its memory."""
    layout = av.AnchorSpec().layout(613, 947)
    grids = race(
        partial(av.anchors, layout, device=DEVICE),
        partial(d2l.multibox_prior, torch.empty(1, 0, 613, 947, device=DEVICE), SIZES, RATIOS),
        partial(fill, layout.count),
        # As in `grid`: enough to outlast a virtual machine's slow supply of huge pages.
        rounds=21,
    )
    print(*grids, *race(*retinanet_matchers(7), rounds=11))


def fresh(_folder):
    script = "from benchmarks.tensors import in_this_process; in_this_process()"
    runs = [list(map(float, subprocess.check_output([sys.executable, "-c", script]).split())) for _ in range(5)]
    for job, peer, ours, theirs, target in (
        ("Whole grid, 613×947×5", "d2l `multibox_prior`", 0, 1, 10),
        ("Whole grid, 613×947×5", "filling the buffer", 0, 2, 0.5),
        ("Match 7 objects", "torchvision `box_iou` + `Matcher`", 3, 4, 10),
    ):
        rows = [Row(f"{job}, the worst of 5 processes", peer, run[ours], run[theirs], target) for run in runs]
        yield min(rows, key=lambda row: row.theirs / row.ours)
