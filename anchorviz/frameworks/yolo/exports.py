"""What the exports for YOLOv5 and Ultralytics share."""

import os
import shlex
from itertools import pairwise
from pathlib import Path

from anchorviz import limits
from anchorviz.detector.coder import Coder
from anchorviz.detector.matcher import Matcher
from anchorviz.detector.spec import AnchorSpec
from anchorviz.files.checkpoints import load_checkpoint
from anchorviz.files.reading import is_checkpoint, read_text
from anchorviz.frameworks import common
from anchorviz.frameworks.interface import Request
from anchorviz.frameworks.yolo import model_file, networks
from anchorviz.frameworks.yolo.model_file import ModelFile
from anchorviz.text import printable

# The frameworks find their strides with an input of 256, and need more than one cell there.
_LARGEST_STRIDE = 128
NEW_NECK = "# The neck is new, for these strides; of a checkpoint, only the backbone's weights are sure to fit."


def adapted(spec: AnchorSpec, stock: AnchorSpec) -> AnchorSpec:
    """With the stock detector's steps and padding, and its rule and coding where the spec has chosen none."""
    common.require_pixels(spec)
    common.require_offset(
        spec, 0.5, f"it centres anchors in their cells (offset 0.5); start from the {stock.name} preset"
    )
    strides = common.strides(spec)
    is_pyramid = strides[0].bit_count() == 1 and all(coarser == 2 * finer for finer, coarser in pairwise(strides))
    common.require(is_pyramid, f"its strides are powers of two that double from level to level, not {strides}")
    common.require(
        strides[0] >= 2 and strides[-1] <= _LARGEST_STRIDE, f"its strides lie between 2 and {_LARGEST_STRIDE}"
    )
    matcher = stock.matcher if spec.matcher == Matcher() else spec.matcher
    common.require(
        matcher.rule == stock.matcher.rule,
        f"it trains by the rule {stock.matcher.rule}, not {matcher.name or matcher.rule}; "
        f"start from the {stock.name} preset",
    )
    coder = stock.coder if spec.coder == Coder() else spec.coder
    common.require(coder.coding == stock.coder.coding, f"its coding is {stock.coder.coding}, not {coder.coding}")
    resize = spec.resize
    if resize:
        is_square_letterbox = resize.mode == "letterbox" and resize.height is None
        common.require(is_square_letterbox, "it trains on pictures that are letterboxed to a square")
        if resize.multiple % strides[-1]:
            resize = resize.replace(multiple=max(32, strides[-1]))
    return spec.replace(
        matcher=matcher, coder=coder, resize=resize, order=stock.order, step="stride", round_half_sides=False
    )


def read_base(path: Path) -> ModelFile:
    if not is_checkpoint(path):
        return model_file.parse(read_text(path, limit=limits.CONFIG_BYTES))
    network = networks.in_checkpoint(load_checkpoint(path))
    values = network.model_file if network else None
    common.require(values is not None, f"{path} keeps no model file; name that with `base=`")
    return model_file.from_values(values)


def training_size(spec: AnchorSpec) -> int:
    return spec.resize.size if spec.resize else 640


def size_notice(spec: AnchorSpec) -> list[str]:
    if spec.resize:
        return []
    return ["# These anchors assume that pictures are not resized: make the image size their long side."]


def output_word(request: Request) -> str:
    return shell_word(request.output) if request.output else "model.yaml"


def shell_word(path: Path) -> str:
    """Absolute, as training often starts in another folder."""
    return shlex.quote(printable(os.path.abspath(path)))
