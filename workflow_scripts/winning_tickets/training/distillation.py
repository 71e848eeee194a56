"""Knowledge distillation: a run learns to imitate a teacher, and sees no labels.

Any method gets it by setting a run's `teacher`.
"""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from winning_tickets.devices.compute import Tensors
from winning_tickets.models.classifier import Classifier
from winning_tickets.tasks import Task

_WEIGHT_OF_HIDDEN_STATES = 5


def distillation_loss(
    student: Classifier, teacher: Classifier, inputs: Tensors, task: Task
) -> Tensor:
    """Summed over the batch: the outputs' divergence, plus the hidden states' weighted error."""
    logits, hidden = student.logits_and_hidden(inputs)
    with torch.no_grad():
        teacher_logits, teacher_hidden = teacher.logits_and_hidden(inputs)
    of_outputs = task.distillation_loss(logits, teacher_logits)
    # Each layer's error is relative, since layers differ in the scale of their states. The zero
    # rows of filler tokens lower both means alike, so they leave the ratio as it is.
    errors = [
        mse_loss(state, target) / target.square().mean()
        for state, target in zip(hidden, teacher_hidden, strict=True)
    ]
    return of_outputs + _WEIGHT_OF_HIDDEN_STATES * len(logits) * torch.stack(errors).mean()
