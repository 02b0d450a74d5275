"""batch: many command lines in one process."""

import io
import shlex
import sys
from typing import Annotated

import typer

from anchorviz.cli import options
from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files.reading import read_text, to_text


def batch(
    context: typer.Context,
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="One command line per line, or - for stdin.", show_default=False),
    ],
    jobs: options.Jobs = None,
    skip_existing: options.SkipExisting = False,
) -> None:
    """Run many command lines in one process, drawing on all cores. No shell is involved.

    Example: for s in 0.2 0.4; do echo "draw cat.jpg --sizes $s -o cat_$s.png"; done | anchorviz batch -
    """
    if context.obj:
        raise UsageError("a batch cannot run another batch")
    text = to_text(sys.stdin.buffer.read(), "stdin") if file == "-" else read_text(file)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")
    from anchorviz.cli.app import invoke
    from anchorviz.cli.draw_queue import draw_queue

    with draw_queue(jobs, skip_existing) as queue:
        for number, line in enumerate(lines, 1):
            queue.line = number, len(lines)
            try:
                words = _words(line)
                if words and words[0] == "draw" and "--help" not in words:
                    invoke(words, queue)
                elif words:
                    with queue.alone():
                        invoke(words, queue)
            except AnchorvizError as reason:
                queue.fail(reason)
            except typer.TyperException as wrong_call:
                queue.fail(UsageError(wrong_call.format_message()))
    if queue.failures:
        raise typer.Exit(1)


def _words(line: str) -> list[str]:
    """As a shell would split it: # starts a comment only at the start of a word."""
    if "\0" in line:
        raise UsageError("the line holds a NUL character; is this a text file?")
    stream = io.StringIO(line)
    lexer = shlex.shlex(stream, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    try:
        while not line[stream.tell() :].lstrip().startswith("#") and (word := lexer.get_token()) is not None:
            words.append(word)
    except ValueError as trouble:
        raise UsageError(f"{str(trouble).lower()} in {line!r}") from None
    return words[1:] if words[:1] == ["anchorviz"] else words
