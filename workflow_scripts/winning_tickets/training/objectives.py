"""What a run minimises: its task's loss on the labels, or `distillation.py`'s under a teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Tensors
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Rows
from winning_tickets.tasks import Array, Classification, Task
from winning_tickets.tasks.labels import class_named


class Objective(Protocol):
    task: Task
    uses_dropout: bool

    def targets(self, inputs: list[Tensors], parts: Sequence[Rows | None]) -> list[Any]:
        """One for each part of a batch. Under a CUDA graph, the rows are not known."""

    def loss(self, classifier: Classifier, inputs: Tensors, target: Any) -> Tensor:
        """Summed over the part's texts."""


@dataclass
class LabelLoss:
    task: Task
    class_weights: Tensor | None = None
    uses_dropout = True

    @classmethod
    def of(cls, training: Training, task: Task, train: Examples, device: torch.device) -> Self:
        weights = _class_weights(training, task, train)
        return cls(task, None if weights is None else torch.from_numpy(weights).to(device))

    def targets(self, inputs: list[Tensors], parts: Sequence[Rows | None]) -> list[Tensor]:
        return [part["labels"] for part in inputs]

    def loss(self, classifier: Classifier, inputs: Tensors, target: Tensor) -> Tensor:
        return self.task.loss(classifier.logits(inputs), target, self.class_weights)


class OutputLoss(LabelLoss):
    """The labels are a tutor's logits."""

    # The texts are many and the targets exact, so dropout would only slow the learning.
    uses_dropout = False

    def loss(self, classifier: Classifier, inputs: Tensors, target: Tensor) -> Tensor:
        return self.task.distillation_loss(classifier.logits(inputs), target)


def _class_weights(training: Training, task: Task, train: Examples) -> Array | None:
    if training.class_weights is None:
        return None
    assert isinstance(task, Classification)
    if training.class_weights == "balanced":
        return task.balanced_weights(train.labels).astype(np.float32)
    given = {
        class_named(name, task.classes, "training.class_weights"): weight
        for name, weight in training.class_weights
    }
    return np.array([given.get(name, 1) for name in task.classes], np.float32)
