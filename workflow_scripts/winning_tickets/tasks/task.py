"""What every kind of task must say.

torch, pandas, SciPy and scikit-learn are imported where they are used. They take seconds to
import, and the planner holds a task too.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from winning_tickets.files import Json

if TYPE_CHECKING:
    from pandas import Series
    from torch import Tensor

Array = NDArray[Any]
# Each metric's name within a sentence.
METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro-F1",
    "micro_f1": "micro-F1",
    "f1": "F1",
    "mcc": "MCC",
    "pearson": "Pearson's r",
    "spearman": "Spearman's rho",
}
# A run and its export both compute in fp32, and differ only in the order of their sums.
_LOGIT_TOLERANCE = 1e-3


class Estimate(NamedTuple):
    """A score, with what bounds on it need to know of the rows."""

    # One for each row, with the score as their mean. Their spread is the luck of the rows.
    pseudo_values: Array
    # The most that the score would move if one row were predicted otherwise.
    largest_influence: float

    @property
    def score(self) -> float:
        return float(self.pseudo_values.mean())

    @classmethod
    def of_accuracy(cls, right: Array) -> Self:
        return cls(right.astype(float), 1 / len(right))

    @classmethod
    def of_influences(cls, score: float, influences: Array, unseen: float) -> Self:
        """`influences` has what each row adds to the score, and `unseen` what a row could cost."""
        centred = influences - influences.mean()
        return cls(score + len(centred) * centred, max(unseen, float(abs(centred).max())))


@dataclass(frozen=True)
class Task(ABC):
    """Labels and predictions are arrays as `encode` makes them, with a row for each text."""

    # The value of `data.task`, and what transformers calls it.
    kind: ClassVar[str]
    problem_type: ClassVar[
        Literal["single_label_classification", "multi_label_classification", "regression"]
    ]
    # The metrics that suit it. The first is the default.
    metrics: ClassVar[tuple[str, ...]]
    has_classes: ClassVar[bool] = True

    # The score that picks a run's epoch and decides verdicts.
    metric: str
    # The class whose F1 is the metric `f1`, if the config says which.
    chosen_positive: str | None = None
    # The names of the model's outputs, which are known once the data is read.
    classes: tuple[str, ...] = ()

    def with_classes(self, classes: Iterable[str]) -> Self:
        return replace(self, classes=tuple(classes))

    @property
    def positive_class(self) -> str | None:
        return None

    @abstractmethod
    def encode(self, labels: "Series") -> Array:
        """From labels as tables hold them."""

    @abstractmethod
    def decode(self, labels: Array) -> list[Any]:
        """To labels as tables hold them."""

    @abstractmethod
    def strata(self, labels: Array) -> Array:
        """A number for each row. Splits and samples take the same share of each."""

    @abstractmethod
    def loss(self, logits: "Tensor", labels: "Tensor", weights: "Tensor | None" = None) -> "Tensor":
        """Summed over the texts. `weights` has one weight for each class."""

    @abstractmethod
    def distillation_loss(self, logits: "Tensor", teacher_logits: "Tensor") -> "Tensor":
        """Summed over the texts."""

    @abstractmethod
    def predictions(self, logits: Array) -> Array: ...

    @abstractmethod
    def explained_value(self, logits: Array, output: int) -> Array:
        """What explainers share out among the words: a class's log-odds, or the score."""

    @abstractmethod
    def score(self, labels: Array, predictions: Array) -> float:
        """The value of the metric."""

    @abstractmethod
    def estimate(self, labels: Array, predictions: Array) -> Estimate: ...

    @abstractmethod
    def all_scores(self, labels: Array, logits: Array) -> Json:
        """What metrics.json records of one split."""

    def has_collapsed(self, scores: Json) -> bool:
        """Whether, by `all_scores`, a model is not clearly better than guessing."""
        return "without_labels" not in scores and self._guesses(scores)

    def guesses(self, labels: Array, predictions: Array) -> bool:
        """The same, from the predictions themselves."""
        return self._guesses(self._signs_of_skill(labels, predictions))

    @abstractmethod
    def _signs_of_skill(self, labels: Array, predictions: Array) -> Json:
        """Those of `all_scores` that `_guesses` reads."""

    @abstractmethod
    def _guesses(self, scores: Json) -> bool: ...

    def are_same_logits(self, found: Array, expected: Array) -> bool:
        # A score's rounding errors grow with its unit.
        unit = 1 if self.has_classes else np.abs(expected).max()
        return np.allclose(found, expected, rtol=_LOGIT_TOLERANCE, atol=_LOGIT_TOLERANCE * unit)

    def rows_factor(self, shares: Mapping[str, float]) -> float:
        """How many times more rows than accuracy the metric needs, for bounds of equal width.

        `shares` has the fraction of the rows that each class has.
        """
        return 1.0

    def mean_loss(self, labels: Array, logits: Array) -> float:
        import torch

        return (self.loss(torch.from_numpy(logits), torch.from_numpy(labels)) / len(labels)).item()
