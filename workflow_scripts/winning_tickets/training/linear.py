"""The bag of words: a linear model on TF-IDF vectors, to show whether a transformer is needed.

Averaged stochastic gradient descent reads the texts chunk by chunk, so their vectors need not fit
into memory. The validation rows choose the pass to keep, which takes the place of a penalty.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import SGDClassifier, SGDRegressor

from winning_tickets.data.texts import in_chunks
from winning_tickets.files import Json
from winning_tickets.models.ngrams import Ngrams, Row
from winning_tickets.tasks import Array, Classification, Task
from winning_tickets.training import budgets

log = logging.getLogger(__name__)

_PATIENCE = 3
_FEWEST_BUCKETS, _MOST_BUCKETS = 2**10, 2**20
_ROWS_IN_A_CHUNK = 20_000
_DESCENT: Json = {"penalty": None, "learning_rate": "constant", "average": True, "random_state": 0}


class Labelled(NamedTuple):
    rows: Sequence[Row]
    # As the task encodes them.
    labels: Array


@dataclass(frozen=True)
class LinearModel:
    ngrams: Ngrams
    # (features, outputs)
    weights: Array
    bias: Array

    def logits(self, rows: Sequence[Row]) -> Array:
        chunks = map(self.ngrams.vectors, in_chunks(rows, _ROWS_IN_A_CHUNK))
        return np.concatenate([vectors @ self.weights + self.bias for vectors in chunks])

    @property
    def megabytes(self) -> float:
        return (self.weights.nbytes + self.ngrams.idf.nbytes) / 1e6


def fit_linear_model(train: Labelled, validation: Labelled, task: Task) -> LinearModel:
    learner = _learner(task, train.labels)
    # Files often have one class after the other.
    order = np.random.default_rng(0).permutation(len(train.rows))
    chunks = list(in_chunks((train.rows[place] for place in order), _ROWS_IN_A_CHUNK))
    labels = np.split(
        train.labels[order], np.cumsum([len(chunk) for chunk in chunks[:-1]], dtype=int)
    )
    characters = np.cumsum([sum(len(text) for row in chunk for text in row) for chunk in chunks])
    first_chunks = chunks[: max(1, int(sum(characters <= budgets.CHARACTERS_KEPT_AS_VECTORS)))]

    # A text has buckets for words and for characters, and a pair has each twice.
    affordable = budgets.MOST_LINEAR_WEIGHTS // (2 * len(train.rows[0]) * len(task.classes))
    buckets = np.clip(min(characters[-1] // 2, affordable), _FEWEST_BUCKETS, _MOST_BUCKETS)
    ngrams = Ngrams(int(buckets), first_chunks)
    kept = list(map(ngrams.vectors, first_chunks))

    best, best_score, best_pass = None, -math.inf, 0
    for number in range(1, budgets.linear_passes(len(order)) + 1):
        for place, (chunk, own) in enumerate(zip(chunks, labels, strict=True)):
            learner.learn(kept[place] if place < len(kept) else ngrams.vectors(chunk), own)
        model = LinearModel(ngrams, *learner.weights_and_bias())
        logits = model.logits(validation.rows)
        for shift in learner.shifts:
            score = task.score(validation.labels, task.predictions(logits + shift))
            if score > best_score:
                best, best_score, best_pass = replace(model, bias=model.bias + shift), score, number
        if number - best_pass >= _PATIENCE:
            break
    log.info("Validation %s %.4f after pass %d", task.metric, best_score, best_pass)
    assert best
    return best


def _learner(task: Task, labels: Array) -> "_Logistic | _LeastSquares":
    return _Logistic(task, labels) if isinstance(task, Classification) else _LeastSquares(labels)


class _Logistic:
    """A logistic regression for each class against the rest."""

    def __init__(self, task: Classification, labels: Array) -> None:
        self._task = task
        self._models = [SGDClassifier("log_loss", eta0=1, **_DESCENT) for _ in task.classes]
        # Taking the classes' prior log-odds off the outputs does for F1 what class weights would.
        priors = logit((task.counts(labels, labels)[0] + 1) / (len(labels) + 2))
        self.shifts = [-share * priors for share in (0, 0.25, 0.5, 1)]

    def learn(self, vectors: sparse.csr_matrix, labels: Array) -> None:
        for model, has_class in zip(self._models, self._task.indicators(labels).T, strict=True):
            model.partial_fit(vectors, has_class, classes=[False, True])

    def weights_and_bias(self) -> tuple[Array, Array]:
        weights = np.column_stack([model.coef_[0] for model in self._models])
        return weights, np.concatenate([model.intercept_ for model in self._models])


class _LeastSquares:
    """It learns standardised scores, so that one rate suits stars and prices."""

    def __init__(self, labels: Array) -> None:
        self._model = SGDRegressor(eta0=0.2, **_DESCENT)
        self._mean, self._spread = float(labels.mean()), float(labels.std()) or 1.0
        self.shifts = [np.zeros(1)]

    def learn(self, vectors: sparse.csr_matrix, labels: Array) -> None:
        self._model.partial_fit(vectors, (labels - self._mean) / self._spread)

    def weights_and_bias(self) -> tuple[Array, Array]:
        bias = self._model.intercept_.astype(float) * self._spread + self._mean
        return self._model.coef_[:, None] * self._spread, bias
