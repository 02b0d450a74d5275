"""Plain geometry on xyxy boxes. What takes an `Array` serves NumPy too, so torch is loaded only to make a tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anchorviz import limits
from anchorviz.core.operations import Array, beside, maximum, minimum, raised_to
from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike, as_corners, check_rows_of_four
from anchorviz.errors import UsageError

if TYPE_CHECKING:
    import torch
    from torch import Tensor

# Keeps 0/0 at 0 for boxes without area, and changes no other quotient.
TINY = 1e-37
_IOUS_AT_ONCE = 1 << 19


def as_tensor(values: ArrayLike, what: str, device: torch.device | None = None) -> Tensor:
    """Numbers as a user may have them: a tensor, an array, or lists of numbers, arrays or tensors."""
    from anchorviz.core.device import moved

    try:
        tensor = _as_tensor(values)
    except (TypeError, ValueError, RuntimeError):
        raise UsageError(f"{what} must be numbers: a tensor, an array, or a list of rows of equal length") from None
    return tensor if device is None else moved(tensor, device)


def _as_tensor(values: ArrayLike) -> Tensor:
    import torch

    if isinstance(values, torch.Tensor):
        # Without a subclass such as torchvision's, whose checks slow every operation.
        return values if type(values) is torch.Tensor else values.as_subclass(torch.Tensor)
    if isinstance(values, list | tuple):
        if any(isinstance(each, torch.Tensor | np.ndarray) for each in values):
            return torch.stack([_as_tensor(each) for each in values])
        return torch.as_tensor(values)
    # A copy, as torch takes no array that is reversed, read-only or of the other byte order.
    array = np.asarray(values)
    return torch.from_numpy(array.astype(array.dtype.newbyteorder("="), "C"))


def as_rows_of_four(values: ArrayLike, what: str, device: torch.device | None = None) -> Tensor:
    """Anything array-like as a floating Tensor[N, 4]; one box, or a batch of one, is fine."""
    rows = as_tensor(as_corners(values, what), what, device)
    if not rows.is_floating_point() or rows.element_size() < 4:
        rows = rows.float()
    check_rows_of_four(rows.shape, what)
    return rows.reshape(-1, 4)


def as_boxes(values: ArrayLike, what: str = "box", device: torch.device | None = None) -> Tensor:
    """Tensor[N, 4], refused when a box is reversed or not finite. Boxes without area pass."""
    boxes = as_rows_of_four(values, what, device)
    if not boxes.numel():
        return boxes
    # NaN fails every test.
    lowest, highest = boxes.detach().aminmax()
    x1, y1, x2, y2 = boxes.unbind(1)
    is_in_order = (x1 <= x2) & (y1 <= y2)
    if not (-limits.COORDINATE <= float(lowest) <= float(highest) <= limits.COORDINATE and is_in_order.all()):
        is_sound = is_in_order & (boxes.abs() <= limits.COORDINATE).all(1)
        culprit = int((~is_sound).nonzero()[0])
        checks.xyxy(boxes[culprit].tolist(), f"{what} {culprit}:", allow_empty=True)
    return boxes


def centres_and_sides(boxes: Array) -> tuple[Array, Array]:
    """From xyxy boxes [..., 4], their (x, y) and their (width, height), each [..., 2]."""
    sides = boxes[..., 2:] - boxes[..., :2]
    return boxes[..., :2] + 0.5 * sides, sides


def from_centres(centres: Array, sides: Array) -> Array:
    """The inverse of `centres_and_sides`."""
    return beside(centres - 0.5 * sides, centres + 0.5 * sides)


def overlap(low_a: Array, high_a: Array, low_b: Array, high_b: Array) -> Array:
    """The length that two intervals share, or 0."""
    return raised_to(minimum(high_a, high_b) - maximum(low_a, low_b), 0)


def centred_overlap(side_a: Tensor, side_b: Tensor, distance: Tensor | float) -> Tensor:
    """The length shared by two sides whose centres are `distance` apart; negative across a gap."""
    return minimum((side_a + side_b) * 0.5 - distance, minimum(side_a, side_b))


def iou_of_areas(shared: Array, area_a: Array, area_b: Array) -> Array:
    return shared / raised_to(area_a + area_b - shared, TINY)


def corner_iou(a: Array, b: Array) -> Array:
    """IoU of boxes whose *first* axis is x1, y1, x2, y2, broadcast over the rest."""
    ax1, ay1, ax2, ay2 = a
    bx1, by1, bx2, by2 = b
    shared = overlap(ax1, ax2, bx1, bx2) * overlap(ay1, ay2, by1, by2)
    return iou_of_areas(shared, (ax2 - ax1) * (ay2 - ay1), (bx2 - bx1) * (by2 - by1))


def shape_iou(sides_a: Tensor, sides_b: Tensor, distance: Tensor | float = 0.0) -> Tensor:
    """IoU of shapes whose *first* axis is width, height, with centres `distance` apart on each axis."""
    across, down = centred_overlap(sides_a, sides_b, distance).clamp_min(0)
    return iou_of_areas(across * down, sides_a[0] * sides_a[1], sides_b[0] * sides_b[1])


def side_agreement(sides_a: Tensor, sides_b: Tensor) -> Tensor:
    """YOLO's measure: 1 / the worse side's ratio, for shapes whose *first* axis is width, height."""
    across, down = minimum(sides_a, sides_b) / maximum(sides_a, sides_b)
    return minimum(across, down)


def box_iou(boxes_a: ArrayLike, boxes_b: ArrayLike) -> Tensor:
    """Tensor[N, M] of IoUs between N and M xyxy boxes; 0 where a box has no area.

    The result is on the device of `boxes_a`. A box that is reversed or not finite is refused.

    >>> box_iou([[0, 0, 2, 2]], [[1, 0, 3, 2], [5, 5, 5, 5]])
    tensor([[0.3333, 0.0000]])
    """
    import torch

    a = as_boxes(boxes_a)
    b = as_boxes(boxes_b, device=a.device)
    rows, columns = a.T.contiguous()[:, :, None], b.T.contiguous()[:, None, :]
    is_recorded = a.requires_grad or b.requires_grad or torch.jit.is_tracing()  # type: ignore[attr-defined]
    if is_recorded or not a.is_cpu or len(a) * len(b) <= _IOUS_AT_ONCE:
        return corner_iou(rows, columns)
    # A few rows at a time, so that only the result takes fresh memory.
    ious = a.new_empty(len(a), len(b), dtype=torch.result_type(a, b))
    step = max(1, _IOUS_AT_ONCE // len(b))
    for start in range(0, len(a), step):
        ious[start : start + step] = corner_iou(rows[:, start : start + step], columns)
    return ious
