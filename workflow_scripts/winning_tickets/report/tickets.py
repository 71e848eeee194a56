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
from winning_tickets.report.runs import by_series, compared
from winning_tickets.study.methods import TICKET_METHODS
from winning_tickets.study.plan import Study

_KEY = ["model", "cleaning", "method", "rewind", "target_sparsity"]
_JUDGED = [*Difference._fields, "verdict"]
_COLUMNS = [
    *(*_KEY, "sparsity", "parameters_left", "seeds", "accuracy", "steps"),
    *("parent_parameters", "parent_accuracy", "parent_steps", "parent_collapsed"),
    *(*_JUDGED, "interval", "within_one_sd"),
    *(f"validation_{name}" for name in _JUDGED),
    *("sparsest_match", "winning_ticket", "path"),
]
_PREFIXES = {"validation": "validation_", "test": ""}
_Answers = Callable[[str, str], pd.DataFrame]


def tickets_table(study: Study, runs: pd.DataFrame) -> pd.DataFrame:
    @lru_cache(4 * len(study.seeds))
    def read(path: str, split: str) -> pd.DataFrame:
        return answers(study.results / path, split)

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


def _row(runs: pd.DataFrame, parents: pd.DataFrame, read: _Answers, margin: float) -> Json:
    row: Json = {name: runs[name].iloc[0] for name in _KEY}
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
    }
