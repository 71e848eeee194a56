"""The paper's Table 2: the ensembles beside their members."""

import numpy as np
import pandas as pd

from winning_tickets.analysis.ensemble import ENSEMBLES, Classes, votes_by_seed
from winning_tickets.analysis.paired import paired_difference
from winning_tickets.files import Json
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers, points_gained, with_bounds
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, draw_accuracy_and_gain
from winning_tickets.study.plan import Study

_NAMES = {
    "stacking": "Stacking",
    "mean_probability": "Mean of probabilities",
    "majority_vote": "Majority vote",
}


def tabulate(study: Study) -> pd.DataFrame:
    validation, test = votes_by_seed(study, "validation"), votes_by_seed(study, "test")
    labels, classes = test[0].labels, study.summary(study.baselines[0].run)["classes"]
    validation_accuracy = np.mean(
        [votes.predictions == votes.labels for votes in validation], (0, 2)
    )
    best = int(validation_accuracy.argmax())
    # (members, seeds, rows)
    member_predictions = np.stack([votes.predictions for votes in test], axis=1)

    def scores(predictions: Classes, is_best: bool = False) -> Json:
        right = predictions == labels
        by_seed = right.mean(axis=1)
        row: Json = {"seeds": len(by_seed), "accuracy": by_seed.mean()}
        row |= {"min": by_seed.min(), "max": by_seed.max(), "tpr": np.nan, "tnr": np.nan}
        if len(classes) == 2:
            row |= {"tpr": right[:, labels == 1].mean(), "tnr": right[:, labels == 0].mean()}
        if not is_best:
            gains = right.astype(float) - (member_predictions[best] == labels).astype(float)
            row |= paired_difference(gains.T)._asdict()
        return row

    members = [
        {"method": "member", "model": model, "cleaning": cleaning}
        | {"validation_accuracy": validation_accuracy[index], "best_member": index == best}
        | scores(member_predictions[index], is_best=index == best)
        for index, (model, cleaning) in enumerate(study.analyses.members)
    ]
    ensembles = [
        {"method": name, "best_member": False} | scores(np.array([*map(combine, validation, test)]))
        for name, combine in ENSEMBLES.items()
    ]
    positive = classes[1] if len(classes) == 2 else None
    return pd.DataFrame(members + ensembles).assign(positive_class=positive)


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Model": list(_row_names(table)),
        "Accuracy": with_bounds(table[["accuracy", "min", "max"]]),
        "TPR": numbers(table["tpr"]),
        "TNR": numbers(table["tnr"]),
        "Points gained": points_gained(table),
    }
    groups = ("Members" if method == "member" else "Ensembles" for method in table["method"])
    return PrintedTable.of(columns, _caption(table) + names.tpr_note(table), groups)


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    layout = sheet.lay_out([sheet.named_rows("", 2, _row_names(table))])
    draw_accuracy_and_gain(layout.panels[0], table, "Points over the best member")
    return Plot(layout.finish(), table, _caption(table))


def _row_names(table: pd.DataFrame) -> pd.Series:
    members = names.member_names(table[table["method"] == "member"])
    return table["method"].map(_NAMES).fillna(members)


def _caption(table: pd.DataFrame) -> str:
    best = _row_names(table)[table["best_member"]].item()
    return (
        "The ensembles and their members. "
        f"Test accuracy is {names.seed_range_phrase(table['seeds'])}. "
        f"Points are gained over {best}, the best member on the validation rows, with the "
        f"{names.interval_phrase(table['seeds'])}."
    )
