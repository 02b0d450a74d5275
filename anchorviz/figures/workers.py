"""The processes that draw figures side by side."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor

from anchorviz import limits
from anchorviz.files.writing import remove_unfinished
from anchorviz.memory import reuse_memory

# Windows cannot wait for more processes at once.
_MOST_ON_WINDOWS = 61


def worker_count(wanted: int | None) -> int:
    """By default, one for each core."""
    count = wanted or usable_cores()
    return min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_pool(workers: int) -> ProcessPoolExecutor:
    # A forked worker starts with everything imported. It never calls torch, so forking is safe.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    return ProcessPoolExecutor(workers, context, _start_worker)


def kill_workers(pool: ProcessPoolExecutor, outputs: Iterable[str]) -> None:
    """Stop at once, even within a large figure, and remove what was half written of these outputs."""
    workers = multiprocessing.active_children()
    pool.shutdown(wait=False, cancel_futures=True)
    for worker in workers:
        worker.kill()
    folders = {os.path.dirname(os.path.realpath(output)) for output in outputs}
    for worker in workers:
        worker.join()
        for folder in folders:
            remove_unfinished(folder, worker.pid or 0)


def _start_worker() -> None:
    limits.owns_process = True
    # Ctrl-C stops the parent, which then stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    reuse_memory()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
