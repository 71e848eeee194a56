"""The score of a model that reads no text."""

import numpy as np

from winning_tickets.analysis.paired import answers
from winning_tickets.artifacts.run import Run
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.tasks import MultiLabel

_COMMONEST = 3


def trivial_score(dataset: DatasetPlan, run: Run) -> float:
    """The best score on the run's test rows of giving them all one answer."""
    task = dataset.task_of(run)
    if not task.has_classes:
        return 0.0
    labels = task.encode(answers(dataset.folder(run), "test")["label"])
    distinct, counts = np.unique(labels, axis=0, return_counts=True)
    constants = list(distinct[np.argsort(-counts)[:_COMMONEST]])
    if isinstance(task, MultiLabel):
        constants.append(np.ones_like(labels[0]))
    return max(task.score(labels, np.broadcast_to(one, labels.shape)) for one in constants)
