"""Figures: one from a cold start, a large one, a folder and a batch."""

import sys
from functools import partial

import anchorviz as av
from benchmarks import data, peer_scripts
from benchmarks.measure import ANCHORVIZ, Row, race, run, seconds

CAT = data.SAMPLES / "cat.jpg"


def script(name, folder, *pictures):
    folder.mkdir(exist_ok=True)
    return partial(run, sys.executable, peer_scripts.__file__, name, folder, *pictures)


def cold(work):
    ours = partial(run, ANCHORVIZ, "draw", CAT, "-o", work / "cat.png")
    times = race(ours, script("with_d2l", work, CAT), script("torch_and_pyplot", work, CAT))
    yield Row("Cold `draw`, whole process", "a d2l script", times[0], times[1], 3)
    yield Row("Cold `draw`, whole process", "a torch + pyplot script", times[0], times[2], 1.5)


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


def folder(work):
    for job, count, size, sample in (
        ("500 photos around 889×500", 500, (889, 500), 100),
        ("24 photos of 12 MP", 24, (4000, 3000), 4),
    ):
        photos = data.photos(work / f"in{count}", count, *size)
        outputs = work / f"ours{count}", work / f"opencv{count}"
        ours = partial(run, ANCHORVIZ, "draw", photos[0].parent, "--crop", "-o", f"{outputs[0]}/")
        times = race(ours, script("supervision", outputs[1], *photos), rounds=3)
        peer_scripts.pyplot(CAT, work / "warm.png")
        loop = sum(seconds(partial(peer_scripts.pyplot, photo, work / "plot.png")) for photo in photos[:sample])
        yield Row(f"{job}, whole process", f"a warm pyplot loop, from {sample}", times[0], loop * count / sample, 8)
        yield Row(f"{job}, whole process", "a supervision + OpenCV script", *times, 2)
        sizes = (sum(file.stat().st_size for file in output.iterdir()) / 2**20 for output in outputs)
        yield Row("The same, size of the files", "OpenCV's", *sizes, 1 / 1.2, "MB")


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
