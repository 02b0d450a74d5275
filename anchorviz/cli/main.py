"""The process: start-up, signals, errors and exit codes."""

import codecs
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

_PLAIN = {
    "×": "x",
    "≥": ">=",
    "≤": "<=",
    "−": "-",
    "·": "*",
    "²": "^2",
    "√": "sqrt",
    "σ": "sigmoid",
    "±": "+/-",
    "…": "...",
}


def run(words: Sequence[str]) -> int:
    """One command line; every failure becomes a line on stderr and an exit code."""
    import typer

    from anchorviz.cli.app import invoke
    from anchorviz.cli.printing import error
    from anchorviz.errors import AnchorvizError

    try:
        code = invoke(list(words))
        sys.stdout.flush()
        return code
    except AnchorvizError as failure:
        error(str(failure))
        return failure.exit_code
    except typer.TyperException as wrong_call:
        error(wrong_call.format_message())
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Quietly, as after `| head`, but not as a success: the job was cut short. 141 is SIGPIPE's code.
        return 141
    except (OSError, MemoryError) as failure:
        error(
            str(failure) if isinstance(failure, OSError) else "out of memory; try a smaller picture or a coarser grid"
        )
        return 1


def main() -> None:
    # Importing makes a million objects that live on, and each collection would walk them all again.
    gc.set_threshold(2_000_000, 50, 100)
    # No command multiplies large NumPy matrices, and idle BLAS threads spin on the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Figures use none of the user's matplotlib settings, and a read-only home only costs its font cache.
    os.environ.pop("MPLBACKEND", None)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    logging.getLogger("PIL").setLevel(logging.CRITICAL)
    # Exiting through Python removes a file that is half written.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    codecs.register_error("anchorviz", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="anchorviz")
    if "_ANCHORVIZ_COMPLETE" in os.environ:
        from anchorviz.cli.app import command_line

        command_line().main(prog_name="anchorviz")
    code = run(sys.argv[1:])
    # What is left in a closed pipe's buffer would be reported at exit, and collecting would only delay it.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()
    sys.exit(code)


def _spell_out(trouble: UnicodeError) -> tuple[str, int]:
    """For a terminal without Unicode."""
    if not isinstance(trouble, UnicodeEncodeError):
        raise trouble
    text = trouble.object[trouble.start : trouble.end]
    return "".join(_PLAIN.get(character) or ascii(character)[1:-1] for character in text), trouble.end
