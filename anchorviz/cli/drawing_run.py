"""Many figures in one command: their pictures, and a queue with a progress bar, error lines and an exit code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from anchorviz.cli.output import error, note, progress_bar
from anchorviz.errors import UsageError
from anchorviz.figures.job_paths import gather_pictures, is_folder
from anchorviz.text import counted

if TYPE_CHECKING:
    from anchorviz.figures.draw_queue import DrawQueue


@contextmanager
def drawing_run(workers: int | None, batch: "DrawQueue | None" = None) -> Iterator["DrawQueue"]:
    """A failure does not stop the other figures; the command exits with 1 once they are done.

    A line of a batch uses the batch's queue.
    """
    if batch:
        yield batch
        return
    from anchorviz.figures.draw_queue import draw_queue

    with progress_bar("Drawing") as update, draw_queue(workers, on_failure=error, on_progress=update) as queue:
        yield queue
    if queue.failures:
        raise typer.Exit(1)


def find_pictures(arguments: list[str]) -> list[str]:
    pictures, left_out = gather_pictures(arguments)
    if left_out:
        note(f"left out {counted(len(left_out), 'earlier figure')} of these pictures, such as {left_out[0]}")
    return pictures


def check_output_for(output: str | None, kind: str | None, pictures: int) -> None:
    """That -o suits --type, and so many pictures."""
    if output is None or is_folder(output):
        return
    if pictures > 1:
        raise UsageError(f"{pictures:,} pictures cannot all go to {output}; give a folder, such as -o figures/")
    if kind and os.path.splitext(output)[1].lower() != f".{kind}":
        raise UsageError(f"--type {kind} contradicts -o {output}; the extension picks a file's format")
