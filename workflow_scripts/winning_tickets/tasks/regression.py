"""Each text has a score. A label is that number, and the model's one output predicts it."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from winning_tickets.files import Json
from winning_tickets.tasks.collapse import CRITICAL_Z
from winning_tickets.tasks.task import Array, Estimate, Task

if TYPE_CHECKING:
    from pandas import Series
    from torch import Tensor

# The name of the model's one output.
SCORE = "score"
_MOST_STRATA, _FEWEST_ROWS_IN_A_STRATUM = 10, 100


class Regression(Task):
    kind = "regression"
    problem_type = "regression"
    metrics = ("pearson", "spearman")
    has_classes = False

    def encode(self, labels: "Series") -> Array:
        return labels.to_numpy(np.float64, copy=True)

    def decode(self, labels: Array) -> list[Any]:
        return list(labels.tolist())

    def strata(self, labels: Array) -> Array:
        """Equally large ranges of the scores."""
        count = np.clip(len(labels) // _FEWEST_ROWS_IN_A_STRATUM, 1, _MOST_STRATA)
        return np.asarray(labels.argsort(kind="stable").argsort() * count // len(labels))

    def loss(self, logits: "Tensor", labels: "Tensor", weights: "Tensor | None" = None) -> "Tensor":
        assert weights is None
        return (logits[:, 0] - labels.to(logits.dtype)).square().sum()

    def distillation_loss(self, logits: "Tensor", teacher_logits: "Tensor") -> "Tensor":
        return self.loss(logits, teacher_logits[:, 0])

    def predictions(self, logits: Array) -> Array:
        return logits[..., 0].astype(np.float64)

    def explained_value(self, logits: Array, output: int) -> Array:
        return logits[:, output]

    def score(self, labels: Array, predictions: Array) -> float:
        return _correlation(labels, predictions, by_rank=self.metric == "spearman")[0]

    def estimate(self, labels: Array, predictions: Array) -> Estimate:
        score, influences = _correlation(labels, predictions, by_rank=self.metric == "spearman")
        return Estimate.of_influences(score, influences, self.gross_error(labels) / len(labels))

    def gross_error(self, labels: Array) -> float:
        """The correlation that one badly predicted row costs, times the number of rows.

        Mirroring a score about the mean costs 2 z^2. Rows far out do most of the harm, so z^2 is
        weighted by itself, which gives twice the kurtosis.
        """
        values = _ranks(labels)[0] if self.metric == "spearman" else labels
        squares = (values - values.mean()) ** 2
        return float(
            2 * (squares**2).mean() / squares.mean() ** 2 if np.ptp(values) else len(labels)
        )

    def all_scores(self, labels: Array, logits: Array) -> Json:
        predictions = self.predictions(logits)
        return {
            "pearson": _correlation(labels, predictions, by_rank=False)[0],
            "spearman": _correlation(labels, predictions, by_rank=True)[0],
            "loss": float(np.mean((predictions - labels) ** 2)),
        }

    def _signs_of_skill(self, labels: Array, predictions: Array) -> Json:
        return {"spearman": _correlation(labels, predictions, by_rank=True)[0], "rows": len(labels)}

    def _guesses(self, scores: Json) -> bool:
        """Shuffled predictions have a rank correlation with a variance of 1 / (rows - 1)."""
        return bool(scores["spearman"] * math.sqrt(scores["rows"] - 1) <= CRITICAL_Z)


def _correlation(labels: Array, predictions: Array, by_rank: bool) -> tuple[float, Array]:
    """The correlation, and its derivative by each row's weight: the infinitesimal jackknife.

    A constant has no correlation with anything, which counts as 0.
    """
    rows = len(labels)
    if np.ptp(labels) == 0 or np.ptp(predictions) == 0:
        return 0.0, np.zeros(rows)
    ranked = [_ranks(side) for side in (labels, predictions) if by_rank]
    sides = [ranks for ranks, _ in ranked] or [labels, predictions]
    x, y = ((side - side.mean()) / side.std() for side in sides)
    r = float(np.mean(x * y))
    influences = x * y - r * (x**2 + y**2) / 2
    if by_rank:
        # A row also raises the rank of each row above it by one, and of each tie by a half.
        for (ranks, level), slopes in zip(ranked, (y - r * x, x - r * y), strict=True):
            by_level = np.bincount(level, slopes / ranks.std())
            influences += (by_level.sum() - by_level.cumsum() + by_level / 2)[level]
    return r, influences / rows


def _ranks(values: Array) -> tuple[Array, Array]:
    """Each value's rank, which ties share, and its place among the distinct values."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[level], level
