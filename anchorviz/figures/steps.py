"""Several figures, a step at a time.

Decoding and compressing push Python's own code out of the processor's caches. So it is a tenth quicker to read several
small pictures, then lay them all out, then paint them all, than to finish each before the next.
"""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from contextvars import copy_context
from typing import TypeVar

from anchorviz.errors import AnchorvizError

Result = TypeVar("Result")
# Work that pauses between its steps. At a pause, it tells how many pixels the step has made.
Steps = Generator[int, None, Result]

# Once the unfinished figures hold so many, no further one is begun.
_PIXELS_AT_ONCE = 4_000_000


def all_at_once(steps: Steps[Result]) -> Result:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: Result = end.value
            return result


def in_turns(each_ones_steps: Sequence[Steps[object]]) -> list[object]:
    """Each one's result or error. One bad picture does not stop the others."""
    with ExitStack() as stack:
        works = [stack.enter_context(closing(_Work(steps))) for steps in each_ones_steps]
        begun, pixels = [], 0
        for work in works:
            begun.append(work)
            pixels += work.step()
            if pixels >= _PIXELS_AT_ONCE:
                _finish(begun)
                begun, pixels = [], 0
        _finish(begun)
        return [work.result for work in works]


class _Work:
    def __init__(self, steps: Steps[object]) -> None:
        self._steps = steps
        # Each has a guard of its own, which is a context variable.
        self._context = copy_context()
        self.is_done = False
        self.result: object = None

    def step(self) -> int:
        try:
            return self._context.run(next, self._steps)
        except StopIteration as end:
            self.result = end.value
        except AnchorvizError as error:
            # Its traceback would keep the picture in memory.
            self.result = error.with_traceback(None)
        except MemoryError:
            self.result = AnchorvizError("out of memory; use fewer `jobs=` or a smaller picture")
        self.is_done = True
        return 0

    def close(self) -> None:
        self._context.run(self._steps.close)


def _finish(works: Sequence[_Work]) -> None:
    while works := [work for work in works if not work.is_done]:
        for work in works:
            # A small picture can become a large figure, which must not wait beside others like it.
            if work.step() >= _PIXELS_AT_ONCE:
                _finish([work])
