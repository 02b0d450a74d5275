"""A head's raw outputs, checked and brought to one form: four offsets and a probability a class, for each anchor."""

import torch
from torch import Tensor

from anchorviz.core.boxes import as_tensor
from anchorviz.detector.arrays import ArrayLike
from anchorviz.detector.coder import Coder
from anchorviz.detector.head import Head
from anchorviz.errors import UsageError


def per_anchor(values: ArrayLike, name: str, count: int, columns: int | None = None) -> Tensor:
    """Tensor[count, any], from that or its transpose, or a batch of one. `columns` only words the refusal."""
    tensor = as_tensor(values, name).detach().float()
    rows = tensor[0] if tensor.ndim == 3 and len(tensor) == 1 else tensor
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or count not in rows.shape:
        raise _wrong_shape(name, tensor, count, columns)
    return rows if len(rows) == count else rows.T


def four_offsets(values: ArrayLike, count: int, coder: Coder) -> Tensor:
    """Tensor[count, 4]. A distribution over distances gives its mean, and keypoints are left out."""
    given = as_tensor(values, "offsets")
    rows = per_anchor(given, "offsets", count, coder.columns)
    columns = rows.shape[1]
    if columns == 4 or (coder.has_keypoints and columns > 4 and columns % 2 == 0):
        return rows[:, :4]
    if coder.bins and columns == coder.columns:
        distances = torch.arange(coder.bins, dtype=rows.dtype, device=rows.device)
        return torch.softmax(rows.unflatten(1, (4, coder.bins)), 2) @ distances
    raise _wrong_shape("offsets", given, count, coder.columns)


class ClassScores:
    """Each anchor's probability for each class, from `logits` or `probabilities`. An unused column 0 stays.

    Few anchors pass a threshold, so all the classes' probabilities are worked out only for those that are asked for.
    """

    def __init__(
        self,
        head: Head,
        offsets: Tensor,
        logits: "ArrayLike | None" = None,
        probabilities: "ArrayLike | None" = None,
        centreness: "ArrayLike | None" = None,
    ) -> None:
        if logits is not None and probabilities is None:
            name, given = "logits", logits
        elif probabilities is not None and logits is None:
            name, given = "probabilities", probabilities
        else:
            raise UsageError("give either `logits` or `probabilities`")
        self._head = head
        self._are_logits = logits is not None
        self._values = _shaped(given, name, offsets, head.fixed_columns)
        if self._values.shape[1] < head.columns(1):
            raise UsageError(f"{name} needs at least {head.columns(1)} columns: {head.describe(1)}, or more classes")
        # A softmax needs every column. Otherwise the best class is the one with the highest value.
        needed = self._values if head.is_softmax else _with_best_class_alone(self._values, head)
        self._check(needed if self._are_logits else self._values, name)
        self._factors = None
        if centreness is not None:
            if not head.centreness:
                raise UsageError("this head has no centre-ness; check the preset, or leave `centreness` out")
            name = f"centreness, like the {name},"
            self._factors = _shaped(centreness, name, offsets, 1)
            self._check(self._factors, name)
        # Tensor[N]: each anchor's highest.
        self.best = self._scores(needed, self._factors).amax(1)

    def of(self, anchors: Tensor) -> Tensor:
        """Tensor[these anchors, classes]"""
        return self._scores(self._values[anchors], None if self._factors is None else self._factors[anchors])

    def _scores(self, values: Tensor, factors: Tensor | None) -> Tensor:
        head = self._head
        if self._are_logits:
            values = values.softmax(1) if head.is_softmax else values.sigmoid()
        scores = values[:, _class_columns(head)]
        if head.scores == "yolo":
            scores = values[:, :1] * scores
        if factors is None:
            return scores
        scores = scores * (factors.sigmoid() if self._are_logits else factors)
        return scores.sqrt() if head.geometric_mean else scores

    def _check(self, values: Tensor, name: str) -> None:
        # NaN fails both tests.
        if self._are_logits and not values.max() < torch.inf:
            raise UsageError(f"{name} must be finite")
        if not self._are_logits and not are_probabilities(values):
            raise UsageError(f"{name} must be between 0 and 1; are they logits?")


def _shaped(given: ArrayLike, name: str, offsets: Tensor, columns: int | None) -> Tensor:
    tensor = as_tensor(given, name)
    values = per_anchor(tensor, name, len(offsets), columns)
    if columns not in (None, values.shape[1]) or not values.numel():
        raise _wrong_shape(name, tensor, len(offsets), columns)
    return values.to(offsets.device)


def are_probabilities(values: Tensor) -> bool:
    lowest, highest = values.aminmax()
    return bool(0 <= lowest <= highest <= 1 + 1e-3)


def _class_columns(head: Head) -> slice:
    match head.scores:
        case "background-first" | "background-or-object" | "sigmoid-background-first" | "yolo":
            return slice(1, None)
        case "background-last":
            return slice(0, -1)
    return slice(0, None)


def _with_best_class_alone(values: Tensor, head: Head) -> Tensor:
    """As if the head had one class."""
    classes = _class_columns(head)
    before, after = values[:, : classes.start], values[:, classes.stop or values.shape[1] :]
    return torch.cat([before, values[:, classes].amax(1, keepdim=True), after], 1)


def _wrong_shape(name: str, given: Tensor, count: int, columns: int | None) -> UsageError:
    return UsageError(
        f"{name} has the shape {list(given.shape)}, but these anchors need [{count}, {columns or 'scores'}]; "
        "check the preset and the picture's size"
    )
