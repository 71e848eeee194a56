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

from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Rows, in_batches
from winning_tickets.models.projection import Projection
from winning_tickets.tasks import Task
from winning_tickets.training.budgets import MOST_REMEMBERED_BYTES

log = logging.getLogger(__name__)

_BATCHES_BETWEEN_REPORTS = 500

# As `Classifier.logits_and_hidden` gives them.
Outputs = tuple[Tensor, list[Tensor]]


class Lesson(NamedTuple):
    """The teacher's outputs for a batch, or for one of its parts."""

    logits: Tensor
    hidden: list[Tensor]
    # For each layer, what its error counts for, so that the parts' losses add up to the batch's.
    weights: list[Tensor] | None = None


def distillation_loss(
    student: Outputs, lesson: Lesson, task: Task, weight_of_states: float
) -> Tensor:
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
    return of_outputs + weight_of_states * len(logits) * torch.stack(errors).mean()


class Remembered:
    """A teacher's outputs for some texts, on the CPU. Its inner states are rounded to `dtype`."""

    def __init__(self, texts: Examples, rows: Rows, sample: Outputs, dtype: torch.dtype) -> None:
        logits, (*inner, last) = sample
        self._slots = np.full(len(texts), -1)
        self._slots[rows] = np.arange(len(rows))
        self._lengths = texts.lengths[rows]
        self._starts = self._lengths.cumsum() - self._lengths
        self._logits, self._last = (torch.empty(len(rows), own.shape[1]) for own in (logits, last))
        self._inner = torch.empty(len(inner), int(self._lengths.sum()), last.shape[1], dtype=dtype)

    def __contains__(self, rows: Rows) -> bool:
        return bool((self._slots[rows] >= 0).all())

    def __setitem__(self, rows: Rows, outputs: Outputs) -> None:
        slots, largest = self._slots[rows], torch.finfo(self._inner.dtype).max
        self._logits[slots], (*inner, self._last[slots]) = outputs
        for stored, state in zip(self._inner, inner, strict=True):
            stored[self._places(slots)] = state.clamp(-largest, largest).to(stored.dtype)

    def __getitem__(self, rows: Rows) -> Outputs:
        slots = self._slots[rows]
        inner = self._inner.index_select(1, self._places(slots)).float()
        return self._logits[slots], [*inner, self._last[slots]]

    def _places(self, slots: Rows) -> Tensor:
        lengths = self._lengths[slots]
        shifts = self._starts[slots] - (lengths.cumsum() - lengths)
        return torch.from_numpy(np.arange(lengths.sum()) + shifts.repeat(lengths))


class Distillation:
    # The student is to copy the teacher's states, and dropout would only add noise to them.
    uses_dropout = False
    weight_of_states: float = 5
    remembers_in = torch.bfloat16

    def __init__(self, teacher: nn.Module, task: Task, compute: Compute) -> None:
        self.task = task
        self._classifier = Classifier(teacher.to(compute.device).eval(), compute)
        self._remembered: Remembered | None = None

    @torch.no_grad()
    def outputs(self, inputs: Tensors, rows: Rows | None = None) -> Outputs:
        if rows is None or not self._remembered or rows not in self._remembered:
            return self._computed(inputs)
        return self._remembered[rows]

    def _computed(self, inputs: Tensors) -> Outputs:
        return self._classifier.logits_and_hidden(inputs)

    def loss(self, classifier: Classifier, inputs: Tensors, target: Lesson) -> Tensor:
        return distillation_loss(
            classifier.logits_and_hidden(inputs), target, self.task, self.weight_of_states
        )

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

    def remember(self, texts: Examples, training: Training, tick: Callable[[], None]) -> None:
        """Computes the outputs once for all epochs, for as many of the shortest texts as fit.

        A teacher's pass costs more than a whole step of a student that is a quarter of its size.
        """
        rows = np.argsort(texts.lengths, kind="stable")
        _, (*inner, last) = sample = self.outputs(self._classifier.inputs(texts, rows[:1]))
        by_token = len(inner) * last.shape[1] * self.remembers_in.itemsize
        rows = rows[
            (by_token * texts.lengths[rows] + last.nbytes).cumsum() <= MOST_REMEMBERED_BYTES
        ]
        if len(rows) < len(texts) and training.batches == "random":
            # Nearly every batch would have a text that is not among them.
            return
        remembered = Remembered(texts, rows, sample, self.remembers_in)
        for number, batch in enumerate(in_batches(rows, training.batch_size)):
            if number % _BATCHES_BETWEEN_REPORTS == 0:
                done = number * training.batch_size
                log.info("Running the teacher: %d of %d texts", done, len(rows))
            remembered[batch] = self.outputs(self._classifier.inputs(texts, batch))
            tick()
        self._remembered = remembered


class ProjectedDistillation(Distillation):
    """Of a student that is narrower than its teacher."""

    # It learns more from the states, which say something of every token, than from the outputs.
    weight_of_states = 100
    # The student's errors are much larger than this type's rounding.
    remembers_in = torch.float8_e4m3fn

    def __init__(
        self, teacher: nn.Module, task: Task, compute: Compute, projection: Projection
    ) -> None:
        super().__init__(teacher, task, compute)
        self._projection = projection

    def _computed(self, inputs: Tensors) -> Outputs:
        logits, hidden = super()._computed(inputs)
        return logits, self._projection.of_layers(hidden)
