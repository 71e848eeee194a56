"""tickets.csv: a verdict for each method and sparsity."""

from collections.abc import Callable
from functools import lru_cache

import pandas as pd

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.analysis.verdicts import (
    fallen_recalls,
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
    *("collapsed", "validation_collapsed", "validation_parent_collapsed", "recall_fell"),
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
    verdicts = zip(table["verdict"], table["sparsest_match"], table["collapsed"], strict=True)
    headings = (
        f"{name} (dense parent: {accuracy}{', collapsed' if collapsed else ''})"
        for (name, accuracy), collapsed in zip(parents, table["parent_collapsed"], strict=True)
    )
    columns = {
        "Method": names.series_names(table),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Verdict": [
            verdict + ("*" if chosen else "") + (", collapsed" if collapsed else "")
            for verdict, chosen, collapsed in verdicts
        ],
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
    if table[["collapsed", "parent_collapsed"]].any(axis=None):
        caption += f" {names.COLLAPSE_MEANS}, and then nothing counts as a match."
    return Printed.of(columns, caption, headings)


def _row(runs: pd.DataFrame, parents: pd.DataFrame, read: _Answers, margin: float) -> Json:
    row: Json = {name: runs[name].iloc[0] for name in POINT}
    sides = (runs["path"], parents.index)
    for split, prefix in _PREFIXES.items():
        difference = compare(*([read(path, split) for path in paths] for paths in sides))
        own, theirs = (bool(side[f"{prefix}collapsed"].any()) for side in (runs, parents))
        judged = (*difference, verdict(difference, margin, len(runs), own or theirs))
        row |= {prefix + name: value for name, value in zip(_JUDGED, judged, strict=True)}
        row |= {f"{prefix}collapsed": own, f"{prefix}parent_collapsed": theirs}
    held_out = (
        [pd.concat(read(p, split) for split in _PREFIXES) for p in paths] for paths in sides
    )
    row["recall_fell"] = "; ".join(fallen_recalls(*held_out))
    is_ticket = row["method"] in TICKET_METHODS and row["rewind"] == 0
    return row | {
        **{name: runs[name].mean() for name in ("sparsity", "accuracy", "steps")},
        "parameters_left": round(runs["parameters_left"].mean()),
        "seeds": len(runs),
        "parent_parameters": round(parents["parameters_left"].mean()),
        "parent_accuracy": parents["accuracy"].mean(),
        "parent_steps": parents["steps"].mean(),
        "interval": "rows and seeds" if len(runs) > 1 else "rows",
        "within_one_sd": is_within_one_sd(runs["accuracy"], parents["accuracy"]),
        "winning_ticket": is_ticket and row["verdict"] == "matches",
        "path": runs["path"].iloc[runs["validation_accuracy"].argmax()],
        "margin": margin,
    }
