"""Choosing where tensors live."""

import numpy as np
import torch
from torch import Tensor

from anchorviz.errors import UsageError, unknown

Device = str | torch.device


def pick_device(device: Device = "auto") -> torch.device:
    """`auto` takes CUDA, then MPS, then the CPU. A device that is absent is an error."""
    if device == "cpu":
        return torch.device("cpu")
    present = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available, "cpu": lambda: True}
    if device == "auto":
        return torch.device(next(name for name, is_present in present.items() if is_present()))
    kind = str(device).partition(":")[0]
    if kind not in present:
        raise unknown("device", str(device), ["auto", *present])
    if not present[kind]():
        raise UsageError(f"device {device} is not available on this machine; use --device auto or cpu")
    return torch.device(device)


def allocate_boxes(count: int, device: torch.device, *, zeros: bool = False) -> Tensor:
    """A float32 Tensor[count, 4]. NumPy asks for huge pages, which makes the first write several times faster."""
    if device.type == "cpu":
        buffer = torch.from_numpy(np.empty((count, 4), np.float32))
    else:
        buffer = torch.empty((count, 4), dtype=torch.float32, device=device)
    return buffer.zero_() if zeros else buffer
