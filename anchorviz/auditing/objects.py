"""A dataset's objects as a detector sees them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from anchorviz.core.lattice import Lattice
from anchorviz.datasets.dataset import Dataset
from anchorviz.detector.layout import Layout
from anchorviz.detector.resize import Arithmetic, Frame
from anchorviz.detector.spec import AnchorSpec
from anchorviz.errors import AnchorvizError, UsageError

_ARRAYS = Arithmetic(
    minimum=np.minimum, maximum=np.maximum, floor=np.floor, ceil=np.ceil, round_half_even=np.round, where=np.where
)
_MOST_SCALES, _ENOUGH_SCALED = 8, 20_000
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Objects:
    """Objects in the network input's pixels, sorted by picture."""

    boxes: NDArray[np.float32]
    picture: NDArray[np.integer]
    # Per object, its picture's place in `input_sizes`, the distinct (height, width) inputs.
    input_of: NDArray[np.integer]
    input_sizes: NDArray[np.integer]

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def sides(self) -> NDArray[np.float32]:
        """[N, 2]: widths and heights."""
        return self.boxes[:, 2:] - self.boxes[:, :2]

    def take(self, index: NDArray[Any] | slice) -> "Objects":
        return Objects(self.boxes[index], self.picture[index], self.input_of[index], self.input_sizes)

    def as_in_training(self, spec: AnchorSpec) -> "tuple[Objects, NDArray[np.intp]]":
        """Each object at scales from the spec's `jitter`, evenly in the log; and the place of each one's original.

        An object is scaled about its own centre, and cut to an input whose size is fixed. A small set is repeated.
        """
        lowest, highest = spec.jitter
        if lowest == highest == 1:
            return self, np.arange(len(self))
        repeats = min(_MOST_SCALES, math.ceil(_ENOUGH_SCALED / len(self)))
        original = np.arange(len(self)).repeat(repeats)
        # Each object gets evenly spaced scales, and the golden ratio shifts them to fill the gaps that others left.
        share = (np.arange(len(original)) % repeats + (original * _GOLDEN_RATIO) % 1) / repeats
        copies = self.take(original)
        sides = copies.sides * (lowest * (highest / lowest) ** share)[:, None]
        if spec.resize is not None and spec.resize.mode != "short-side":
            sides = np.minimum(sides, self.input_sizes[copies.input_of, ::-1])
        centres = (copies.boxes[:, :2] + copies.boxes[:, 2:]) / 2
        boxes = np.hstack([centres - sides / 2, centres + sides / 2]).astype(np.float32)
        return replace(copies, boxes=boxes), original

    def commonest_layout(self, spec: AnchorSpec) -> Layout:
        height, width = self.input_sizes[np.bincount(self.input_of).argmax()].tolist()
        return _input_layout(spec, height, width)

    def lattice(self, spec: AnchorSpec, device: torch.device) -> Lattice:
        # As `np.unique` with its inverse, without the sort.
        is_used = np.bincount(self.input_of) > 0
        used, layout_of = np.flatnonzero(is_used), (is_used.cumsum() - 1)[self.input_of]
        picture = (self.picture - self.picture[0]).astype(np.int64)
        return Lattice(
            [_input_layout(spec, height, width) for height, width in self.input_sizes[used].tolist()],
            torch.from_numpy(self.boxes).to(device),
            picture=torch.from_numpy(picture).to(device),
            layout_of=torch.from_numpy(layout_of).to(device),
        )


def resized(dataset: Dataset, spec: AnchorSpec) -> Objects:
    """The dataset's objects after the spec's resize."""
    # A picture without a size has no objects left, so any size serves for it.
    heights, widths = np.maximum(dataset.sizes_hw, 1).T
    frame = spec.resize.frame(heights, widths, _ARRAYS) if spec.resize else Frame.unchanged(heights, widths)

    def per_picture(fields: tuple[float, ...], kind: type) -> NDArray[Any]:
        return np.stack([np.broadcast_to(field, heights.shape) for field in fields], axis=1).astype(kind)

    input_sizes, input_of = _distinct(per_picture((frame.height, frame.width), np.int64))
    scales = per_picture((frame.scale_x, frame.scale_y) * 2, np.float32)
    pads = per_picture((frame.pad_left, frame.pad_top) * 2, np.float32)
    boxes = dataset.boxes * scales.take(dataset.picture, axis=0)
    boxes += pads.take(dataset.picture, axis=0)
    return Objects(boxes, dataset.picture, input_of.take(dataset.picture), input_sizes)


def in_training(dataset: Dataset, spec: AnchorSpec) -> Objects:
    """The dataset's objects after the spec's resize, at the scales of its training."""
    objects, _ = resized(dataset, spec).as_in_training(spec)
    return objects


def sample_of(count: int, most: int, seed: int = 0) -> NDArray[np.intp]:
    """Ascending places among `count`: all of them, or a seeded sample."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


def _distinct(pairs: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The distinct rows, and each row's place among them. One number a row sorts many times faster than two."""
    as_one_number = (pairs[:, 0].astype(np.int64) << 32) + pairs[:, 1]
    _, first, place = np.unique(as_one_number, return_index=True, return_inverse=True)
    return pairs[first].astype(np.int64), place


@lru_cache(maxsize=512)
def _input_layout(spec: AnchorSpec, height: int, width: int) -> Layout:
    try:
        return spec.layout(height, width, resize=False)
    except UsageError as error:
        raise AnchorvizError(f"one of the dataset's pictures does not suit the spec: {error}") from None
