"""How each learning rate of a list did on the validation rows."""

import math

import pandas as pd

from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.rates import RateSearch
from winning_tickets.plan.series import Series, method_named
from winning_tickets.report import names
from winning_tickets.report.printed import Bold, Columns, PrintedTable, with_bounds


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    """A parent that is the baseline too is listed once, as the baseline."""
    searches: dict[tuple[str, ...], tuple[Series, RateSearch]] = {}
    for series, search in dataset.dense_runs.items():
        searches.setdefault(tuple(run.folder for run in search.trials), (series, search))
    searches.pop((), None)
    rows = []
    for series, search in searches.values():
        for rate in search.runs:
            scores = pd.Series(search.scores(rate), dtype=float)
            scores = scores * math.nan if search.has_diverged(rate) else scores
            rows.append(
                {"model": series.model, "cleaning": series.cleaning, "method": series.method.name}
                | {"learning_rate": rate, "seeds": len(search.runs[rate])}
                | {"validation_score": scores.mean()}
                | {"validation_min": scores.min(), "validation_max": scores.max()}
                | {"diverged": search.has_diverged(rate), "chosen": rate == search.rate}
                | {"metric": dataset.task.metric}
            )
    return pd.DataFrame(rows)


def printed(table: pd.DataFrame) -> PrintedTable:
    scores = with_bounds(table[["validation_score", "validation_min", "validation_max"]])
    cells = zip(scores, table["chosen"], strict=True)
    columns: Columns = {
        "Learning rate": [f"{rate:g}" for rate in table["learning_rate"]],
        f"Validation {names.metric_name(table)}": [Bold(s) if best else s for s, best in cells],
        "Note": table["chosen"]
        .map({True: "chosen", False: ""})
        .mask(table["diverged"], "diverged"),
    }
    headings = names.headings(table)
    if table["method"].nunique() > 1:
        headings += ": " + table["method"].map(lambda name: method_named(name).label.lower())
    caption = (
        f"The dense model at each learning rate, as {names.seed_range_phrase(table['seeds'])}. "
        "The best is used for all runs that follow. The test rows have no say in that choice."
    )
    return PrintedTable.of(columns, caption, headings)
