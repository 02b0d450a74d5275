"""Boxes to regression targets, and head outputs back to boxes."""

import math

import torch
from torch import Tensor

from anchorviz.core.boxes import as_boxes, as_rows_of_four, as_tensor
from anchorviz.core.coders import check_pairs, check_stride, coding_of
from anchorviz.core.grid import all_anchors
from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike
from anchorviz.detector.coder import Coder
from anchorviz.detector.layout import Layout
from anchorviz.errors import UsageError


def encode(
    anchors: ArrayLike, boxes: ArrayLike, coder: Coder | None = None, strides: "ArrayLike | float | None" = None
) -> Tensor:
    """The training targets that take each anchor to its box.

    Args:
        anchors: [N, 4] xyxy. One anchor serves all the boxes.
        boxes: [N, 4] xyxy. One box serves all the anchors.
        coder: By default SSD's. Pass `layout.coder` for a preset's.
        strides: For a coding that measures in cells: one number, one for each anchor, or [N, 2] for x and y.

    Returns:
        Tensor[N, 4], on the anchors' device.

    >>> encode([[0, 0, 10, 10]], [[1, 0, 11, 20]])
    tensor([[1.0000, 5.0000, 0.0000, 3.4657]])
    """
    checks.of_type("coder", coder, Coder)
    coder = coder or Coder()
    anchors = as_boxes(anchors, "anchor")
    anchors, boxes = _paired(anchors, as_boxes(boxes, device=anchors.device), "boxes")
    return coding_of(coder).encode(anchors, boxes, _as_stride(strides, coder, anchors))


def decode(
    anchors: ArrayLike, offsets: ArrayLike, coder: Coder | None = None, strides: "ArrayLike | float | None" = None
) -> Tensor:
    """The boxes that a head's outputs mean. It inverts `encode`, short of clamps and of codings that take logits.

    Args:
        anchors: [N, 4] xyxy, or one anchor for all the offsets.
        offsets: [N, 4], finite.
        coder: As for `encode`.
        strides: As for `encode`.

    Returns:
        Tensor[N, 4] xyxy, on the anchors' device, and not cut to any picture.

    >>> decode([[0, 0, 10, 10]], [[1, 0, 0, 0]])
    tensor([[ 1.,  0., 11., 10.]])
    """
    checks.of_type("coder", coder, Coder)
    coder = coder or Coder()
    anchors = as_boxes(anchors, "anchor")
    anchors, offsets = _paired(anchors, as_rows_of_four(offsets, "offsets", anchors.device), "offsets")
    # The extremes are NaN if any number is, and are found several times sooner than by testing each.
    if offsets.numel() and not all(map(math.isfinite, offsets.detach().aminmax())):
        raise UsageError("offsets must be finite, and some are NaN or infinite")
    return coding_of(coder).decode(anchors, offsets, _as_stride(strides, coder, anchors))


def strides_of(layout: Layout, index: Tensor) -> Tensor:
    """Tensor[N, 2]: the x and y steps of the anchors at these places in the full list."""
    starts = index.new_tensor([level.start for level in layout.levels])
    steps = index.new_tensor([(level.step_x, level.step_y) for level in layout.levels], dtype=torch.float32)
    return steps[torch.searchsorted(starts, index, right=True) - 1]


def decode_at(layout: Layout, index: Tensor, offsets: Tensor) -> Tensor:
    """`decode` for the anchors at these places in the full list, each with its own level's stride and settings."""
    anchors, strides = all_anchors(layout, offsets.device).index_select(0, index), strides_of(layout, index)
    if not layout.coder.differs_by_level:
        return decode(anchors, offsets, layout.coder, strides)
    boxes = torch.empty_like(offsets)
    for number, level in enumerate(layout.levels):
        rows = (index >= level.start) & (index < level.start + level.count)
        boxes[rows] = decode(anchors[rows], offsets[rows], layout.coder.of_levels([number]), strides[rows])
    return boxes


def encode_matched(anchors: Tensor, boxes: Tensor, coder: Coder, layout: Layout | None, index: Tensor) -> Tensor:
    """`encode` without its checks, for the anchors at `index` of a layout or of an explicit list."""
    strides = strides_of(layout, index) if layout and coder.needs_stride else None
    return coding_of(coder).encode(anchors, boxes, _as_stride(strides, coder, anchors))


def _paired(anchors: Tensor, others: Tensor, what: str) -> tuple[Tensor, Tensor]:
    check_pairs(len(anchors), len(others), what)
    anchors, others = torch.broadcast_tensors(anchors, others)
    return anchors, others


def _as_stride(strides: "ArrayLike | float | None", coder: Coder, anchors: Tensor) -> Tensor | float:
    if not coder.needs_stride:
        return 1
    check_stride(coder, strides)
    stride = as_tensor(strides, "strides", anchors.device).to(anchors.dtype)  # type: ignore[arg-type,unused-ignore]
    return stride[:, None] if stride.ndim == 1 else stride
