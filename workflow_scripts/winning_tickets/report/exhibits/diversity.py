"""How far the errors of an ensemble's members differ."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from winning_tickets.analysis.ensemble import diversity, votes_by_seed
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot

_PAIR = ["model", "cleaning", "other_model", "other_cleaning"]
_SHARES = {
    "disagreement": "Disagree",
    "either_wrong": "Either wrong",
    "shared_errors": "Both wrong",
    "shared_if_independent": "If independent",
}
_CAPTION = (
    "Errors of each pair of members, as shares of the test rows of all seeds. An ensemble can gain "
    "where only one is wrong. If they erred independently, both would be wrong as often as "
)


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    test = votes_by_seed(dataset, "test")
    labels = np.concatenate([votes.labels for votes in test])
    predictions = np.concatenate([votes.predictions for votes in test], axis=1)
    members = zip(dataset.analyses.members, predictions, strict=True)
    return pd.DataFrame(
        dict(zip(_PAIR, (*one, *other), strict=True))
        | diversity(test[0].task, predicted, other_predicted, labels)
        for (one, predicted), (other, other_predicted) in combinations(members, 2)
    )


def printed(table: pd.DataFrame) -> PrintedTable:
    shares = {title: numbers(table[name], ".1%") for name, title in _SHARES.items()}
    return PrintedTable.of({"Pair": _pairs(table), **shares}, _CAPTION + "the last column says.")


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    title = names.with_data("Errors", table)
    layout = sheet.lay_out([sheet.named_rows(title, 1, _pairs(table, "\nand "), lines=2)])
    (axes,) = layout.panels[0]
    y = range(len(table))
    shared, only_one = table["shared_errors"], table["either_wrong"] - table["shared_errors"]
    axes.barh(y, shared, 0.6, color="#666666", label="Both wrong")
    axes.barh(y, only_one, 0.6, left=shared, color="#CCCCCC", label="Only one wrong")
    look: Json = {"color": "white", "markeredgecolor": "black", "label": "Both, if independent"}
    axes.plot(table["shared_if_independent"], y, "o", clip_on=False, **look)
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    axes.set(xlabel="Test rows", xlim=(0, None))
    axes.grid(visible=False, axis="y")
    return Plot(layout.finish(), table, _CAPTION + "the circle shows.")


def _pairs(table: pd.DataFrame, between: str = " and ") -> list[str]:
    members = pd.DataFrame(table[_PAIR].to_numpy().reshape(-1, 2), columns=_PAIR[:2])
    return [between.join(pair) for pair in np.reshape(names.member_names(members), (-1, 2))]
