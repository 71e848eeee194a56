"""Each text has one class. A label is the index of that class."""

import math
import re
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.tasks import collapse
from winning_tickets.tasks import counts as formulas
from winning_tickets.tasks.classification import TEMPERATURE, Classification
from winning_tickets.tasks.counts import Counts, Formula
from winning_tickets.tasks.labels import class_named
from winning_tickets.tasks.task import Array

if TYPE_CHECKING:
    from pandas import Series
    from torch import Tensor


class SingleLabel(Classification):
    kind = "single_label"
    problem_type = "single_label_classification"
    metrics = ("accuracy", "balanced_accuracy", "macro_f1", "micro_f1", "f1", "mcc")

    @property
    def positive_class(self) -> str | None:
        """The class of F1 and of the true positive rate. Only a task with two classes has one."""
        if self.metric != "f1":
            return self.classes[1] if len(self.classes) == 2 else None
        if len(self.classes) != 2:
            raise UserError(
                f"metric: f1 is that of one of two classes, but the data has {len(self.classes)}. "
                "Choose macro_f1, or join classes with data.labels."
            )
        if self.chosen_positive:
            return class_named(self.chosen_positive, self.classes, "positive_class")
        first, last = self.classes
        is_negation = re.fullmatch(rf"(no|non|not|un)[-_ ]?{re.escape(first)}", last, re.IGNORECASE)
        return first if is_negation else last

    def encode(self, labels: "Series") -> Array:
        import pandas as pd

        return pd.Index(self.classes).get_indexer(pd.Index(labels)).astype(np.int64)

    def decode(self, labels: Array) -> list[Any]:
        return [self.classes[label] for label in labels]

    def strata(self, labels: Array) -> Array:
        return labels

    def indicators(self, labels: Array) -> Array:
        return np.asarray(labels[:, None] == np.arange(len(self.classes)))

    def balanced_weights(self, labels: Array) -> Array:
        rows = np.bincount(labels, minlength=len(self.classes))
        return np.asarray(len(labels) / (len(rows) * np.maximum(rows, 1)))

    def loss(self, logits: "Tensor", labels: "Tensor", weights: "Tensor | None" = None) -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, labels, weights, reduction="sum")

    def distillation_loss(self, logits: "Tensor", teacher_logits: "Tensor") -> "Tensor":
        """The KL divergence. Scaling by the squared temperature keeps the gradient's size."""
        from torch.nn.functional import kl_div

        student, teacher = ((z / TEMPERATURE).log_softmax(dim=1) for z in (logits, teacher_logits))
        return TEMPERATURE**2 * kl_div(student, teacher, reduction="sum", log_target=True)

    def predictions(self, logits: Array) -> Array:
        return np.asarray(logits.argmax(axis=-1))

    def probabilities(self, logits: Array) -> Array:
        from scipy.special import softmax

        return np.asarray(softmax(logits, axis=-1))

    def explained_value(self, logits: Array, output: int) -> Array:
        """With two classes, the log-odds are the class's logit minus the other logit."""
        from scipy.special import logsumexp

        return np.asarray(logits[:, output] - logsumexp(np.delete(logits, output, axis=1), axis=1))

    def counts(self, labels: Array, predictions: Array) -> Counts:
        sides = (labels[labels == predictions], labels, predictions)
        return np.array([np.bincount(side, minlength=len(self.classes)) for side in sides], float)

    def all_scores(self, labels: Array, logits: Array) -> Json:
        from sklearn import metrics

        pair = labels, self.predictions(logits)
        # scikit-learn warns if only one class occurs, which reports show as a collapse.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            scores: Json = {
                "accuracy": float(metrics.accuracy_score(*pair)),
                "balanced_accuracy": float(metrics.balanced_accuracy_score(*pair)),
                "macro_f1": float(metrics.f1_score(*pair, average="macro")),
                "micro_f1": float(metrics.f1_score(*pair, average="micro")),
                "mcc": float(metrics.matthews_corrcoef(*pair)),
                "loss": self.mean_loss(labels, logits),
                **self._signs_of_skill(*pair),
            }
        if name := self.positive_class:
            positive = self.classes.index(name)
            tpr, tnr = metrics.recall_score(
                *pair, labels=[positive, 1 - positive], average=None, zero_division=math.nan
            ).tolist()
            f1 = float(metrics.f1_score(*pair, pos_label=positive, zero_division=0))
            scores |= {"f1": f1, "tpr": tpr, "tnr": tnr, "positive_class": name}
        return scores

    def _signs_of_skill(self, labels: Array, predictions: Array) -> Json:
        size = len(self.classes)
        cells = np.bincount(labels * size + predictions, minlength=size**2)
        return {"confusion": cells.reshape(size, size).tolist()}

    def _guesses(self, scores: Json) -> bool:
        return collapse.has_collapsed(scores["confusion"])

    @property
    def _formula(self) -> Formula:
        if self.metric == "f1":
            positive = self.classes.index(str(self.positive_class))
            return lambda counts: formulas.f1_by_class(counts)[..., positive]
        return {
            "balanced_accuracy": formulas.balanced_accuracy,
            "macro_f1": formulas.macro_f1,
            "micro_f1": formulas.micro_f1,
            "mcc": formulas.mcc,
        }[self.metric]

    def _scores_without(self, counts: Counts, labels: Array, predictions: Array) -> Array:
        """Rows in one cell of the confusion matrix give one score, so each cell is tried once."""
        cells = labels * len(self.classes) + predictions
        _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
        return np.asarray(super()._scores_without(counts, labels[first], predictions[first])[cell])

    def _changes_of_one_prediction(self, counts: Counts) -> Counts:
        """A row of each class is found, or is mistaken for one of the two rarest classes."""
        own = np.eye(len(self.classes))
        changes = [[own, 0 * own, own - own[other]] for other in np.argsort(counts[1])[:2]]
        both = np.concatenate(changes, axis=1)
        return both[:, both[2].any(axis=1)]
