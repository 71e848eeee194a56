"""Ways to combine the predictions of several runs, and how far their errors differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from winning_tickets.errors import UserError
from winning_tickets.files import require
from winning_tickets.stages.file_names import PREDICTIONS
from winning_tickets.study.plan import Study

Classes = NDArray[np.intp]


class Votes(NamedTuple):
    """The predictions of an ensemble's members on one split, with the true labels."""

    labels: Classes
    # (members, rows, classes)
    log_probabilities: NDArray[np.float64]

    @classmethod
    def read(cls, folders: Sequence[Path], split: str, classes: list[str]) -> Self:
        """Aligns the runs' predictions by row id, since their files may differ in order."""
        tables = [pd.read_parquet(require(folder, PREDICTIONS)) for folder in folders]
        tables = [table[table["split"] == split].set_index("id").sort_index() for table in tables]
        for folder, table in zip(folders, tables, strict=True):
            if not table["label"].equals(tables[0]["label"]):
                raise UserError(
                    f"{folder} and {folders[0]} differ in their {split} rows. "
                    "Delete the one whose predictions were changed, to have it made again."
                )
        logits = np.array([table["logits"].tolist() for table in tables], float)
        labels = pd.Index(classes).get_indexer(pd.Index(tables[0]["label"]))
        return cls(labels, log_softmax(logits, axis=2))

    @property
    def predictions(self) -> Classes:
        """(members, rows)"""
        return np.asarray(self.log_probabilities.argmax(axis=2))

    @property
    def mean_probabilities(self) -> NDArray[np.float64]:
        return np.asarray(np.exp(self.log_probabilities).mean(axis=0))


def votes_by_seed(study: Study, split: str) -> list[Votes]:
    """Each seed has an ensemble of its own."""
    classes = study.summary(study.baselines[0].run)["classes"]
    seeds = zip(*study.analyses.members.values(), strict=True)
    return [Votes.read([*map(study.folder, runs)], split, classes) for runs in seeds]


def stacking(validation: Votes, test: Votes) -> Classes:
    model = LogisticRegression(max_iter=1000)
    model.fit(np.concatenate(validation.log_probabilities, axis=1), validation.labels)
    return np.asarray(model.predict(np.concatenate(test.log_probabilities, axis=1)))


def mean_probability(_validation: Votes, test: Votes) -> Classes:
    return np.asarray(test.mean_probabilities.argmax(axis=1))


def majority_vote(_validation: Votes, test: Votes) -> Classes:
    """Ties go to the higher mean probability, which is halved so that it never outweighs a vote."""
    votes = np.eye(test.log_probabilities.shape[2])[test.predictions].sum(axis=0)
    return np.asarray((votes + test.mean_probabilities / 2).argmax(axis=1))


def diversity(one: Classes, other: Classes, labels: Classes) -> dict[str, float]:
    """How often two members disagree or err, as fractions of the rows."""
    wrong, other_wrong = one != labels, other != labels
    return {
        "disagreement": float(np.mean(one != other)),
        "shared_errors": float(np.mean(wrong & other_wrong)),
        "shared_if_independent": float(wrong.mean() * other_wrong.mean()),
        "either_wrong": float(np.mean(wrong | other_wrong)),
    }


ENSEMBLES = {
    "stacking": stacking,
    "mean_probability": mean_probability,
    "majority_vote": majority_vote,
}
