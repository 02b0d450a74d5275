"""The few operations that NumPy arrays and tensors spell differently.

Box arithmetic and the codings are written over these, so that a few typed boxes need not wait for torch to load.
"""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np

from anchorviz.detector.arrays import is_tensor

# A NumPy array or a tensor: what goes in is what comes out.
Array = TypeVar("Array", bound=Any)


def minimum(a: Array, b: Array) -> Array:
    return a.minimum(b) if is_tensor(a) else np.minimum(a, b)


def maximum(a: Array, b: Array) -> Array:
    return a.maximum(b) if is_tensor(a) else np.maximum(a, b)


def raised_to(values: Array, least: float) -> Array:
    """No value below `least`. A tensor is changed in place, so pass only a result that nothing else holds."""
    return values.clamp_min_(least) if is_tensor(values) else np.maximum(values, least)


def log(values: Array) -> Array:
    return values.log() if is_tensor(values) else np.log(values)


def exp(values: Array) -> Array:
    return values.exp() if is_tensor(values) else np.exp(values)


def sigmoid(values: Array) -> Array:
    # 1/(1 + e^−x), in a form that cannot overflow.
    return values.sigmoid() if is_tensor(values) else np.exp(-np.logaddexp(0, -values))


def beside(first: Array, second: Array) -> Array:
    """Joined along the last axis."""
    if not is_tensor(first):
        return cast(Array, np.concatenate([first, second], -1))
    import torch

    return cast(Array, torch.cat([first, second], -1))


def halves(rows: Array) -> tuple[Array, Array]:
    """The first two and the last two of [N, 4]."""
    return rows[:, :2], rows[:, 2:]


def like(other: Array, numbers: Sequence[float]) -> Array:
    """The numbers, of the other's kind and on its device."""
    return cast(Array, other.new_tensor(numbers) if is_tensor(other) else np.array(numbers, other.dtype))
