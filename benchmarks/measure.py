"""Timing and memory, measured the same way for us and for the peer."""

import gc
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ANCHORVIZ = str(Path(sys.executable).with_name("anchorviz"))


class Row(NamedTuple):
    job: str
    peer: str
    ours: float
    theirs: float
    target: float | None
    unit: str = "s"

    def __str__(self):
        ratio = self.theirs / self.ours
        verdict = "" if self.target is None else f"{self.target:.3g}×" + ("" if ratio >= self.target else " **missed**")
        cells = (
            self.job,
            self.peer,
            self._shown(self.ours),
            self._shown(self.theirs),
            f"{ratio:,.{2 if ratio < 10 else 0}f}×",
        )
        return f"| {' | '.join(cells)} | {verdict} |"

    def _shown(self, value):
        if self.unit != "s":
            return f"{value:,.0f} {self.unit}"
        return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms"


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(*calls, rounds=5):
    """Each call's median time. They take turns, after warming up, so that drift hits all alike."""
    # What earlier jobs left in memory must not slow the side that allocates more.
    gc.collect()
    gc.freeze()
    for call in calls:
        call()
    repeats = [max(1, min(200, int(0.05 / seconds(call)))) for call in calls]
    times = [[] for _ in calls]
    for _ in range(rounds):
        for call, count, samples in zip(calls, repeats, times, strict=True):
            samples += [seconds(call) for _ in range(count)]
    return [statistics.median(samples) for samples in times]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, capture_output=True, **options)


def time_and_peak(*command):
    """A process's seconds and peak resident megabytes."""
    # A child inherits its parent's peak, so a small process stands between.
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", script, *map(str, command)]).split()))


def extra_peak(setup, statement):
    """The megabytes by which a statement raises a fresh process's resident memory (Linux)."""
    script = f"""{setup}
def status(key): return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(key))
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
{statement}
print((status("VmHWM") - before) / 1024)"""
    return float(subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": "."}))
