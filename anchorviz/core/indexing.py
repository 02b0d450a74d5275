"""Runs, sorting and look-ups, for NumPy arrays and tensors alike.

Tensors on the CPU go through NumPy where that is several times faster than torch.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from anchorviz.core.operations import Array


def suits_numpy(tensor: Tensor) -> bool:
    """On the CPU, and not being traced by `torch.compile`."""
    return tensor.is_cpu and not torch.compiler.is_compiling()


def as_torch(values: Array) -> Tensor:
    return values if isinstance(values, Tensor) else torch.from_numpy(values)


def library_of(values: Array) -> Any:
    """`np` or `torch`, for the functions that both spell alike."""
    return torch if isinstance(values, Tensor) else np


def numbers_below(count: int, beside: Array) -> Array:
    """0, 1, 2 and so on, of the other's kind and on its device."""
    return library_of(beside).arange(count, device=beside.device)


def whole(values: Array) -> Array:
    """As int64, rounded towards 0."""
    return values.long() if isinstance(values, Tensor) else values.astype(np.int64)


def as_float32(values: Array) -> Array:
    return values.float() if isinstance(values, Tensor) else values.astype(np.float32)


def ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Each start's run of `counts` integers, laid end to end, as (which run, integer).

    >>> ranges(torch.tensor([10, 50]), torch.tensor([2, 3]))
    (tensor([0, 0, 1, 1, 1]), tensor([10, 11, 50, 51, 52]))
    """
    if isinstance(counts, Tensor) and suits_numpy(counts):
        run, integers = ranges(starts.numpy(), counts.numpy())
        return torch.from_numpy(run), torch.from_numpy(integers)
    run = torch.repeat_interleave(counts) if isinstance(counts, Tensor) else np.arange(len(counts)).repeat(counts)
    integers = take(starts + counts - counts.cumsum(0), run)
    integers += numbers_below(len(run), run)
    return run, integers


def ascending(values: Array) -> Array:
    if not isinstance(values, Tensor):
        return np.sort(values)
    return torch.from_numpy(np.sort(values.numpy())) if suits_numpy(values) else values.sort().values


def where_true(mask: Array) -> Array:
    """The places in a flat mask."""
    if not isinstance(mask, Tensor):
        return mask.nonzero()[0]
    return torch.from_numpy(mask.numpy().nonzero()[0]) if suits_numpy(mask) else mask.nonzero().view(-1)


def take(values: Array, index: Array) -> Array:
    """`values[..., index]`, several times faster. `index` is flat unless `values` is."""
    if not isinstance(values, Tensor):
        # A quarter quicker than the usual mode, but an index out of range wraps round and raises no error.
        return values.take(index, -1, mode="wrap")
    if values.ndim == 1:
        return values.index_select(0, index) if index.ndim == 1 else take(values, index.view(-1)).view_as(index)
    return values.gather(-1, index.expand(*values.shape[:-1], -1))


def lower_at(target: Array, index: Array, values: Array) -> None:
    """Each of `values` replaces `target` at its `index`, if it is lower."""
    if isinstance(target, Tensor):
        target.scatter_reduce_(0, index, values, "amin")
    else:
        np.minimum.at(target, index, values)
