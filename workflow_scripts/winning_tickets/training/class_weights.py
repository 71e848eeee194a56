"""How much each class counts in the loss."""

import numpy as np

from winning_tickets.labels import class_named
from winning_tickets.models.examples import Examples
from winning_tickets.settings.hashed import Training
from winning_tickets.tasks import Task
from winning_tickets.tasks.classification import Classification
from winning_tickets.tasks.task import Array


def class_weights(training: Training, task: Task, train: Examples) -> Array | None:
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
