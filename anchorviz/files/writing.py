"""Atomic writes that never replace an input."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files.reading import AnyPath, suffix_of

# A run of many jobs sets this, to refuse a file that another of them has written.
before_write: ContextVar[Callable[[str], None]] = ContextVar("before_write", default=lambda _path: None)


def check_output(path: AnyPath, suffixes: Collection[str], inputs: Iterable[AnyPath | None] = ()) -> str:
    """Refuse, before any work is done, an output that cannot or must not be written. Returns its extension."""
    suffix = suffix_of(path)
    if suffix not in suffixes:
        raise UsageError(f"cannot tell what to write to {path}; end it in {', '.join(suffixes)}")
    folder = Path(path).parent
    if not os.path.isdir(folder):
        raise AnchorvizError(f"cannot write {path}: the folder {folder} does not exist; create it first")
    exists = os.path.exists(path)
    if exists and not os.path.isfile(path):
        raise AnchorvizError(f"cannot write {path}: it is a folder or a device; choose another name")
    if not os.access(folder, os.W_OK) or (exists and not os.access(path, os.W_OK)):
        raise AnchorvizError(f"cannot write {path}: no permission; choose another place with -o")
    if exists and any(source and os.path.exists(source) and os.path.samefile(path, source) for source in inputs):
        raise UsageError(f"{path} is an input, and inputs are never replaced; choose another name")
    return suffix


def make_folder(path: AnyPath) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise AnchorvizError(f"cannot make the folder {path}: {error.strerror}") from None


@contextmanager
def atomic(path: AnyPath) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete."""
    before_write.get()(os.fspath(path))
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".anchorviz-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            yield file
        if os.path.exists(target):
            os.chmod(temporary, os.stat(target).st_mode & 0o777)
        os.replace(temporary, target)
    except OSError as error:
        raise AnchorvizError(f"cannot write {path}: {error.strerror}; choose another place") from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def write_bytes(path: AnyPath, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)
