"""What a label is: its loss, its prediction and its metrics. There is a class for each kind."""

from winning_tickets.tasks.classification import Classification
from winning_tickets.tasks.multi_label import MultiLabel
from winning_tickets.tasks.regression import Regression
from winning_tickets.tasks.single_label import SingleLabel
from winning_tickets.tasks.task import METRIC_NAMES, Array, Estimate, Task

__all__ = ["SINGLE_LABEL", "TASKS", "MultiLabel", "Regression", "SingleLabel", "Task", "task_named"]
__all__ += ["METRIC_NAMES", "Array", "Classification", "Estimate"]

# By the value of `data.task`.
TASKS: dict[str, type[Task]] = {task.kind: task for task in (SingleLabel, MultiLabel, Regression)}


def task_named(kind: str | None, metric: str | None = None, positive: str | None = None) -> Task:
    """None stands for the default, as it does in stored settings."""
    task = TASKS[kind or SingleLabel.kind]
    return task(metric or task.metrics[0], positive)


SINGLE_LABEL = task_named(None)
