"""What a rule must answer. Nothing outside a rule's own file asks which rule it is.

G is the number of objects and P that of positives. A `Lattice` may hold the objects of many pictures.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from torch import Tensor

from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import Pairs, Source
from anchorviz.core.predictions import Predicted
from anchorviz.detector.matcher import Matcher
from anchorviz.errors import UsageError


class Assignment(NamedTuple):
    # In anchor order.
    positives: Pairs
    # Tensor[P] of bool: positives that the object gets only because it would otherwise have none.
    is_forced: Tensor
    # The indices of the anchors that are neither positive nor background.
    ignored: Tensor
    # Tensor[G]. A rule that has no use for IoU gives None, and need not fill in its positives' IoUs either.
    best_iou: Tensor | None
    # Tensor[P]: what each positive's class score is trained towards, where the rule sets that.
    target_scores: Tensor | None = None


class Covering(NamedTuple):
    """Tensors with one entry an object."""

    best_iou: Tensor
    # Whether an anchor suits it, whatever other objects take.
    covered: Tensor
    # By the key of each of the rule's `metrics`.
    metrics: dict[str, Tensor]


class Counts(NamedTuple):
    """How many positives there are, as tensors of integers."""

    per_object: Tensor
    # One entry for each shape of each level.
    per_shape: Tensor

    @staticmethod
    def of(positives: Pairs, lattice: Lattice) -> "Counts":
        return Counts(
            per_object=positives.object.bincount(minlength=len(lattice.picture)),
            per_shape=positives.shape.bincount(minlength=lattice.shape_count),
        )


class Metric(NamedTuple):
    """A measure of a rule's own, reported as its mean over the objects."""

    key: str
    label: str
    decimals: int
    meaning: str


class Goal(NamedTuple):
    """What `fit` seeks under a rule. Sides and distances have x and y as their first axis."""

    # A shape's score for an object, from the shape's sides, the object's, and the distance between their centres.
    score: Callable[[Tensor, Tensor, Tensor], Tensor]
    # Whether the score depends on that distance.
    uses_grid: bool
    # An object is covered from this score up. None when only the mean score counts.
    threshold: float | None
    # Sizes stay between these multiples of their level's step. Coverage alone would put huge anchors on the finest.
    size_band: tuple[float, float] = (0.5, 10.0)
    # The metric that comes before recall. Without one, recall comes first and mean best IoU second.
    leading_metric: str | None = None


class Rule(ABC):
    # The reasons that `explain` gives, in the order in which they are listed when their counts tie.
    # Each has its meaning in plain words, as a template over the matcher, `m`.
    reasons: ClassVar[dict[str, str]]
    metrics: ClassVar[tuple[Metric, ...]] = ()
    recall_label: ClassVar[str] = "recall"
    recall_meaning: ClassVar[str] = "the share of the objects that are covered"
    # What an object that is not covered is: in a sentence, and at the head of a column.
    missed_words: ClassVar[str] = "missed"
    missed_label: ClassVar[str] = "missed"
    # What an audit calls an object that is not covered, and yet gets something.
    uncovered_status: ClassVar[str] = "forced only"
    uncovered_meaning: ClassVar[str] = "not covered, so training makes do with an anchor that fits badly"
    # What `assign` finds without a model's predictions.
    finds: ClassVar[str] = "positive"
    finds_meaning: ClassVar[str] = "an anchor that training teaches to find the object"
    # What makes an object covered, to follow "An object is covered when". A template over the matcher, `m`.
    covered_when: ClassVar[str]
    # Whether one anchor can be positive for several objects.
    shares_anchors: ClassVar[bool] = False
    # Whether an anchor's IoU with an object says anything. That of a point's square does not.
    uses_iou: ClassVar[bool] = True
    # Whether that IoU is what decides a match.
    decides_by_iou: ClassVar[bool] = False
    # Whether it has an `assign_by_predictions`. Then `assign` finds only candidates.
    uses_predictions: ClassVar[bool] = False
    # For a rule without a `goal`: why fitting has no meaning here.
    why_not_fitted: ClassVar[str] = ""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher

    def fine_print(self) -> list[str]:
        """Sentences that explain the matcher's settings."""
        return []

    def considered(self, source: Source) -> Source:
        """The source with only the anchors that the rule looks at."""
        return source

    @abstractmethod
    def assign(self, source: Source) -> Assignment:
        """The positives, as the framework's training would have them."""

    def assign_by_predictions(self, source: Source, predicted: Predicted) -> Assignment:
        """The final positives of one picture, under a rule that `uses_predictions`."""
        raise NotImplementedError

    @abstractmethod
    def cover(self, lattice: Lattice) -> Covering:
        """Which objects are covered. Advice and fitting ask this often, so it is worth making quick."""

    def cover_and_count(self, lattice: Lattice) -> tuple[Covering, Counts]:
        """Also count the positives. A rule overrides it where the two share their work."""
        return self.cover(lattice), Counts.of(self.assign(lattice).positives, lattice)

    @abstractmethod
    def explain(self, lattice: Lattice, missed: Tensor) -> dict[str, Tensor]:
        """For the objects at the places `missed`, a mask of those to which each reason applies. The last wins."""

    def goal(self) -> Goal:
        """What `fit` seeks. A rule has either this or a `why_not_fitted`."""
        raise UsageError(self.why_not_fitted)

    def searched_corners(self, lattice: Lattice) -> Tensor:
        """The objects' corners as the rule looks for anchors in them: a rule may enlarge small ones."""
        return lattice.corners

    def learnable(self, sides: Tensor) -> Tensor | None:
        """Which objects, of sides [2, G], fitting should serve; None for all. An error if there are none."""
        return None

    def lattice_of(self, source: Source) -> Lattice:
        if not isinstance(source, Lattice):
            raise UsageError(
                f"the rule {self.matcher.rule!r} works on cells, so it needs a layout in place of explicit anchors"
            )
        return source
