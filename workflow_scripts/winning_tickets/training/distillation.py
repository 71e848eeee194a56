"""Knowledge distillation: a run learns to imitate a teacher, and sees no labels.

Any method gets it by giving a run a `Teacher` to learn from.
"""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Rows, in_batches
from winning_tickets.tasks import Task
from winning_tickets.training.budgets import MOST_REMEMBERED_BYTES

log = logging.getLogger(__name__)

_WEIGHT_OF_HIDDEN_STATES = 5

# As `Classifier.logits_and_hidden` gives them.
Outputs = tuple[Tensor, list[Tensor]]


class Lesson(NamedTuple):
    """The teacher's outputs for a batch, or for one of its parts."""

    logits: Tensor
    hidden: list[Tensor]
    # For each layer, what its error counts for, so that the parts' losses add up to the batch's.
    weights: list[Tensor] | None = None


def distillation_loss(student: Outputs, lesson: Lesson, task: Task) -> Tensor:
    """Summed over the texts: the outputs' divergence, plus the hidden states' weighted error."""
    logits, hidden = student
    of_outputs = task.distillation_loss(logits, lesson.logits)
    # A cut student may have fewer states. Its last one is still held to the teacher's last.
    layers = [*range(len(hidden) - 1), -1]
    # Each layer's error is relative, since layers differ in the scale of their states. The zero
    # rows of filler tokens lower both means alike, so they leave the ratio as it is.
    errors = [
        mse_loss(state, lesson.hidden[layer]) / lesson.hidden[layer].square().mean()
        for state, layer in zip(hidden, layers, strict=True)
    ]
    if lesson.weights:
        errors = [error * lesson.weights[n] for error, n in zip(errors, layers, strict=True)]
    return of_outputs + _WEIGHT_OF_HIDDEN_STATES * len(logits) * torch.stack(errors).mean()


class Distillation:
    # The student is to copy the teacher's states, and dropout would only add noise to them.
    uses_dropout = False

    def __init__(self, teacher: nn.Module, task: Task, compute: Compute) -> None:
        self.task = task
        self._classifier = Classifier(teacher.to(compute.device).eval(), compute)
        # By training row, its logits and then its hidden states.
        self._remembered: dict[int, tuple[Tensor, ...]] = {}

    @torch.no_grad()
    def outputs(self, inputs: Tensors, rows: Rows | None = None) -> Outputs:
        if rows is None or not self._remembered:
            return self._classifier.logits_and_hidden(inputs)
        by_output = zip(*(self._remembered[row] for row in rows), strict=True)
        logits, *hidden = (torch.cat(parts).float() for parts in by_output)
        return logits, hidden

    def loss(self, classifier: Classifier, inputs: Tensors, target: Lesson) -> Tensor:
        return distillation_loss(classifier.logits_and_hidden(inputs), target, self.task)

    def targets(self, inputs: list[Tensors], parts: Sequence[Rows | None]) -> list[Lesson]:
        lessons = [Lesson(*self.outputs(*part)) for part in zip(inputs, parts, strict=True)]
        if len(lessons) == 1:
            return lessons
        # (parts, layers)
        squares = torch.stack([torch.stack([h.square().sum() for h in x.hidden]) for x in lessons])
        shares, texts = squares / squares.sum(dim=0), sum(len(x.logits) for x in lessons)
        return [
            lesson._replace(weights=list(share * texts / len(lesson.logits)))
            for lesson, share in zip(lessons, shares, strict=True)
        ]

    def remember(self, train: Examples, batch_size: int, tick: Callable[[], None]) -> None:
        """Computes the outputs once for all epochs, if they fit.

        A teacher's pass costs more than a whole step of a student that is a quarter of its size.
        """
        config = self._classifier.model.config
        values = int(train.lengths.sum()) * (config.num_hidden_layers - 1) * config.hidden_size
        if values * torch.bfloat16.itemsize > MOST_REMEMBERED_BYTES:
            return
        log.info("Running the teacher on the training rows")
        for rows in in_batches(np.argsort(train.lengths, kind="stable"), batch_size):
            logits, (*inner, last) = self.outputs(self._classifier.inputs(train, rows))
            by_text = (state.bfloat16().split(train.lengths[rows].tolist()) for state in inner)
            outputs = zip(logits.split(1), *by_text, last.split(1), strict=True)
            self._remembered.update(zip(rows.tolist(), outputs, strict=True))
            tick()
