"""Figures drawn side by side and reported in the order they were asked for. Nothing here prints."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

from anchorviz.errors import AnchorvizError
from anchorviz.figures.steps import Steps, in_turns
from anchorviz.figures.workers import kill_workers, worker_count, worker_pool

# Jobs travel in parcels, as the hand-over costs as much as a tenth of a small figure.
_JOBS_A_PARCEL = 8
_PARCELS_A_WORKER = 3

OnFailure = Callable[[str], None]
# Takes how many steps are done, and how many there are.
OnProgress = Callable[[int, int], None]


class Job(Protocol):
    """One picture's work. It may run in a forked process, and so must never call torch."""

    @property
    def output(self) -> str | None: ...

    @property
    def picture_path(self) -> str | None: ...

    def steps(self) -> Steps[object]: ...


Picture = TypeVar("Picture")
AnyJob = TypeVar("AnyJob", bound=Job)
# Takes the job, and what its `steps` returned.
OnDone = Callable[[AnyJob, Any], None]


def _run_jobs(jobs: Sequence[Job]) -> list[object]:
    return in_turns([job.steps() for job in jobs])


class Step(NamedTuple):
    """A place in a run, counted from 1: a picture of several, or a line of a batch."""

    number: int
    total: int


class _Task(NamedTuple):
    job: Job
    on_done: OnDone[Any]
    step: Step
    line: Step | None


class _Refusal(NamedTuple):
    """What never became a job. It waits in the queue, so that it is reported in its turn."""

    reason: AnchorvizError
    picture: str | None
    line: Step | None


class _Parcel(NamedTuple):
    entries: list[_Task | _Refusal]
    # One result for each task.
    results: Future[list[object]]


class DrawQueue:
    """Make one with `draw_queue`. Every callback runs in the calling process, in the order of `add` and `fail`."""

    def __init__(self, workers: int | None, on_failure: OnFailure, on_progress: OnProgress) -> None:
        self.failures = 0
        # A batch sets it. Progress then counts lines, and a failure names its line.
        self.line: Step | None = None
        self._workers = worker_count(workers)
        self._on_failure = on_failure
        self._on_progress = on_progress
        self._pool: ProcessPoolExecutor | None = None
        self._unsent: list[_Task | _Refusal] = []
        self._running: deque[_Parcel] = deque()
        self._unfinished_outputs: set[str] = set()

    def add(self, job: AnyJob, on_done: OnDone[AnyJob], step: Step) -> None:
        if job.output:
            self._unfinished_outputs.add(os.path.abspath(job.output))
        step = self.line or step
        self._unsent.append(_Task(job=job, on_done=on_done, step=step, line=self.line))
        # Parcels shrink towards the end, so that the workers finish together.
        steps_left = step.total - step.number
        if len(self._unsent) >= min(_JOBS_A_PARCEL, steps_left // (4 * self._workers)):
            self._send()

    def add_each(
        self, pictures: Sequence[Picture], job_for: Callable[[Picture], AnyJob], on_done: OnDone[AnyJob]
    ) -> None:
        """One job a picture, which errors name by `str`. One that is refused does not stop the others."""
        for number, picture in enumerate(pictures, 1):
            try:
                job = job_for(picture)
            except AnchorvizError as refusal:
                self.fail(refusal, None if picture is None else str(picture))
            else:
                self.add(job, on_done, Step(number=number, total=len(pictures)))

    def fail(self, reason: AnchorvizError, picture: str | None = None) -> None:
        self._unsent.append(_Refusal(reason=reason, picture=picture, line=self.line))

    def wait_for(self, pictures: list[str]) -> None:
        """A line may draw on an earlier line's figure, or on a folder that holds one."""
        if any(not os.path.isfile(path) or os.path.abspath(path) in self._unfinished_outputs for path in pictures):
            self.drain()

    def drain(self) -> None:
        """Finish and report all that has been added."""
        self._send()
        while self._running:
            self._finish_oldest()
        self._unfinished_outputs.clear()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def abort(self) -> None:
        if self._pool:
            kill_workers(self._pool, self._unfinished_outputs)

    def _send(self) -> None:
        entries = self._unsent
        self._unsent = []
        jobs = [entry.job for entry in entries if isinstance(entry, _Task)]
        self._running.append(_Parcel(entries=entries, results=self._start(jobs)))
        most_running = _PARCELS_A_WORKER * self._workers
        while self._running and (self._running[0].results.done() or len(self._running) > most_running):
            self._finish_oldest()

    def _start(self, jobs: list[Job]) -> Future[list[object]]:
        if self._workers == 1 or not jobs:
            finished: Future[list[object]] = Future()
            finished.set_result(_run_jobs(jobs))
            return finished
        if self._pool is None:
            self._pool = worker_pool(self._workers)
        return self._pool.submit(_run_jobs, jobs)

    def _finish_oldest(self) -> None:
        parcel = self._running.popleft()
        results = iter(parcel.results.result())
        for entry in parcel.entries:
            if isinstance(entry, _Refusal):
                self._report_failure(entry.reason, entry.picture, entry.line)
                step = entry.line
            else:
                self._report(entry, next(results))
                step = entry.step
            if step is not None:
                self._on_progress(step.number, step.total)

    def _report(self, task: _Task, result: object) -> None:
        if isinstance(result, AnchorvizError):
            self._report_failure(result, task.job.picture_path, task.line)
        else:
            task.on_done(task.job, result)

    def _report_failure(self, reason: AnchorvizError, picture: str | None, line: Step | None) -> None:
        message = str(reason)
        if picture is not None and picture not in message:
            message = f"{picture}: {message}"
        if line is not None:
            message = f"line {line.number}: {message}"
        self.failures += 1
        self._on_failure(message)


@contextmanager
def draw_queue(workers: int | None, on_failure: OnFailure, on_progress: OnProgress) -> Iterator[DrawQueue]:
    """A queue that is finished when the block ends, or stopped at once when it raises. No `workers` means all cores."""
    queue = DrawQueue(workers, on_failure, on_progress)
    try:
        yield queue
        queue.drain()
        queue.close()
    except BrokenExecutor:
        queue.abort()
        raise AnchorvizError(
            "a worker was killed, perhaps for lack of memory; rerun with `skip_existing=True` and fewer `jobs=`"
        ) from None
    except BaseException:
        queue.abort()
        raise
