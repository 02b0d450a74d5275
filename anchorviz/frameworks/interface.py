"""What each framework's module offers. A framework leaves out the parts that it does not have."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from anchorviz.detector.source import relative_past_links
from anchorviz.detector.spec import AnchorSpec


class Reading(NamedTuple):
    """A detector, as it was understood from a file or a live model."""

    spec: AnchorSpec
    # To follow "read as", such as "an MMDetection config".
    kind: str
    # What the file does not say, or we do not model: each to follow "assumed", such as "input size 640".
    assumed: Sequence[str] = ()


class Request(NamedTuple):
    """What an export may need beside the spec."""

    # The picture's (height, width).
    size_hw: tuple[int, int] | None = None
    # The user's own config or checkpoint, which the export builds on. None for the stock model.
    base: Path | None = None
    # Where the export will be saved, if that is known.
    output: Path | None = None

    def path_to(self, file: Path) -> str:
        """As the saved export must name it."""
        return relative_past_links(file, self.output.parent if self.output else os.curdir)


class Exporter(NamedTuple):
    """Each function raises a UsageError with the bare reason when the framework cannot express a spec."""

    # Of the files that its config may be written to.
    suffixes: tuple[str, ...]
    # The spec with the framework's own rounding, steps and order.
    adapted: Callable[[AnchorSpec], AnchorSpec]
    # The lines of the config for an adapted spec.
    text: Callable[[AnchorSpec, Request], list[str]]
    takes_picture_size: bool = False
    takes_base: bool = False


class ConfigReader(NamedTuple):
    # Whether a file's text is this framework's config. It must not fail on any text.
    recognises: Callable[[str], bool]
    # From the file's path and text. An AnchorvizError gives the bare reason when it cannot be read.
    read: Callable[[Path, str], Reading]


class Framework(NamedTuple):
    exporter: Exporter | None = None
    configs: ConfigReader | None = None
    # From what `files.checkpoints` made of a file, or from a live model. Each gives None for another framework's.
    read_checkpoint: Callable[[object], Reading | None] | None = None
    read_model: Callable[[object], Reading | None] | None = None
