"""Checkpoints, of which nothing is executed.

A checkpoint is a pickle, which names classes and functions to call. torch's `weights_only` loader builds tensors and
containers itself, and for every other name we hand it a stand-in that does nothing but keep attributes.
"""

import io
import os
import pickletools
import re
import threading
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from anchorviz import limits
from anchorviz.errors import AnchorvizError
from anchorviz.files import guard
from anchorviz.files.reading import AnyPath, unreadable
from anchorviz.text import printable

# Before torch 1.6, the contents came after a magic number, a version and a description of the machine.
_PICKLES_OF_OLD_FORMAT = 4
_PYTHON_2_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}
# torch would call these itself, and each makes as much memory as it is asked for.
_ALLOCATORS = re.compile(
    r"builtins\.bytearray|torch(\.\w+)*\.[A-Z]\w*Tensor|torch\.storage\.TypedStorage"
    r"|torch\._utils\._rebuild_(device_tensor\w*|qtensor)"
)
_allowed_names_lock = threading.Lock()


class StandIn:
    """Takes the place of a pickled object. Its class has the original's name, and `vars` gives its attributes."""

    def __init__(self, *_arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            vars(self).update(state)


class _DictStandIn:
    """torch fills only plain dicts, so one of those stands in for a `defaultdict` or a `ConfigDict`."""

    def __new__(cls, *_arguments: object) -> Any:
        return OrderedDict()


class _Outline(NamedTuple):
    names: set[str]
    # Whether tensors can be mapped from the file, so that only those that are looked at get read.
    can_map: bool


def load_checkpoint(path: AnyPath) -> object:
    """What `torch.save` wrote, with a `StandIn` for each object that is no tensor, container or plain value."""
    guard.reads(path)
    try:
        outline = _outline(path)
        import torch

        with _allowing_only(outline.names), _keeping_tensors_whole(), warnings.catch_warnings(action="ignore"):
            return torch.load(os.fspath(path), "cpu", weights_only=True, mmap=outline.can_map)
    except AnchorvizError as reason:
        raise AnchorvizError(f"{path} {reason}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise unreadable(path, error) from None
    # The loader raises many kinds of error on a damaged file.
    except Exception:
        raise AnchorvizError(
            f"{path} is damaged, or is no checkpoint that can be read without running its code; give the model's config"
        ) from None


def _outline(path: AnyPath) -> _Outline:
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            _check_size(os.path.getsize(path), limits.UNMAPPED_CHECKPOINT_BYTES, "an old checkpoint")
            file.seek(0)
            return _Outline(_names_in(file.read(limits.PICKLE_BYTES), _PICKLES_OF_OLD_FORMAT), can_map=False)
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if any(entry.filename.endswith("/constants.pkl") for entry in entries):
                raise AnchorvizError("is a TorchScript export; give the checkpoint that it was made from")
            can_map = all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
            if not can_map:
                unpacked = sum(entry.file_size for entry in entries)
                _check_size(unpacked, limits.UNMAPPED_CHECKPOINT_BYTES, "a compressed checkpoint")
            # torch ignores the case of names, so there must be no second candidate.
            (pickled,) = (entry for entry in entries if entry.filename.lower().endswith("/data.pkl"))
            _check_size(pickled.file_size, limits.PICKLE_BYTES, "all but a checkpoint's weights")
            return _Outline(_names_in(archive.read(pickled), pickles=1), can_map)


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise AnchorvizError(f"is past the limit of {limit // 2**20:,} MB for {what}")


def _names_in(data: bytes, pickles: int) -> set[str]:
    stream = io.BytesIO(data)
    names = set()
    steps = 0
    for _ in range(pickles):
        for operation, argument, _position in pickletools.genops(stream):
            if operation.name == "GLOBAL":
                module, _, name = str(argument).partition(" ")
                names.add(f"{_PYTHON_2_MODULES.get(module, module)}.{name}")
            steps += 1
            if steps > limits.PICKLE_STEPS or len(names) > limits.PICKLE_NAMES:
                raise AnchorvizError(
                    f"is past the limits of {limits.PICKLE_STEPS:,} values and {limits.PICKLE_NAMES:,} classes"
                )
    for name in sorted(names):
        if _ALLOCATORS.fullmatch(name):
            raise AnchorvizError(f"calls {printable(name, 80)}, which could fill the memory; give the model's config")
    return names


@contextmanager
def _allowing_only(names: set[str]) -> Iterator[None]:
    """torch keeps one list for the process. Real classes that the program has put there would run, so they wait."""
    from torch import serialization

    with _allowed_names_lock:
        programs_own = serialization.get_safe_globals()
        serialization.clear_safe_globals()
        try:
            serialization.add_safe_globals([(_stand_in_for(name), name) for name in names])
            yield
        finally:
            serialization.clear_safe_globals()
            serialization.add_safe_globals(programs_own)


def _keeping_tensors_whole() -> AbstractContextManager[object]:
    """A tensor of one stored number can have any length, and a call such as `set(tensor)` makes an object of each."""
    import torch

    class Whole(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if func is torch.Tensor.unbind:
                raise AnchorvizError("takes a tensor apart, which could fill the memory; give the model's config")
            return func(*args, **(kwargs or {}))

    return Whole()


def _stand_in_for(full_name: str) -> type:
    name = full_name.rpartition(".")[2]
    return type(name, (_DictStandIn if name.lower().endswith("dict") else StandIn,), {})
