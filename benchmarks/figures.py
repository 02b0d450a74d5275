"""Figures: one from a cold start, a large one, a folder and a batch."""

import sys
from functools import partial

import numpy as np

import anchorviz as av
from anchorviz.figures.workers import usable_cores
from anchorviz.files.pictures import measure
from benchmarks import data, peer_scripts
from benchmarks.measure import ANCHORVIZ, Row, race, run

CAT = data.SAMPLES / "cat.jpg"
# For both sides.
PROCESSES = usable_cores()


def script(name, folder, *pictures):
    folder.mkdir(exist_ok=True)
    return partial(run, sys.executable, peer_scripts.__file__, name, folder, PROCESSES, *pictures)


def cold(work):
    ours = partial(run, ANCHORVIZ, "draw", CAT, "-o", work / "cat.png")
    times = race(ours, script("pyplot", work, CAT), script("with_d2l", work, CAT), rounds=9)
    yield Row("Cold `draw`, whole process", "a plain pyplot script", times[0], times[1], 2)
    yield Row("Cold `draw`, whole process", "a d2l script, which mostly imports", times[0], times[2], 3)


def large(work):
    (photo,) = data.photos(work / "photos", 1, 4000, 3000, vary=0)
    ours, theirs = (
        lambda: av.draw(photo, crop=True).save(work / "a.png"),
        partial(peer_scripts.pyplot, photo, work / "b.png"),
    )
    yield Row("Warm render, 12 MP", "`imshow` + `savefig`", *race(ours, theirs, rounds=3), 5)


def formats(work):
    (photo,) = data.photos(work / "photos", 1, 4000, 3000, vary=0)
    for suffix in ".jpg", ".svg", ".pdf":
        ours = partial(lambda path: av.draw(photo, crop=True).save(path), work / f"a{suffix}")
        times = race(ours, partial(peer_scripts.pyplot, photo, work / f"b{suffix}"), rounds=1)
        yield Row(f"Warm render, 12 MP, as {suffix}", "`imshow` + `savefig`", *times, 2)
    as_pdf, as_png = (partial(av.draw(photo, crop=True).to_bytes, suffix) for suffix in (".pdf", ".png"))
    yield Row("Encoding 12 MP as .pdf", "our own .png", *race(as_pdf, as_png), 1 / 3)


def folder(work):
    for job, count, size in (
        ("500 photos around 889×500", 500, (889, 500)),
        ("24 photos of 12 MP", 24, (4000, 3000)),
    ):
        photos = data.photos(work / f"in{count}", count, *size)
        outputs = work / f"ours{count}", work / f"opencv{count}"
        ours = partial(run, ANCHORVIZ, "draw", photos[0].parent, "--crop", "--jobs", PROCESSES, "-o", f"{outputs[0]}/")
        times = race(ours, script("supervision", outputs[1], *photos), rounds=3)
        yield Row(f"{job}, whole process", f"supervision + OpenCV, also on {PROCESSES} processes", *times, 2)
        sizes = (sum(file.stat().st_size for file in output.iterdir()) / 2**20 for output in outputs)
        yield Row("The same, size of the files", "OpenCV's", *sizes, 1 / 1.2, "MB")


def labelled_photos(folder, count):
    """Seven objects each: in one CSV file for us, and as an array beside each photo for the peer."""
    rng = np.random.default_rng(0)
    photos = data.photos(folder, count, 889, 500)
    rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    for photo in photos:
        height, width = measure(photo)
        boxes = data.boxes(rng, [(height, width)] * 7)
        np.save(photo.with_suffix(".npy"), boxes)
        rows += [f"{photo.name},{width},{height},thing,{x1},{y1},{x2},{y2}" for x1, y1, x2, y2 in boxes]
    (folder / "labels.csv").write_text("\n".join(rows))
    return photos


def match_folder(work):
    """Against a script for the same job, and against the least that drawing can cost.

    The second leaves out start-up on both sides, as the time for two photos.
    """
    photos = labelled_photos(work / "labelled", 302)
    options = ["--labels", work / "labelled/labels.csv", "--preset", "torchvision-retinanet", "--jobs", PROCESSES]
    ours, our_start, whole_job, theirs, their_start = race(
        partial(run, ANCHORVIZ, "match", *photos, *options, "-o", f"{work}/matched/"),
        partial(run, ANCHORVIZ, "match", *photos[:2], *options, "-o", f"{work}/matched/"),
        script("torchvision_match", work / "scripted", *photos),
        script("supervision_boxes", work / "boxed", *photos),
        script("supervision_boxes", work / "boxed", *photos[:2]),
        rounds=3,
    )
    peer = f"torchvision's matcher + supervision, also on {PROCESSES} processes"
    yield Row("`match`, 302 photos, whole process", peer, ours, whole_job, 2)
    peer = f"supervision's plain boxes, also on {PROCESSES} processes"
    yield Row("`match`, 300 photos, after start-up", peer, ours - our_start, theirs - their_start, 2)


def batch(work):
    lines = [
        f"draw {CAT} --sizes {0.3 + n / 400:.4f},0.2,0.1 --at {100 + n},{200 + 2 * n} --crop -o {work}/{n}.png"
        for n in range(200)
    ]
    (work / "lines.txt").write_text("\n".join(lines))
    times = race(
        partial(run, ANCHORVIZ, "batch", work / "lines.txt"),
        lambda: [run(ANCHORVIZ, *line.split()) for line in lines[::20]],
        rounds=3,
    )
    yield Row("`batch`, 200 different figures", "one process a figure, from 10", times[0], times[1] * 20, 40)
