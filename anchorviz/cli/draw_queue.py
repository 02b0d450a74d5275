"""Figures drawn side by side and reported in the order they were asked for."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from anchorviz.cli.printing import error, note, progress_bar
from anchorviz.errors import AnchorvizError
from anchorviz.files.writing import before_write
from anchorviz.spec.text import counted
from anchorviz.tasks.draw_jobs import Claims, DrawJob, Drawn, run_jobs, usable_cores, worker_pool

# Jobs travel in parcels, as the hand-over costs as much as a tenth of a small figure.
_PARCEL = 8
_PARCELS_A_WORKER = 3

Report = Callable[[DrawJob, Drawn], None]


class _Entry(NamedTuple):
    # A job, or the reason why there is none.
    job: DrawJob | AnchorvizError
    report: Report | None
    prefix: str
    # How far the run is once this is done.
    progress: tuple[int, int]


class DrawQueue:
    def __init__(self, workers: int | None, skip_existing: bool, update: Callable[[int, int], None]) -> None:
        self.skip_existing, self.failures, self.claims = skip_existing, 0, Claims()
        self.kept = 0
        # In a batch: the current line's number, and how many lines there are.
        self.line: tuple[int, int] | None = None
        self._workers, self._update = workers or usable_cores(), update
        self._pool: ProcessPoolExecutor | None = None
        self._parcel: list[_Entry] = []
        self._running: deque[tuple[list[_Entry], Future[list[Drawn | AnchorvizError]]]] = deque()
        self._unfinished_outputs: set[str] = set()

    @property
    def _prefix(self) -> str:
        return f"line {self.line[0]}: " if self.line else ""

    def add(self, job: DrawJob, report: Report, progress: tuple[int, int]) -> None:
        name = job.picture if isinstance(job.picture, str) else "the blank canvas"
        try:
            if job.output:
                self.claims.writes(job.output, f"line {self.line[0]}" if self.line else name)
                self._unfinished_outputs.add(os.path.abspath(job.output))
        except AnchorvizError as refusal:
            return self.fail(AnchorvizError(f"{name}: {refusal}"))
        done, total = self.line or progress
        self._parcel.append(_Entry(job, report, self._prefix, (done, total)))
        # Parcels shrink towards the end, so that the workers finish together.
        if len(self._parcel) >= min(_PARCEL, (total - done) // (4 * self._workers)):
            self._send()
        return None

    def fail(self, reason: AnchorvizError) -> None:
        self._parcel.append(_Entry(reason, None, self._prefix, self.line or (0, 0)))

    def wait_for(self, pictures: list[str]) -> None:
        """A line may draw on an earlier line's figure, or on a folder that holds one."""
        if any(not os.path.isfile(path) or os.path.abspath(path) in self._unfinished_outputs for path in pictures):
            self.drain()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """For a line that is no `draw`: it waits for those before it, and claims each file as it writes it."""
        self.drain()
        token = before_write.set(partial(self.claims.writes, owner=self._prefix.rstrip(": ")))
        try:
            yield
        finally:
            before_write.reset(token)

    def drain(self) -> None:
        self._send()
        while self._running:
            self._finish_oldest()
        self._unfinished_outputs.clear()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _send(self) -> None:
        entries, self._parcel = self._parcel, []
        jobs = [entry.job for entry in entries if isinstance(entry.job, DrawJob)]
        future: Future[list[Drawn | AnchorvizError]] = Future()
        if self._workers == 1 or not jobs:
            future.set_result(run_jobs(jobs))
        else:
            self._pool = self._pool or worker_pool(self._workers)
            future = self._pool.submit(run_jobs, jobs)
        self._running.append((entries, future))
        while self._running and (self._running[0][1].done() or len(self._running) > _PARCELS_A_WORKER * self._workers):
            self._finish_oldest()

    def _finish_oldest(self) -> None:
        entries, future = self._running.popleft()
        results = iter(future.result())
        for job, report, prefix, progress in entries:
            result = next(results) if isinstance(job, DrawJob) else job
            if isinstance(result, AnchorvizError):
                self.failures += 1
                name = job.picture if isinstance(job, DrawJob) and isinstance(job.picture, str) else ""
                error(f"{prefix}{'' if name in str(result) else f'{name}: '}{result}")
            elif report and isinstance(job, DrawJob):
                self.kept += result.was_there
                report(job, result)
            if progress[1]:
                self._update(*progress)


@contextmanager
def draw_queue(workers: int | None, skip_existing: bool = False) -> Iterator[DrawQueue]:
    with progress_bar("Drawing") as update:
        queue = DrawQueue(workers, skip_existing, update)
        try:
            yield queue
            queue.drain()
            if queue.kept:
                note(f"kept {counted(queue.kept, 'figure')} that already existed")
        except BrokenExecutor:
            raise AnchorvizError(
                "a worker was killed, perhaps for lack of memory; rerun with --skip-existing and fewer --jobs"
            ) from None
        finally:
            queue.close()
