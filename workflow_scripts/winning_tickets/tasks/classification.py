"""What tasks with one label a text and with several have in common: metrics made of counts."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from winning_tickets.tasks.counts import Counts, Formula, counts_by_row
from winning_tickets.tasks.task import Array, Estimate, Task

# Distillation softens both models' probabilities by this factor (Hinton et al. 2015).
TEMPERATURE = 2
_COUNTS_AT_ONCE = 100_000


class Classification(Task):
    @abstractmethod
    def probabilities(self, logits: Array) -> Array: ...

    @abstractmethod
    def indicators(self, labels: Array) -> Array:
        """(rows, classes): whether each row has each class."""

    @abstractmethod
    def balanced_weights(self, labels: Array) -> Array:
        """The weights of `training.class_weights: balanced`."""

    @abstractmethod
    def counts(self, labels: Array, predictions: Array) -> Counts: ...

    @property
    @abstractmethod
    def _formula(self) -> Formula:
        """The metric's, unless that is accuracy."""

    @abstractmethod
    def _changes_of_one_prediction(self, counts: Counts) -> Counts:
        """What a changed prediction may add to the counts, or take from them."""

    def right(self, labels: Array, predictions: Array) -> Array:
        """Whether each row's prediction is wholly right."""
        return np.asarray((labels == predictions).reshape(len(labels), -1).all(axis=1))

    def score(self, labels: Array, predictions: Array) -> float:
        if self.metric == "accuracy":
            return float(self.right(labels, predictions).mean())
        return float(self._formula(self.counts(labels, predictions)))

    def estimate(self, labels: Array, predictions: Array) -> Estimate:
        if self.metric == "accuracy":
            return Estimate.of_accuracy(self.right(labels, predictions))
        counts, rows = self.counts(labels, predictions), len(labels)
        score = float(self._formula(counts))
        # The jackknife: each row is left out in turn.
        influences = (score - self._scores_without(counts, labels, predictions)) * (rows - 1) / rows

        # A rare class that is always found moves no score when a row is left out. A miss would.
        changes = self._changes_of_one_prediction(counts)
        changed = counts[:, None] + np.concatenate([changes, -changes], axis=1)
        hits, true, predicted = changed
        possible = ((hits >= 0) & (hits <= true) & (hits <= predicted)).all(axis=1)
        unseen = abs(self._formula(changed[:, possible]) - score).max(initial=0)
        return Estimate.of_influences(score, influences, float(unseen))

    def _scores_without(self, counts: Counts, labels: Array, predictions: Array) -> Array:
        step, scores = max(1, _COUNTS_AT_ONCE // len(self.classes)), []
        for start in range(0, len(labels), step):
            rows = (self.indicators(side[start : start + step]) for side in (labels, predictions))
            scores.append(self._formula(counts[:, None] - counts_by_row(*rows)))
        return np.concatenate(scores)

    def rows_factor(self, shares: Mapping[str, float]) -> float:
        """Assumes that two models disagree on like shares of each class's rows."""
        share = np.array([value for value in shares.values() if value])
        match self.metric:
            case "balanced_accuracy" | "macro_f1":
                return float((1 / share).mean() / len(share))
            case "micro_f1":
                return float(1 / share.sum())
            case "f1":
                return 1 / (2 * shares[str(self.positive_class)])
            case "mcc":
                return float(len(share) / (len(share) - 1) / (1 - (share**2).sum()))
        return 1.0
