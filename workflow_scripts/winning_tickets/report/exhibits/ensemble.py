"""The paper's Table 2: the ensembles beside their members."""

from dataclasses import replace

import numpy as np
import pandas as pd

from winning_tickets.analysis.ensemble import ensembles, votes_by_seed
from winning_tickets.analysis.paired import Difference, compare_estimates
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers, points_gained, with_bounds
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, draw_score_and_gain
from winning_tickets.tasks import Array, Task

_NAMES = {
    "stacking": "Stacking",
    "mean_probability": "Mean of probabilities",
    "mean_score": "Mean of scores",
    "majority_vote": "Majority vote",
}
_COLUMNS = [
    *("method", "model", "cleaning", "validation_accuracy", "best_member", "seeds", "accuracy"),
    *("min", "max", "tpr", "tnr", *Difference._fields, "positive_class"),
    *("metric", "score", "validation_score"),
]


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    validation, test = votes_by_seed(dataset, "validation"), votes_by_seed(dataset, "test")
    task, labels, groups = test[0].task, test[0].labels, test[0].groups
    # (members, seeds, rows, ...)
    on_validation, on_test = (
        np.stack([v.predictions for v in split], axis=1) for split in (validation, test)
    )
    chosen_by = [_scores(task, validation[0].labels, seeds) for seeds in on_validation]
    best = int(np.argmax([scores["score"] for scores in chosen_by]))
    of_best = [task.estimate(labels, seed) for seed in on_test[best]]

    def tested(seeds: Array) -> Json:
        estimates = [task.estimate(labels, seed) for seed in seeds]
        return (
            _scores(task, labels, seeds) | compare_estimates(estimates, of_best, groups)._asdict()
        )

    rows = [
        {"method": "member", "model": model, "cleaning": cleaning, "best_member": index == best}
        | {f"validation_{name}": chosen_by[index].get(name) for name in ("accuracy", "score")}
        | (_scores(task, labels, on_test[index]) if index == best else tested(on_test[index]))
        for index, (model, cleaning) in enumerate(dataset.analyses.members)
    ]
    rows += [
        {"method": combine.__name__, "best_member": False}
        | tested(np.array([*map(combine, validation, test)]))
        for combine in ensembles(task)
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(positive_class=task.positive_class, metric=task.metric)


def _scores(task: Task, labels: Array, seeds: Array) -> Json:
    """`seeds` has each seed's predictions."""
    scores = [task.score(labels, seed) for seed in seeds]
    row: Json = {
        "seeds": len(seeds),
        "score": np.mean(scores),
        "min": min(scores),
        "max": max(scores),
    }
    if task.has_classes:
        row["accuracy"] = np.mean(
            [replace(task, metric="accuracy").score(labels, s) for s in seeds]
        )
    if task.positive_class:
        is_positive, right = labels == task.classes.index(task.positive_class), seeds == labels
        row |= {"tpr": right[:, is_positive].mean(), "tnr": right[:, ~is_positive].mean()}
    return row


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Model": list(_row_names(table)),
        names.metric_heading(table): with_bounds(table[["score", "min", "max"]]),
        "TPR": numbers(table["tpr"]),
        "TNR": numbers(table["tnr"]),
        "Points gained": points_gained(table),
    }
    groups = ("Members" if method == "member" else "Ensembles" for method in table["method"])
    return PrintedTable.of(columns, _caption(table) + names.tpr_note(table), groups)


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    title = names.with_data("Ensembles", table)
    layout = sheet.lay_out([sheet.named_rows(title, 2, _row_names(table))])
    draw_score_and_gain(layout.panels[0], table, "Points over the best member")
    return Plot(layout.finish(), table, _caption(table))


def _row_names(table: pd.DataFrame) -> pd.Series:
    members = names.member_names(table[table["method"] == "member"])
    return table["method"].map(_NAMES).fillna(members)


def _caption(table: pd.DataFrame) -> str:
    best = _row_names(table)[table["best_member"]].item()
    return (
        "The ensembles and their members. "
        f"Test {names.metric_name(table)} is {names.seed_range_phrase(table['seeds'])}. "
        f"Points are gained over {best}, the best member on the validation rows, with the "
        f"{names.interval_phrase(table['seeds'])}."
    )
