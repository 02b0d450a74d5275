"""Using the CPU's cores without waiting for them.

torch splits each operation among threads that spin until all are done. Beside a training run one of them is often
off its core, and thousands of small operations then take a hundred times as long. So long jobs give each thread a
whole piece of the work, and run torch on that one thread.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

from anchorviz.memory import reuse_memory

Piece = TypeVar("Piece")
Result = TypeVar("Result")
# More would only queue for Python's own lock.
_MOST_THREADS = 8


def usable_threads() -> int:
    """How many pieces `side_by_side` works on at a time."""
    return min(torch.get_num_threads(), _MOST_THREADS)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def unsplit_operations() -> Iterator[None]:
    """Inside this, torch runs the calling thread's operations on that thread alone.

    OpenMP's limit holds for one thread, where `torch.set_num_threads` would change the whole program's.
    """
    # torch sets a thread's limit at its first call there, which must not come after ours.
    torch.get_num_threads()
    with _openmp().limit(limits=1):
        yield


def side_by_side(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """Each piece's result, in order. Pieces not yet begun are dropped when the caller stops or one fails."""

    def unsplit(piece: Piece) -> Result:
        with unsplit_operations():
            return work(piece)

    reuse_memory()
    threads = min(usable_threads(), len(pieces))
    if threads < 2:
        yield from map(unsplit, pieces)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(unsplit, pieces)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
