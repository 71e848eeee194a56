"""Two doubts about a dense model: that words alone do as well, and that it was still learning."""

import math
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from winning_tickets.analysis.paired import answers, compare
from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.file_names import HISTORY
from winning_tickets.artifacts.run import Run
from winning_tickets.config.model_names import canonical_name
from winning_tickets.files import require
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point
from winning_tickets.pruning.search import Role

_LEAST_RISE = 0.005
# Over the root of the rows, a 95% bound on the luck of two epochs that differ on 9% of them.
_LUCK = 0.5


class Unbeaten(NamedTuple):
    """A bag of words that the baselines do not clearly beat on the test rows."""

    score: float
    megabytes: float
    is_ahead: bool


class StillLearning(NamedTuple):
    # The seeds' mean rise in the validation score, from the best epoch before to the last.
    rise: float
    # The key of the config that limits the epochs.
    setting: str


def unbeaten_bag_of_words(dataset: DatasetPlan, model: str, cleaning: str) -> Unbeaten | None:
    """The baselines have its training rows, which the parents of tickets may not have."""
    bag = dataset.analyses.bags_of_words.get(cleaning)
    runs = _finished(dataset, dataset.baselines, model, cleaning)
    if not (bag and dataset.has(bag) and runs):
        return None
    # A training that has failed says nothing of what the task needs.
    if any(dataset.task.has_collapsed(dataset.summary(run)["validation"]) for run in runs):
        return None
    own = [answers(dataset.folder(run), "test") for run in runs]
    # A given model may list a text's labels in another order.
    theirs = answers(dataset.folder(bag), "test").assign(label=own[0]["label"])
    lead, found = compare(own, [theirs] * len(own), dataset.task_of(runs[0])), dataset.summary(bag)
    return None if lead.lower > 0 else Unbeaten(found["score"], found["megabytes"], lead.upper < 0)


def still_learning(dataset: DatasetPlan, model: str, cleaning: str) -> StillLearning | None:
    parents = [point for point in dataset.ticket_search if point.role is Role.PARENT]
    runs = [run for run in _finished(dataset, parents, model, cleaning) if run.training.epochs > 1]
    if not runs:
        return None
    rise = fmean(_rise_in_last_epoch(dataset, run) for run in runs)
    rows = sum(dataset.summary(run)["validation"]["rows"] for run in runs)
    is_clear = rise > max(_LEAST_RISE, _LUCK / math.sqrt(rows))
    return StillLearning(rise, _setting_of_epochs(dataset, model)) if is_clear else None


def _finished(dataset: DatasetPlan, points: list[Point], model: str, cleaning: str) -> list[Run]:
    own = (point.run for point in points if (point.model, point.cleaning) == (model, cleaning))
    return list(filter(dataset.has, own))


def _rise_in_last_epoch(dataset: DatasetPlan, run: Run) -> float:
    history = upgrades.history(pd.read_csv(require(dataset.folder(run), HISTORY)))
    *before, last = history["validation_score"]
    return float(last - max(before))


def _setting_of_epochs(dataset: DatasetPlan, model: str) -> str:
    """Of the sections that set a parent's epochs, the one that overrides the others."""
    config, section = dataset.config, f"datasets.{dataset.name}." * bool(dataset.name) + "training"
    for name, settings in config.model_training.items():
        if canonical_name(name) == canonical_name(model) and "epochs" in settings.model_fields_set:
            section = f"model_training.{name}"
    if "epochs" in config.pruning.training.model_fields_set:
        section = "pruning.training"
    return f"{section}.epochs"
