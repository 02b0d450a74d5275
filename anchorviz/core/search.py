"""A gradient search for anchors on the real grid, from several starts at once.

A shape's best IoU with an object comes from the nearest cell, whose distance does not depend on the shape. So
the IoU is a closed form in the shapes, and a step costs one small batch of objects however large the set is.
"""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from anchorviz.core.boxes import shape_iou, side_agreement
from anchorviz.core.search_space import SearchSpace


@dataclass(frozen=True)
class Objective:
    """Per object: its best score, plus `recall_weight` if that passes the threshold."""

    measure: Literal["iou", "ratio"]
    threshold: float
    recall_weight: float
    # Tensor[2, N]: the objects' sides, and the pixels that a length of 1 in the spec's unit spans.
    sides: Tensor
    unit: Tensor | None = None
    # Tensor[2, N, shapes]: to the nearest centre; None without a grid.
    distance: Tensor | None = None
    round_half_sides: bool = False
    cap_at_one: bool = False

    def _scores(self, shapes: Tensor, sides: Tensor, distance: Tensor | float) -> Tensor:
        return shape_iou(shapes, sides, distance) if self.measure == "iou" else side_agreement(shapes, sides)

    def value(self, shapes: Tensor, batch: Tensor, softness: float = 0) -> Tensor:
        """Tensor[starts], for shapes [2, starts, S]. `softness` blurs the threshold, so that it has a gradient."""
        if self.cap_at_one:
            shapes = shapes.clamp_max(1)
        if self.round_half_sides:
            shapes = shapes + ((shapes / 2).round().clamp_min(1) * 2 - shapes).detach()
        sides = self.sides.index_select(1, batch)[:, None]
        unit = 1.0 if self.unit is None else self.unit.index_select(1, batch)[:, None]
        distance = (
            None
            if self.distance is None
            else self.distance.index_select(1, batch).transpose(1, 2).contiguous()
        )
        with torch.no_grad():
            in_pixels = shapes[..., None] * (unit if isinstance(unit, float) else unit[:, None])
            best, nearest = self._scores(
                in_pixels, sides[:, None], 0.0 if distance is None else distance[:, None]
            ).max(1)
        if not softness:
            passes = best >= self.threshold
            return (best * (passes | (self.measure == "iou")) + self.recall_weight * passes).mean(1)
        # Only each object's best shape has a gradient, so only it goes through autograd.
        nearest = nearest.expand(2, -1, -1)
        best = self._scores(
            shapes.gather(2, nearest) * unit, sides, 0.0 if distance is None else distance.gather(1, nearest)
        )
        # Fitness counts a miss as 0, which is a step of the threshold's own height.
        step = self.recall_weight + (self.threshold if self.measure == "ratio" else 0)
        return (best + step * torch.sigmoid((best - self.threshold) / softness)).mean(1)


@dataclass(frozen=True)
class _Stage:
    # How many of the best points go into it.
    starts: int
    steps: int
    batch: int
    # From and to.
    rate: tuple[float, float]
    softness: tuple[float, float]


_STAGES = {
    "ratio": (
        _Stage(24, 70, 256, (0.08, 0.02), (0.05, 0.05)),
        _Stage(3, 70, 2048, (0.02, 0.001), (0.03, 0.01)),
    ),
    "iou": (
        _Stage(24, 120, 256, (0.08, 0.02), (0.08, 0.04)),
        _Stage(6, 120, 1024, (0.03, 0.005), (0.04, 0.015)),
        _Stage(2, 100, 4096, (0.008, 0.0005), (0.015, 0.004)),
    ),
}
# Points are ranked on this many objects.
_JUDGED = 16_384
_SCORES_AT_ONCE = 1 << 19


def search(space: SearchSpace, objective: Objective, seed: int, earlier: Tensor | None = None) -> Tensor:
    """Tensor[points, values], best first, within the bounds. `earlier` points join the starts."""
    generator = torch.Generator().manual_seed(seed)
    stages = _STAGES[objective.measure]
    judged = _batch(objective, _JUDGED, generator)
    in_unit = objective.sides if objective.unit is None else objective.sides / objective.unit
    points = space.starts(in_unit.index_select(1, judged), stages[0].starts, generator)
    for number, stage in enumerate(stages):
        points = _ranked(
            space, objective, _climb(space, objective, points[: stage.starts], stage, generator), judged
        )
        if number == 0 and earlier is not None:
            points = torch.cat([earlier[:1], points])
    return points[space.is_inside(points)]


def _batch(objective: Objective, size: int, generator: torch.Generator) -> Tensor:
    count = objective.sides.shape[1]
    chosen = torch.arange(count) if count <= size else torch.randint(count, (size,), generator=generator)
    return chosen.to(objective.sides.device)


def _ranked(space: SearchSpace, objective: Objective, points: Tensor, judged: Tensor) -> Tensor:
    shapes = space.sides(points)
    pieces = judged.split(max(1, _SCORES_AT_ONCE // shapes[0].numel()))
    values = torch.stack([objective.value(shapes, piece) * len(piece) for piece in pieces]).sum(0)
    return points[values.argsort(descending=True, stable=True)]


def _climb(
    space: SearchSpace, objective: Objective, points: Tensor, stage: _Stage, generator: torch.Generator
) -> Tensor:
    """Adam, written out: importing torch.optim takes longer than the whole search."""
    mean, spread = torch.zeros_like(points), torch.zeros_like(points)
    for step in range(1, stage.steps + 1):
        rate, softness = (
            start * (end / start) ** (step / stage.steps) for start, end in (stage.rate, stage.softness)
        )
        with torch.enable_grad():
            value = objective.value(
                space.sides(points.requires_grad_()), _batch(objective, stage.batch, generator), softness
            )
            (gradient,) = torch.autograd.grad(value.sum(), points)
        mean, spread = mean.lerp_(gradient, 0.2), spread.lerp_(gradient.square(), 0.05)
        points = points.detach() + rate * (mean / (1 - 0.8**step)) / (
            (spread / (1 - 0.95**step)).sqrt_() + 1e-9
        )
        if space.is_free:
            order = space.ordering(points)
            points, mean, spread = (each.gather(1, order) for each in (points, mean, spread))
        points = space.pulled_inside(points, 2)
    return space.pulled_inside(points, 500)
