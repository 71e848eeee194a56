"""Ways to combine the predictions of several runs, and how far their errors differ."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from winning_tickets.analysis.paired import groups_in
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.data.split_files import read_table
from winning_tickets.errors import UserError
from winning_tickets.files import require
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.tasks import Array, Classification, MultiLabel, Regression, Task


class Votes(NamedTuple):
    """The predictions of an ensemble's members on one split, with the true labels."""

    task: Task
    labels: Array
    # (members, rows, outputs)
    logits: NDArray[np.float64]
    groups: Array | None = None

    @classmethod
    def read(cls, folders: Sequence[Path], split: str, task: Task) -> Self:
        """Aligns the runs' predictions by row id, since their files may differ in order."""
        tables = [read_table(require(folder, PREDICTIONS)) for folder in folders]
        tables = [table[table["split"] == split].set_index("id").sort_index() for table in tables]
        for folder, table in zip(folders, tables, strict=True):
            if not table["label"].equals(tables[0]["label"]):
                raise UserError(
                    f"{folder} and {folders[0]} differ in their {split} rows. "
                    "Delete the one whose predictions were changed, to have it made again."
                )
        logits = np.array([table["logits"].tolist() for table in tables], float)
        return cls(task, task.encode(tables[0]["label"]), logits, groups_in(tables[0]))

    @property
    def predictions(self) -> Array:
        """With a first axis for the members."""
        return self.task.predictions(self.logits)

    @property
    def mean_probabilities(self) -> Array:
        assert isinstance(self.task, Classification)
        return np.asarray(self.task.probabilities(self.logits).mean(axis=0))


def votes_by_seed(dataset: DatasetPlan, split: str) -> list[Votes]:
    """Each seed has an ensemble of its own."""
    task = dataset.task_of(dataset.baselines[0].run)
    seeds = zip(*dataset.analyses.members.values(), strict=True)
    return [Votes.read([*map(dataset.folder, runs)], split, task) for runs in seeds]


def stacking(validation: Votes, test: Votes) -> Array:
    """A linear model of the members' outputs, which is fitted on the validation rows."""
    if isinstance(test.task, Regression):
        model = LinearRegression().fit(np.hstack(list(validation.logits)), validation.labels)
        return np.asarray(model.predict(np.hstack(list(test.logits))))
    if isinstance(test.task, MultiLabel):
        by_class = zip(validation.logits.T, validation.labels.T, test.logits.T, strict=True)
        return np.column_stack([_classified(*one_class) for one_class in by_class])
    known, new = (
        np.hstack(list(log_softmax(votes.logits, axis=2))) for votes in (validation, test)
    )
    return _classified(known, validation.labels, new)


def _classified(known: Array, labels: Array, new: Array) -> Array:
    if len(np.unique(labels)) == 1:
        return np.full(len(new), labels[0])
    return np.asarray(LogisticRegression(max_iter=1000).fit(known, labels).predict(new))


def mean_score(_validation: Votes, test: Votes) -> Array:
    return np.asarray(test.predictions.mean(axis=0))


def mean_probability(_validation: Votes, test: Votes) -> Array:
    # Less a half, a probability is positive where its logit is, and the largest stays the largest.
    return test.task.predictions(test.mean_probabilities - 0.5)


def majority_vote(_validation: Votes, test: Votes) -> Array:
    """Ties go to the mean probability, which is halved so that it never outweighs a vote."""
    assert isinstance(test.task, Classification)
    votes = sum(test.task.indicators(member) - 0.5 for member in test.predictions)
    return test.task.predictions(votes + (test.mean_probabilities - 0.5) / 2)


def ensembles(task: Task) -> list[Callable[[Votes, Votes], Array]]:
    return (
        [stacking, mean_probability, majority_vote] if task.has_classes else [stacking, mean_score]
    )


def diversity(task: Task, one: Array, other: Array, labels: Array) -> dict[str, float]:
    """How often two members disagree or err, as fractions of the rows."""
    assert isinstance(task, Classification)
    wrong, other_wrong = ~task.right(labels, one), ~task.right(labels, other)
    return {
        "disagreement": float(np.mean(~task.right(one, other))),
        "shared_errors": float(np.mean(wrong & other_wrong)),
        "shared_if_independent": float(wrong.mean() * other_wrong.mean()),
        "either_wrong": float(np.mean(wrong | other_wrong)),
    }
