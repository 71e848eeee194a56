"""tickets.csv: a verdict for each method and sparsity."""

from collections.abc import Callable
from functools import lru_cache

import pandas as pd

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.analysis.verdicts import (
    has_collapsed,
    is_within_one_sd,
    sparsest_match,
    verdict,
)
from winning_tickets.files import Json
from winning_tickets.report import names
from winning_tickets.report.exhibits.runs import tabulate as runs_table
from winning_tickets.report.printed import Printed, numbers, points_gained
from winning_tickets.report.series import POINT, by_series, compared
from winning_tickets.study.methods import TICKET_METHODS
from winning_tickets.study.plan import Study

_JUDGED = [*Difference._fields, "verdict"]
_COLUMNS = [
    *(*POINT, "sparsity", "parameters_left", "seeds", "accuracy", "steps"),
    *("parent_parameters", "parent_accuracy", "parent_steps", "parent_collapsed"),
    *(*_JUDGED, "interval", "within_one_sd"),
    *(f"validation_{name}" for name in _JUDGED),
    *("sparsest_match", "winning_ticket", "path", "margin"),
]
_PREFIXES = {"validation": "validation_", "test": ""}
_Answers = Callable[[str, str], pd.DataFrame]


def tabulate(study: Study) -> pd.DataFrame:
    @lru_cache(4 * len(study.seeds))
    def read(path: str, split: str) -> pd.DataFrame:
        return answers(study.results / path, split)

    runs = runs_table(study)
    parents = runs[runs["method"] == "dense"].drop_duplicates("path").set_index("path")
    rows: list[Json] = []
    for _, series in by_series(compared(runs)):
        own = [
            _row(seeds, parents.loc[seeds["parent"]], read, study.config.margin)
            for _, seeds in series.groupby("target_sparsity")
        ]
        chosen = sparsest_match([row["validation_verdict"] for row in own])
        rows += (row | {"sparsest_match": place == chosen} for place, row in enumerate(own))
    return pd.DataFrame(rows, columns=_COLUMNS)


def printed(table: pd.DataFrame) -> Printed:
    parents = zip(names.headings(table), numbers(table["parent_accuracy"]), strict=True)
    verdicts = zip(table["verdict"], table["sparsest_match"], strict=True)
    columns = {
        "Method": names.series_names(table),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Verdict": [verdict + "*" * chosen for verdict, chosen in verdicts],
        "Points gained": points_gained(table),
        "Accuracy": numbers(table["accuracy"]),
        "Parameters": map(names.parameter_count, table["parameters_left"]),
        "Steps": numbers(table["steps"], ",.0f"),
    }
    if table.empty:
        return Printed.of(columns, "No pruned run is compared with a parent.")
    caption = (
        "Pruned models and controls on the test rows, over "
        f"{names.counted(table['seeds'], 'seed')}. Points are gained over the dense parent, with "
        f"the {names.interval(table['seeds'])}. A model matches if the whole interval is above "
        f"a loss of {names.points(table['margin'].iloc[0])}, and is worse if all of it is below. "
        "* marks a method's sparsest match on the validation rows."
    )
    return Printed.of(columns, caption, (f"{name} (dense parent: {a})" for name, a in parents))


def _row(runs: pd.DataFrame, parents: pd.DataFrame, read: _Answers, margin: float) -> Json:
    row: Json = {name: runs[name].iloc[0] for name in POINT}
    collapsed = any(has_collapsed(read(p, split)) for p in parents.index for split in _PREFIXES)
    for split, prefix in _PREFIXES.items():
        of_parents = [read(path, split) for path in parents.index]
        difference = compare([read(path, split) for path in runs["path"]], of_parents)
        judged = (*difference, verdict(difference, margin, len(runs), collapsed))
        row |= {prefix + name: value for name, value in zip(_JUDGED, judged, strict=True)}
    is_ticket = row["method"] in TICKET_METHODS and row["rewind"] == 0
    return row | {
        **{name: runs[name].mean() for name in ("sparsity", "accuracy", "steps")},
        "parameters_left": round(runs["parameters_left"].mean()),
        "seeds": len(runs),
        "parent_parameters": round(parents["parameters_left"].mean()),
        "parent_accuracy": parents["accuracy"].mean(),
        "parent_steps": parents["steps"].mean(),
        "parent_collapsed": collapsed,
        "interval": "rows and seeds" if len(runs) > 1 else "rows",
        "within_one_sd": is_within_one_sd(runs["accuracy"], parents["accuracy"]),
        "winning_ticket": is_ticket and row["verdict"] == "matches",
        "path": runs["path"].iloc[runs["validation_accuracy"].argmax()],
        "margin": margin,
    }
