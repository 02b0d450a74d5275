"""Users' numbers as NumPy arrays: from lists, arrays, tensors on any device and lists of those. It loads no torch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anchorviz.errors import UsageError

if TYPE_CHECKING:
    from torch import Tensor

# What a user may pass for numbers or boxes: a tensor, an array, or a list of numbers, lists, arrays or tensors.
ArrayLike: TypeAlias = "Tensor | NDArray[Any] | Sequence[Any]"


def is_tensor(values: object) -> bool:
    # Under torch.compile, an array has a tensor's attributes.
    return not isinstance(values, np.ndarray) and hasattr(values, "detach")


def as_array(values: object, what: str) -> NDArray[Any]:
    """The values with their own type, which may be text. `what` names them in an error.

    >>> as_array([np.array([1, 2]), (3, 4)], "sizes").tolist()
    [[1, 2], [3, 4]]
    """
    try:
        return np.asarray(_without_tensors(values))
    except (TypeError, ValueError, RuntimeError):
        raise UsageError(f"{what} must be an array, or a list of rows of equal length") from None


def _without_tensors(values: Any) -> object:
    if isinstance(values, list | tuple):
        return [_without_tensors(each) for each in values]
    if not is_tensor(values):
        return values
    on_cpu = values.detach().cpu()
    # NumPy has no bfloat16.
    is_short_float = on_cpu.is_floating_point() and on_cpu.element_size() < 4
    if is_short_float:
        on_cpu = on_cpu.float()
    return on_cpu.numpy()


def as_corners(boxes: Any, what: str) -> Any:
    """torchvision's `BoundingBoxes` say how they are written, and become xyxy. Other boxes are xyxy already."""
    if isinstance(boxes, list | tuple) and any(map(is_tensor, boxes)):
        return [as_corners(each, what) for each in boxes]
    box_format = getattr(boxes, "format", None)
    written = getattr(box_format, "name", "XYXY")
    if written == "XYXY":
        return boxes
    if written not in ("XYWH", "CXCYWH"):
        raise UsageError(f"{what} are rotated boxes ({written}), and anchors are upright; give their extent as XYXY")
    corners = boxes * 1.0  # a copy in floats
    if written == "CXCYWH":
        corners[..., :2] -= corners[..., 2:] / 2
    corners[..., 2:] += corners[..., :2]
    return corners


def check_rows_of_four(shape: tuple[int, ...], what: str) -> None:
    """[N, 4]. So is one box, a batch of one, a list of [1, 4] boxes, or an empty list."""
    if 0 in shape:
        return
    long_axes = [length for length in shape[:-1] if length != 1]
    if shape[-1:] != (4,) or len(long_axes) > 1:
        raise UsageError(f"{what} must have the shape [N, 4], got {list(shape)}")


def as_box_array(boxes: object, what: str) -> NDArray[np.float64]:
    """[N, 4] xyxy. The numbers themselves are not checked."""
    array = as_array(as_corners(boxes, what), what)
    if array.dtype.kind not in "iuf":
        raise UsageError(f"{what} must be numbers in the shape [N, 4]")
    check_rows_of_four(array.shape, what)
    return array.astype(np.float64).reshape(-1, 4)
