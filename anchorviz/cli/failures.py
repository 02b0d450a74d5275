"""What can end a command, or one line of a batch, as an error of one line."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from anchorviz.errors import AnchorvizError, UsageError

_OUT_OF_MEMORY = "out of memory; try a smaller picture or a coarser grid"
# On the CPU, torch has no class for it: these are the words of its allocator, and of C++'s.
_NO_MEMORY_IN_TORCH = ("DefaultCPUAllocator", "std::bad_alloc")


@contextmanager
def as_one_line() -> Iterator[None]:
    try:
        yield
    except typer.TyperException as wrong_call:
        raise UsageError(wrong_call.format_message()) from None
    except BrokenPipeError:
        raise
    except SystemExit as stop:
        # How rich answers a closed pipe.
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        raise
    except OSError as failure:
        raise AnchorvizError(str(failure)) from None
    except MemoryError:
        raise AnchorvizError(_OUT_OF_MEMORY) from None
    except RuntimeError as failure:
        if any(words in str(failure) for words in _NO_MEMORY_IN_TORCH):
            raise AnchorvizError(_OUT_OF_MEMORY) from None
        raise
