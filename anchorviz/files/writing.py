"""Atomic writes that never replace an input."""

import filecmp
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files import guard
from anchorviz.files.reading import AnyPath, suffix_of


def check_output(path: AnyPath, suffixes: Collection[str], inputs: Iterable[guard.Input] = ()) -> str:
    """Refuse, before any work is done, an output that cannot or must not be written. Returns its extension.

    The running command's inputs are known already; a Python call names its own as `inputs`.
    """
    suffix = suffix_of(path)
    if suffix not in suffixes:
        raise UsageError(f"cannot tell what to write to {path}; end it in {', '.join(suffixes)}")
    folder = os.path.dirname(path) or os.curdir
    if not os.path.isdir(folder):
        raise AnchorvizError(f"cannot write {path}: the folder {folder} does not exist; create it first")
    exists = os.path.exists(path)
    if exists and not os.path.isfile(path):
        raise AnchorvizError(f"cannot write {path}: it is a folder or a device; choose another name")
    if not os.access(folder, os.W_OK) or (exists and not os.access(path, os.W_OK)):
        raise AnchorvizError(f"cannot write {path}: no permission; choose another place with `output=`")
    guard.current().inputs.protect(path)
    guard.Inputs(inputs).protect(path)
    return suffix


def make_folder(path: AnyPath) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise AnchorvizError(f"cannot make the folder {path}: {error.strerror}") from None


@contextmanager
def atomic(path: AnyPath) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete."""
    run = guard.current()
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".anchorviz-{os.getpid()}-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            yield file
        if run.claim(path):
            _put_in_place(temporary, target, path, run)
    except OSError as error:
        raise AnchorvizError(f"cannot write {path}: {error.strerror}; choose another place") from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _put_in_place(temporary: str, target: str, path: AnyPath, run: guard.Guard) -> None:
    """`target` is where `path` leads. A file that is replaced hands on its permissions."""
    if run.is_awaited(path):
        # A batch that is run again makes the same file again, and that replaces nothing.
        if filecmp.cmp(temporary, target, shallow=False):
            return
        raise UsageError(
            f"{path} is an input of another line, and inputs are never replaced; "
            "choose another name, or delete it first"
        )
    if os.path.exists(target):
        os.chmod(temporary, os.stat(target).st_mode & 0o777)
    os.replace(temporary, target)


def remove_unfinished(folder: AnyPath, process_id: int) -> None:
    """What a process that was killed in `atomic` left behind."""
    for temporary in Path(folder).glob(f".anchorviz-{process_id}-*.tmp"):
        temporary.unlink(missing_ok=True)


def write_bytes(path: AnyPath, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)
