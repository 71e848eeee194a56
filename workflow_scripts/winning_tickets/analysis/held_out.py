"""One export beside its parent on all held-out rows, with whatever labels these have."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from winning_tickets.analysis.one_model import Disagreements, skewed_bounds
from winning_tickets.analysis.paired import Difference, groups_in
from winning_tickets.analysis.verdicts import non_inferiority, rows_to_decide
from winning_tickets.artifacts.analyses import Exports
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.data.duplicates import text_keys
from winning_tickets.data.given_labels import given_labels
from winning_tickets.data.split_files import read_split, read_table
from winning_tickets.files import Json, require
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.tasks import Array, Classification, SingleLabel, Task

_BINS_OF_CONFIDENCE = 15
_UNKNOWN = Difference(math.nan, math.nan, math.nan)


class HeldOutRows:
    """A data set's validation and test rows. A text that is in both counts once."""

    def __init__(self, dataset: DatasetPlan) -> None:
        self._dataset = dataset

    @cached_property
    def texts(self) -> pd.DataFrame:
        """As they stand in the user's files, by their ids."""
        folder = self._dataset.folder(self._dataset.splits)
        validation, test = (read_split(folder, name) for name in ("validation", "test"))
        is_new = ~text_keys(test).isin(text_keys(validation))
        return pd.concat([validation, test[is_new]]).set_index("id").sort_index()

    @cached_property
    def labelled_later(self) -> pd.Series:
        """The classes of the rows in `deployment.labelled`, by id. A blank is missing."""
        dataset = self._dataset
        files = dataset.config.deployment.labelled if can_be_labelled(dataset) else []
        return given_labels(files, self.texts, self.classes, dataset.config.data.labels)

    @property
    def classes(self) -> tuple[str, ...]:
        (parent, _), *_ = self._dataset.analyses.shipped
        return self._dataset.task_of(parent.run).classes

    def predicted_by(self, shipped: Exports) -> dict[tuple[str, int], pd.DataFrame]:
        """By format and batch size: each row's label, prediction and logits."""
        rows = read_table(require(self._dataset.folder(shipped), PREDICTIONS)).set_index("id")
        found = {}
        for key, own in rows.groupby(["format", "batch_size"]):
            table = own.loc[self.texts.index]
            if len(self.labelled_later):
                table["label"] = table["label"].fillna(self.labelled_later)
            found[key] = table
        return found  # type: ignore[return-value]


def can_be_labelled(dataset: DatasetPlan) -> bool:
    """Whether labels are lacking, and those of the rows where two models differ would do."""
    task = dataset.task
    is_accuracy = isinstance(task, SingleLabel) and task.metric == "accuracy"
    return is_accuracy and not dataset.splits.has_held_out_labels


def differing(tables: Iterable[pd.DataFrame], parent: pd.DataFrame) -> pd.Index:
    """The ids of the rows on which any of these predicts otherwise than the parent."""
    differs = pd.Series(False, parent.index)
    for own in tables:
        differs |= own["prediction"] != parent["prediction"]
    return parent.index[differs]


def has_same_logits(own: pd.DataFrame, parent: pd.DataFrame, task: Task) -> bool:
    return task.are_same_logits(_logits(own), _logits(parent))


def has_collapsed(rows: pd.DataFrame, task: Task) -> bool:
    """Without all labels, that is not known."""
    if rows["label"].isna().any():
        return False
    return task.guesses(task.encode(rows["label"]), task.encode(rows["prediction"]))


def compared(
    own: pd.DataFrame, parent: pd.DataFrame, task: Task, margin: float, is_exact: bool
) -> Json:
    """The columns of deployment.csv on all held-out rows. The verdict is of this export alone."""
    rows, has_labels = len(own), own["label"].notna().all()
    predicted, of_parent = (task.encode(side["prediction"]) for side in (own, parent))
    labels = task.encode(own["label"]) if has_labels else None
    counts, difference, guard = None, _UNKNOWN, 0.0
    if is_exact:
        difference = Difference(0.0, 0.0, 0.0)
    elif task.metric == "accuracy" and "group" not in own:
        counts = _disagreements(own, parent)
        difference, guard = counts.bounds(), Disagreements(0, 0, 0, rows).bounds().upper
    elif labels is not None:
        estimates = [task.estimate(labels, side) for side in (predicted, of_parent)]
        difference = skewed_bounds(estimates[0], estimates[1], groups_in(own))
        guard = max(skewed_bounds(one, one, groups_in(own)).upper for one in estimates)

    collapsed = has_collapsed(own, task)
    can_match = not (collapsed or has_collapsed(parent, task))
    verdict = non_inferiority(difference, margin, can_match)
    is_open = verdict == "undecided" and can_match
    judged = {**difference._asdict(), "verdict": verdict, "rows": rows, "collapsed": collapsed}
    judged["score"] = math.nan if labels is None else task.score(labels, predicted)
    judged["rows_needed"] = math.nan
    if is_open and difference.difference > -margin:
        mirrored = difference._replace(upper=2 * difference.difference - difference.lower)
        judged["rows_needed"] = rows_to_decide(mirrored, margin, rows, guard)
    unknown = counts.unknown if counts else 0
    return {
        "agreement": agreement(task, predicted, of_parent),
        **{f"held_out_{name}": value for name, value in judged.items()},
        "ece": math.nan if labels is None else calibration_error(task, labels, _logits(own)),
        "exact": is_exact,
        "rows_to_label": unknown,
        "right_needed": counts.right_needed(margin) if counts and unknown and is_open else math.nan,
    }


def calibration_error(task: Task, labels: Array, logits: Array) -> float:
    """The expected calibration error (Naeini et al. 2015) of the predicted class's probability.

    With several labels a text, each class's yes or no counts as a prediction.
    """
    if not isinstance(task, Classification):
        return math.nan
    probabilities, is_right = task.probabilities(logits), task.predictions(logits) == labels
    if isinstance(task, SingleLabel):
        confidence = probabilities.max(axis=1)
    else:
        confidence = np.maximum(probabilities, 1 - probabilities)
    bins = np.ceil(confidence * _BINS_OF_CONFIDENCE).astype(int)
    gaps = np.bincount(bins.ravel(), (is_right - confidence).ravel())
    return float(np.abs(gaps).sum() / bins.size)


def _disagreements(own: pd.DataFrame, parent: pd.DataFrame) -> Disagreements:
    rows = differing([own], parent)
    labels = own.loc[rows, "label"]
    right = (labels.to_numpy() == side.loc[rows, "prediction"].to_numpy() for side in (parent, own))
    lost, gained = (int(side.sum()) for side in right)
    return Disagreements(lost, gained, int(labels.isna().sum()), len(own))


def agreement(task: Task, own: Array, parent: Array) -> float:
    """The share of equal predictions or, for scores, their correlation by the metric."""
    if isinstance(task, Classification):
        return float(task.right(parent, own).mean())
    return task.score(parent, own)


def _logits(rows: pd.DataFrame) -> Array:
    return np.stack(rows["logits"].tolist())
