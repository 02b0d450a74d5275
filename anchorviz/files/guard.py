"""The one guard between a run's outputs and its inputs.

Readers tell it what they open, and every write asks it first. A run is one command, or all the lines of a batch.
"""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Protocol

from anchorviz.errors import AnchorvizError, UsageError

AnyPath = str | os.PathLike[str]


class FileSet(Protocol):
    """An input of many files, such as a dataset with its pictures."""

    @property
    def identity(self) -> Hashable:
        """Equal for sets of the same files, so that a batch holds each only once."""

    def owns(self, path: AnyPath) -> bool: ...


Input = AnyPath | FileSet


class Inputs:
    """Files under any of their names: through a link, or in another letter case."""

    def __init__(self, inputs: Iterable[Input] = ()) -> None:
        # Looked up only once an output turns out to exist, which it seldom does.
        self._names: set[AnyPath] = set()
        self._identities: set[tuple[int, int] | None] = set()
        self._file_sets: dict[Hashable, FileSet] = {}
        for each in inputs:
            self.add(each)

    def add(self, source: Input) -> None:
        if isinstance(source, str | os.PathLike):
            self._names.add(source)
        else:
            self._file_sets.setdefault(source.identity, source)

    def owns(self, path: AnyPath) -> bool:
        identity = _identity(path)
        if identity is None:
            return False
        self._identities.update(map(_identity, self._names))
        self._names.clear()
        return identity in self._identities or any(files.owns(path) for files in self._file_sets.values())

    def protect(self, output: AnyPath) -> None:
        if self.owns(output):
            raise UsageError(f"{output} is an input, and inputs are never replaced; choose another name")


def _identity(path: AnyPath) -> tuple[int, int] | None:
    """The same for every name of one file; None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


class Guard:
    """What one run has read and written so far."""

    def __init__(self) -> None:
        self.inputs = Inputs()
        # Who is writing now, as an error would name it: "line 3".
        self.writer = "this command"
        # To resume a run: outputs that exist stay as they are, and are counted.
        self.keeps_existing = False
        self.kept = 0
        self.is_batch = False
        # In a batch: finds what all its lines will read.
        self.find_awaited: Callable[[], Iterable[Input]] = lambda: ()
        self._writers: dict[str, str] = {}

    @cached_property
    def _awaited(self) -> Inputs:
        return Inputs(self.find_awaited())

    def is_awaited(self, output: AnyPath) -> bool:
        """Whether it exists, and a line still to come will read it."""
        return os.path.exists(output) and self._awaited.owns(output)

    def claim(self, output: AnyPath, writer: str | None = None, *, keep_existing: bool = False) -> bool:
        """Refuse an input, or another job's output. Returns whether the file is to be written."""
        real = os.path.realpath(output)
        key = real if sys.platform == "linux" else real.casefold()
        if key in self._writers:
            raise AnchorvizError(
                f"{output} is already the output of {self._writers[key]}; give this one its own `output=`"
            )
        self.inputs.protect(output)
        self._writers[key] = writer or self.writer
        if (keep_existing or self.keeps_existing) and os.path.exists(output):
            self.kept += 1
            return False
        return True


_running: ContextVar[Guard | None] = ContextVar("guard", default=None)


def current() -> Guard:
    """Outside a run, as in a Python program, each write has a guard of its own."""
    return _running.get() or Guard()


def reads(source: Input) -> None:
    """Make it an input of the run, if there is one."""
    if guard := _running.get():
        guard.inputs.add(source)


@contextmanager
def one_run() -> Iterator[Guard]:
    """Everything that is read and written in the block shares this guard."""
    guard = Guard()
    token = _running.set(guard)
    try:
        yield guard
    finally:
        _running.reset(token)


@contextmanager
def claimed(output: str, is_awaited: bool) -> Iterator[None]:
    """For a job to write in, as the run's own guard has given it the output already."""
    with one_run() as alone:
        alone.find_awaited = lambda: [output] if is_awaited else []
        yield
