"""Specs from wherever users have them: a spec file, a framework's config or checkpoint, or a live model."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from anchorviz import limits
from anchorviz.detector.presets import preset
from anchorviz.detector.source import Source
from anchorviz.detector.spec import AnchorSpec
from anchorviz.detector.toml_text import from_toml, to_toml
from anchorviz.errors import AnchorvizError, UsageError
from anchorviz.files import guard
from anchorviz.files.reading import AnyPath, is_checkpoint, read_text, suffix_of
from anchorviz.files.writing import check_output, write_bytes
from anchorviz.frameworks import NAMES, framework
from anchorviz.frameworks.interface import Reading

_FORMAT_KEY = re.compile(r"^\s*format\s*=\s*\d", re.IGNORECASE | re.MULTILINE)
_WHAT_WE_READ = (
    "a spec file, a config of MMDetection, detectron2, darknet, TensorFlow or MediaPipe, "
    "or a YOLO model file or checkpoint"
)


class Model(Protocol):
    """A live detector, such as a `torch.nn.Module`."""

    def modules(self) -> Iterator[object]: ...


# A spec, a preset's name, a file for `load_spec`, or a model for `from_model`.
SpecLike = AnchorSpec | AnyPath | Model


def as_spec(given: SpecLike | None) -> AnchorSpec:
    """None gives the default anchors."""
    if given is None:
        return AnchorSpec()
    if isinstance(given, AnchorSpec):
        return given
    if isinstance(given, str | os.PathLike):
        is_a_name = isinstance(given, str) and not suffix_of(given) and not os.path.dirname(given)
        return preset(os.fspath(given)) if is_a_name else load_spec(given)
    if hasattr(given, "modules") or hasattr(given, "model"):
        return from_model(given)
    raise UsageError(f"a spec is an AnchorSpec, a preset's name, a file or a model, got a {type(given).__name__}")


def load_spec(path: AnyPath) -> AnchorSpec:
    """The detector in a spec file, or in a framework's config or checkpoint. Nothing in the file is executed.

    What was read and what was assumed go to the `anchorviz` logger. A damaged file gives an error that names it.
    """
    if is_checkpoint(path):
        return _from_checkpoint(path)
    text = read_text(path, limit=limits.CONFIG_BYTES)
    if suffix_of(path) == ".toml" or _FORMAT_KEY.search(text):
        spec = from_toml(text, str(path))
        return spec.replace(source=spec.source and spec.source.seen_from_outside(os.path.dirname(path)))
    for name in NAMES:
        reader = framework(name).configs
        if reader and reader.recognises(text):
            with _naming(path):
                reading = reader.read(Path(path), text)
            return _from_file(reading, path, name)
    from anchorviz.frameworks.yolo.neighbours import describe_neighbour

    if neighbour := describe_neighbour(text):
        raise UsageError(f"{path} is {neighbour}, and has no anchors; give the model file or a checkpoint (best.pt)")
    raise UsageError(f"{path} describes no detector that anchorviz knows; give {_WHAT_WE_READ}")


def guard_source(spec: AnchorSpec) -> None:
    """Make the file that a spec was read from, and all that it inherits from, inputs of the run."""
    if spec.source is None or not os.path.isfile(spec.source.path):
        return
    path = Path(spec.source.path)
    guard.reads(path)
    name = spec.source.framework
    if name in NAMES and not is_checkpoint(path) and (reader := framework(name).configs):
        # Reading it tells the guard of its bases.
        with suppress(AnchorvizError):
            reader.read(path, read_text(path, limit=limits.CONFIG_BYTES))


def _from_checkpoint(path: AnyPath) -> AnchorSpec:
    from anchorviz.files.checkpoints import load_checkpoint

    contents = load_checkpoint(path)
    for name in NAMES:
        read = framework(name).read_checkpoint
        with _naming(path):
            reading = read(contents) if read else None
        if reading:
            return _from_file(reading, path, name)
    raise UsageError(
        f"{path} holds weights, but no anchors; give the model's config, or in Python the model to av.from_model"
    )


def from_model(model: Model) -> AnchorSpec:
    """The spec of a live torchvision, Ultralytics, MMDetection or detectron2 detector, which is left as it is.

    Its anchors equal the model's own at any picture size. What had to be assumed goes to the `anchorviz` logger.
    """
    for name in NAMES:
        read = framework(name).read_model
        if reading := read(model) if read else None:
            if reading.assumed:
                _say_what_was_read(reading, type(model).__name__)
            return reading.spec
    raise UsageError(
        f"a {type(model).__name__} is no detector that anchorviz knows; "
        "give a whole torchvision, Ultralytics, MMDetection or detectron2 model"
    )


def _from_file(reading: Reading, path: AnyPath, framework_name: str) -> AnchorSpec:
    _say_what_was_read(reading, os.fspath(path))
    return reading.spec.replace(name=os.path.basename(path), source=Source(os.fspath(path), framework_name))


def _say_what_was_read(reading: Reading, subject: str) -> None:
    spec = reading.spec
    strides = ", ".join(str(level.stride) for level in spec.level_specs if level.stride)
    facts = [f"strides {strides}"] if strides else []
    if spec.resize:
        facts.append(f"{spec.resize.mode} {spec.resize.describe_size()}")
    facts.append(f"matcher {spec.matcher.name or spec.matcher.summary}")
    logger = logging.getLogger("anchorviz")
    logger.warning("read %s as %s: %s", subject, reading.kind, "; ".join(facts))
    for assumption in reading.assumed:
        logger.warning("assumed %s", assumption)


@contextmanager
def _naming(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except AnchorvizError as reason:
        raise UsageError(f"{path}: {reason}") from None


def save_spec(spec: SpecLike, path: AnyPath) -> None:
    """Write a spec as TOML, for `load_spec` to read.

    Args:
        spec: An `AnchorSpec`, a preset's name, a file or a model.
        path: Ends in .toml, in a folder that exists. A file of that name is replaced once the new one is complete.
    """
    check_output(path, [".toml"])
    spec = as_spec(spec)
    source = spec.source and spec.source.seen_from(os.path.dirname(path))
    write_bytes(path, to_toml(spec.replace(source=source)).encode())
