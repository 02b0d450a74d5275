"""Whole commands: against whole scripts, against each other, and beside a program that keeps every core busy."""

import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import anchorviz as av
from anchorviz.figures.workers import usable_cores
from benchmarks import data
from benchmarks.datasets import write_coco
from benchmarks.measure import ANCHORVIZ, Row, race, run, seconds

CAT, LABELS = data.SAMPLES / "cat.jpg", data.SAMPLES / "generated.csv"


def command(line):
    return partial(run, ANCHORVIZ, *line.split())


def typed(work):
    a, b = "100,100,200,200", "110,90,230,210"
    lines = {
        "encode": f"--anchor {a} --box {b}",
        "decode": f"--anchor {a} --offsets 2,0,1,1",
        "iou": f"--box {a} --box {b}",
        "nms": f"--box {a} --box {b} --scores 0.9,0.8",
    }
    draw, *times = race(command(f"draw {CAT} -o {work}/a.png"), *(command(" ".join(line)) for line in lines.items()))
    for name, spent in zip(lines, times, strict=True):
        yield Row(f"`{name}` on typed boxes", "our own `draw`", spent, draw, 1)
    (sweep,) = race(command(f"draw {CAT} --grid 7x7 -o {work}/a.gif"))
    yield Row("A 49-frame animation", "2 s", sweep, 2, 1)


def whole_audit(work):
    path = work / "labels.json"
    write_coco(path, images=5000, count=36_000, polygon_points=24)
    (ours,) = race(command(f"audit {path} --preset torchvision-retinanet"), rounds=3)
    theirs = seconds(partial(run, sys.executable, Path(__file__).with_name("audit_script.py"), path))
    yield Row("Whole `audit` with advice, 5,000 images of 7", "a pycocotools + torchvision script", ours, theirs, 2)


def configs(_work):
    config = Path(find_spec("mmdet").origin).parent / ".mim/configs/retinanet/retinanet_r50_fpn_1x_coco.py"
    script = f"from mmengine import Config; Config.fromfile({str(config)!r})"
    times = race(command(f"presets --spec {config}"), partial(run, sys.executable, "-c", script))
    yield Row("Reading an MMDetection config, whole process", "mmengine loading it", *times, 2)


@contextmanager
def every_core_busy():
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(usable_cores())]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def command_lines(work):
    """Every command, on a usual input and on a large one."""
    (photo,) = data.photos(work / "photos", 1, 4000, 3000, vary=0)
    write_coco(work / "large.json", images=20_000, count=150_000, polygon_points=0)
    rng = np.random.default_rng(0)
    many = " ".join(f"--box={x1},{y1},{x2},{y2}" for x1, y1, x2, y2 in data.boxes(rng, [(3000, 4000)] * 70, 300))
    for name, preset in ("small", "tiny-vgg16"), ("large", "torchvision-retinanet"):
        count = av.preset(preset).layout(*((500, 889) if name == "small" else (3000, 4000))).count
        logits = rng.normal(-4.7, 1, (count, 91)).astype(np.float32)
        np.savez(work / f"{name}.npz", logits=logits, offsets=rng.normal(0, 0.2, (count, 4)).astype(np.float32))
    (work / "lines.txt").write_text("\n".join(f"draw {CAT} --at 9,{n} -o {work}/{n}.png" for n in range(50)))
    pair, retinanet, figure = "--box 9,9,99,99 --box 20,9,130,99", "--preset torchvision-retinanet", f"-o {work}/a.png"
    return {
        "presets": "presets",
        "count": f"count {CAT} {retinanet}",
        "solve": f"solve {CAT} --box 9,9,99,99",
        "export": f"export {retinanet} --to torchvision",
        "boxes, one centre": f"boxes {CAT} --at 9,9",
        "boxes, 60 million to a file": f"boxes {photo} -o {work}/a.npy",
        "draw": f"draw {CAT} {figure}",
        "draw, 12 MP": f"draw {photo} {retinanet} {figure}",
        "draw, a page": f"draw {CAT} {retinanet} -o {work}/a.html",
        "compare": f"compare {CAT} {figure}",
        "iou, a figure": f"iou {CAT} {pair} {figure}",
        "encode, a figure": f"encode {CAT} --anchor 9,9,99,99 --box 20,9,130,99 {figure}",
        "nms, 70 boxes on 12 MP": f"nms {photo} {many} --scores {','.join(['0.5'] * 70)} {figure}",
        "match": f"match {CAT} {pair} --preset yolo11 {figure}",
        "match, 70 objects on 12 MP": f"match {photo} {many} {retinanet} {figure}",
        "decode": f"decode {CAT} --preset tiny-vgg16 --predictions {work}/small.npz --min-score 0.1 {figure}",
        "decode, RetinaNet on 12 MP": f"decode {photo} {retinanet} --predictions {work}/large.npz {figure}",
        "audit": f"audit {LABELS} {retinanet}",
        "audit, 150,000 boxes with a report": f"audit {work}/large.json {retinanet} -o {work}/a.html",
        "fit": f"fit {LABELS} {retinanet}",
        "fit, 150,000 boxes": f"fit {work}/large.json {retinanet}",
        "batch, 50 lines": f"batch {work}/lines.txt",
    }


def busy(work):
    lines = command_lines(work)
    calls = [command(line) for line in lines.values()]
    idle = [min(seconds(call), seconds(call)) for call in calls]
    with every_core_busy():
        loaded = [seconds(call) for call in calls]
    for name, slow, quick in zip(lines, loaded, idle, strict=True):
        yield Row(f"{name}, with every core busy", "the same on an idle machine", slow, quick, 1 / 3)
