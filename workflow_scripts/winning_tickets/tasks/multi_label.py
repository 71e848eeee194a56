"""Each text has any number of classes. A label is a row of booleans, one for each class."""

from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from winning_tickets.files import Json
from winning_tickets.tasks import collapse
from winning_tickets.tasks.classification import TEMPERATURE, Classification
from winning_tickets.tasks.counts import Counts, Formula, counts_by_row, f1_by_class, micro_f1
from winning_tickets.tasks.task import Array

if TYPE_CHECKING:
    from pandas import Series
    from torch import Tensor


class MultiLabel(Classification):
    kind = "multi_label"
    problem_type = "multi_label_classification"
    metrics = ("micro_f1", "macro_f1", "accuracy")

    def encode(self, labels: "Series") -> Array:
        """Each of `labels` is a tuple of class names."""
        import pandas as pd

        set_of_row, sets = labels.factorize()
        names = pd.Series(list(sets), dtype=object).explode().dropna()
        matrix = np.zeros((len(sets), len(self.classes)), bool)
        matrix[names.index, pd.Index(self.classes).get_indexer(pd.Index(names))] = True
        return np.asarray(matrix[set_of_row])

    def decode(self, labels: Array) -> list[Any]:
        return [tuple(compress(self.classes, row)) for row in labels.tolist()]

    def strata(self, labels: Array) -> Array:
        """Each row's rarest class, so that rare classes reach every split."""
        rarest_first = np.argsort(labels.sum(axis=0), kind="stable")
        return np.where(
            labels.any(axis=1), rarest_first[labels[:, rarest_first].argmax(axis=1)], -1
        )

    def indicators(self, labels: Array) -> Array:
        return labels

    def balanced_weights(self, labels: Array) -> Array:
        """The rows that have a class then weigh as much as those that lack it."""
        rows = labels.sum(axis=0)
        return np.asarray(np.maximum(len(labels) - rows, 1) / np.maximum(rows, 1))

    def loss(self, logits: "Tensor", labels: "Tensor", weights: "Tensor | None" = None) -> "Tensor":
        """A text's loss is the mean over the classes, as in transformers."""
        from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

        total = cross_entropy(logits, labels.to(logits.dtype), pos_weight=weights, reduction="sum")
        return total / logits.shape[1]

    def distillation_loss(self, logits: "Tensor", teacher_logits: "Tensor") -> "Tensor":
        """The KL divergence of each class's yes or no, summed, since most add next to nothing."""
        from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

        soft = (teacher_logits / TEMPERATURE).sigmoid()
        student, teacher = (
            cross_entropy(z / TEMPERATURE, soft, reduction="sum") for z in (logits, teacher_logits)
        )
        return TEMPERATURE**2 * (student - teacher)

    def predictions(self, logits: Array) -> Array:
        return logits > 0

    def probabilities(self, logits: Array) -> Array:
        from scipy.special import expit

        return np.asarray(expit(logits))

    def explained_value(self, logits: Array, output: int) -> Array:
        return logits[:, output]

    def counts(self, labels: Array, predictions: Array) -> Counts:
        return np.asarray(counts_by_row(labels, predictions).sum(axis=1, dtype=float))

    def all_scores(self, labels: Array, logits: Array) -> Json:
        from sklearn import metrics

        pair = (labels, self.predictions(logits))
        return {
            "accuracy": float(metrics.accuracy_score(*pair)),
            "macro_f1": float(metrics.f1_score(*pair, average="macro", zero_division=0)),
            "micro_f1": float(metrics.f1_score(*pair, average="micro", zero_division=0)),
            "loss": self.mean_loss(labels, logits),
            **self._signs_of_skill(*pair),
        }

    def _signs_of_skill(self, labels: Array, predictions: Array) -> Json:
        cells = (2 * labels + predictions).T
        by_class = [np.bincount(own, minlength=4).reshape(2, 2).tolist() for own in cells]
        return {"confusion_by_class": by_class}

    def _guesses(self, scores: Json) -> bool:
        return collapse.has_collapsed(*scores["confusion_by_class"])

    @property
    def _formula(self) -> Formula:
        if self.metric == "micro_f1":
            return micro_f1
        return lambda counts: f1_by_class(counts).mean(axis=-1)

    def _changes_of_one_prediction(self, counts: Counts) -> Counts:
        """Each class is given once more: rightly, or wrongly."""
        own = np.eye(counts.shape[1])
        return np.concatenate([[own, 0 * own, own], [0 * own, 0 * own, own]], axis=1)
