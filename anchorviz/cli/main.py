"""The process: start-up, signals, errors and exit codes."""

import atexit
import codecs
import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from anchorviz import limits
from anchorviz.memory import reuse_memory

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
    from anchorviz.cli.app import invoke
    from anchorviz.cli.failures import as_one_line
    from anchorviz.cli.output import error, library_notes, note, own_voice
    from anchorviz.errors import AnchorvizError
    from anchorviz.files import guard
    from anchorviz.text import counted

    try:
        with as_one_line(), library_notes(), own_voice(), guard.one_run() as files:
            code = invoke(list(words))
            if files.kept:
                note(f"kept {counted(files.kept, 'file')} that already existed")
            sys.stdout.flush()
        return code
    except AnchorvizError as failure:
        error(str(failure))
        return failure.exit_code
    except BrokenPipeError:
        # Quietly, as after `| head`, but not as a success: the job was cut short. 141 is SIGPIPE's code.
        return 141


class _Stopped(KeyboardInterrupt):
    """Ctrl-C or `kill`. Raising it removes a file that is half written, and stops the workers."""

    def __init__(self, signal_number: int) -> None:
        self.exit_code = 128 + signal_number


def _stop_on_signals() -> None:
    process = os.getpid()

    def stop(number: int, _frame: object) -> None:
        # A worker that has just been forked still has this handler.
        if os.getpid() == process:
            # A second press would break into the cleaning up.
            for each in (signal.SIGINT, signal.SIGTERM):
                signal.signal(each, signal.SIG_IGN)
            raise _Stopped(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def _set_up_process() -> None:
    limits.owns_process = True
    reuse_memory()
    # Importing makes a million objects that live on, and each collection would walk them all again.
    gc.set_threshold(2_000_000, 50, 100)
    # No command multiplies large NumPy matrices, and idle BLAS threads spin on the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # torch's threads spin while they wait for each other, which on a busy machine keeps them from the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Figures use none of the user's matplotlib settings, and a read-only home only costs its font cache.
    os.environ.pop("MPLBACKEND", None)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    logging.getLogger("PIL").setLevel(logging.CRITICAL)
    # What Pillow says of a damaged EXIF or TIFF tag changes nothing in the figure.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    codecs.register_error("anchorviz", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="anchorviz")


def _skip_teardown(exit_codes: list[int]) -> None:
    """Freeing every module takes 0.15 s once torch is loaded. The exit handlers of what we import run before this."""
    if exit_codes:
        os._exit(exit_codes[0])


def main() -> None:
    exit_codes: list[int] = []
    atexit.register(_skip_teardown, exit_codes)
    _set_up_process()
    if "_ANCHORVIZ_COMPLETE" in os.environ:
        from anchorviz.cli.app import command_line

        command_line().main(prog_name="anchorviz")
    try:
        _stop_on_signals()
        code = run(sys.argv[1:])
    except _Stopped as stopped:
        # Python's own exit would wait for the threads that served the workers.
        os._exit(stopped.exit_code)
    # What is left in a closed pipe's buffer would be reported at exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    exit_codes.append(code)
    sys.exit(code)


def _spell_out(trouble: UnicodeError) -> tuple[str, int]:
    """For a terminal without Unicode."""
    if not isinstance(trouble, UnicodeEncodeError):
        raise trouble
    text = trouble.object[trouble.start : trouble.end]
    return "".join(_PLAIN.get(character) or ascii(character)[1:-1] for character in text), trouble.end
