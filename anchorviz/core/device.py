"""Choosing where tensors live."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from anchorviz.errors import UsageError, unknown

Device = str | torch.device


def pick_device(device: Device = "auto") -> torch.device:
    """`auto` takes CUDA, then MPS, then the CPU. A device that is absent is an error."""
    if device == "cpu":
        return torch.device("cpu")
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if device == "auto":
        return torch.device(next(name for name, is_present in present.items() if is_present()))
    kind = str(device).partition(":")[0]
    if kind not in present:
        raise unknown("device", str(device), ["auto", *present])
    if not present[kind]():
        raise UsageError(f"device {device} is not available on this machine; use --device auto or cpu")
    return torch.device(device)


def for_matching(device: torch.device) -> torch.device:
    """Matching takes int64 maxima by scatter, which MPS lacks before torch 2.13 and macOS 15."""
    return torch.device("cpu") if device.type == "mps" else device


def allocate(shape: tuple[int, ...], device: torch.device, dtype: str = "float32", *, zeros: bool = False) -> Tensor:
    """On the CPU through NumPy, which asks for huge pages: that makes the first write several times faster."""
    if device.type == "cpu":
        return torch.from_numpy((np.zeros if zeros else np.empty)(shape, dtype))
    return (torch.zeros if zeros else torch.empty)(shape, dtype=getattr(torch, dtype), device=device)
