"""Many figures: which file each goes to, and drawing them on all cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files.finding import expand
from anchorviz.files.pictures import measure
from anchorviz.files.writing import check_output, make_folder
from anchorviz.spec.anchor_spec import AnchorSpec
from anchorviz.spec.choices import FIGURE_AND_PAGE_SUFFIXES
from anchorviz.spec.layout import Layout
from anchorviz.spec.place import Place
from anchorviz.tasks.draw import Look, draw_place
from anchorviz.tasks.listing import Anchor, Notation, list_anchors

_ENDINGS = ("_anchors", "_compare", "_match", "_detections")


class DrawJob(NamedTuple):
    # A path, or the (height, width) of a blank canvas.
    picture: str | tuple[int, int]
    output: str | None
    spec: AnchorSpec
    spec_flags: dict[str, str]
    place: Place
    look: Look
    # Given when the anchors are to be listed.
    notation: Notation | None
    skip_existing: bool


class Drawn(NamedTuple):
    layout: Layout | None
    anchors: list[Anchor]
    was_there: bool


def run_job(job: DrawJob) -> Drawn:
    was_there = bool(job.skip_existing and job.output and os.path.exists(job.output))
    if was_there and not job.notation:
        return Drawn(None, [], was_there)
    drawing = None
    if job.output and not was_there:
        check_output(job.output, FIGURE_AND_PAGE_SUFFIXES, [job.picture if isinstance(job.picture, str) else None])
        drawing = draw_place(job.picture, job.spec, job.place, job.look, job.spec_flags)
    size = drawing.panels[0].picture.size[::-1] if drawing else job.picture
    layout = job.spec.layout(*(measure(size) if isinstance(size, str) else size))
    anchors = list_anchors(layout, job.place.sites(layout), job.notation) if job.notation else []
    if drawing and job.output:
        drawing.save(job.output)
    return Drawn(layout, anchors, was_there)


def run_jobs(jobs: Sequence[DrawJob]) -> list[Drawn | AnchorvizError]:
    """One bad picture does not stop the others."""
    results: list[Drawn | AnchorvizError] = []
    for job in jobs:
        try:
            results.append(run_job(job))
        except AnchorvizError as error:
            results.append(AnchorvizError(str(error)))
        except MemoryError:
            results.append(AnchorvizError("out of memory; use fewer --jobs or a smaller picture"))
    return results


def gather_pictures(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The pictures that the arguments name, each once, and those left out as figures of the others."""
    found: dict[str, str] = {}
    for argument in arguments:
        if not (paths := expand(argument)):
            raise AnchorvizError(
                f"no pictures in {argument}; for subfolders use a quoted pattern such as 'photos/**/*'"
            )
        for path in paths:
            found.setdefault(os.path.abspath(path), path)
    figures = {Path(path).stem + ending for path in found for ending in _ENDINGS}
    own = [path for path in found.values() if Path(path).stem in figures]
    return [path for path in found.values() if Path(path).stem not in figures], own


def is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or os.path.isdir(output)


def output_for(picture: str | None, output: str | None, suffix: str = ".png", ending: str = "_anchors") -> str:
    """`cat_anchors.png` in the current folder or in `output`, which is made if need be; or `output` itself."""
    if output is not None and not is_folder(output):
        return output
    if output is not None:
        make_folder(output)
    return os.path.join(output or "", f"{Path(picture).stem if picture else 'blank'}{ending}{suffix}")


@dataclass
class Claims:
    """The files that one run reads and writes, so that no job overwrites another's."""

    read: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)

    def reads(self, path: str) -> None:
        self.read.add(_identity(path))

    def writes(self, path: str, owner: str) -> None:
        key = _identity(path)
        if key in self.written:
            raise AnchorvizError(f"{path} is already the output of {self.written[key]}; give this one its own -o")
        if key in self.read:
            raise UsageError(f"{path} is an input, and inputs are never replaced; choose another name")
        self.written[key] = owner


def _identity(path: str) -> str:
    real = os.path.realpath(path)
    return real if sys.platform == "linux" else real.casefold()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_pool(workers: int) -> ProcessPoolExecutor:
    # A forked worker starts with everything imported. Drawing never calls torch, so forking is safe.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    return ProcessPoolExecutor(workers, context, _start_worker)


def _start_worker() -> None:
    # Ctrl-C stops the parent, which lets each worker finish its figure.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Freeing one large block teaches glibc to reuse memory, where it would map fresh pages for every figure.
    bytes(30 << 20)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
