"""Files to bytes and text, with errors that name the file."""

import codecs
import json
import os
from contextlib import suppress
from pathlib import Path

from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files import guard

AnyPath = str | os.PathLike[str]
_BYTE_ORDER_MARKS = codecs.BOM_UTF8 + codecs.BOM_UTF16
_START_BYTES = 64 * 1024


class EncodingError(AnchorvizError):
    """Unlike a damaged file, this is never skipped: the next file would have the same trouble."""


def undecodable(path: AnyPath, encoding: str | None) -> EncodingError:
    return EncodingError(
        f"{path} is not {encoding or 'UTF-8'} text; save it as UTF-8 or, for labels, "
        "name its encoding with `encoding=` (such as gbk, shift_jis or cp1252)"
    )


def unreadable(path: AnyPath, error: OSError) -> AnchorvizError:
    if isinstance(error, FileNotFoundError):
        return AnchorvizError(f"{path} does not exist; check the name and the current folder")
    return AnchorvizError(f"cannot read {path}: {error.strerror}")


def read_bytes(path: AnyPath, limit: int | None = None) -> bytes:
    """The whole file, which becomes an input of the run. One of more than `limit` bytes is refused."""
    guard.reads(path)
    try:
        if not limit:
            # A buffer would only slow the thousands of small files in a dataset.
            with open(path, "rb", buffering=0) as unbuffered:
                return unbuffered.read()
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > limit:
        raise AnchorvizError(f"{path} is past the limit of {limit // 2**20} MB for this kind of file")
    return data


def to_text(data: bytes, path: AnyPath, encoding: str | None = None) -> str:
    """Unicode with or without a byte order mark, or the named encoding."""
    try:
        return data.decode(encoding or json.detect_encoding(data))
    except UnicodeError:
        raise undecodable(path, encoding) from None


def read_text(path: AnyPath, encoding: str | None = None, limit: int | None = None) -> str:
    return to_text(read_bytes(path, limit), path, encoding)


def start_of(path: AnyPath) -> str:
    """Enough of a file to tell its format, in any encoding that keeps ASCII letters."""
    with suppress(OSError), open(path, "rb") as file:
        start = file.read(_START_BYTES).replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)
        return start.decode("ascii", "replace")
    return ""


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise UsageError(f"unknown encoding {encoding!r}; try gbk, shift_jis or cp1252") from None


def walk(folder: AnyPath) -> list[str]:
    """Every file below a folder, sorted, without hidden ones or archive litter."""
    found = []
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            # A link has led back here.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        found += [f"{parent}{os.sep}{name}" for name in sorted(names) if not name.startswith(".")]
    return found


def suffix_of(path: AnyPath) -> str:
    return Path(path).suffix.lower()


def is_checkpoint(path: AnyPath) -> bool:
    return suffix_of(path) in (".pt", ".pth")
