"""Judging each series against its dense parents, and choosing its sparsest match.

The test is one of non-inferiority: a pruned model matches if it is shown to lose less than the
margin. `paired.py` has the bounds, and `verdicts.py` the rules.
"""

from collections.abc import Callable
from functools import lru_cache

import pandas as pd

from winning_tickets.analysis import paired, verdicts
from winning_tickets.analysis.runs import runs_table
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point, grouped
from winning_tickets.pruning.search import Role

_JUDGED = [*paired.Difference._fields, "verdict"]
_COLUMNS = [
    *("model", "cleaning", "method", "criterion", "mask_from", "rewind", "target_sparsity"),
    *("sparsity", "parameters_left", "seeds", "accuracy", "steps"),
    *("parent_parameters", "parent_accuracy", "parent_steps", "parent_collapsed"),
    *(*_JUDGED, "interval", "within_one_sd"),
    *(f"validation_{name}" for name in _JUDGED),
    *("sparsest_match", "winning_ticket", "path", "margin"),
    *("collapsed", "validation_collapsed", "validation_parent_collapsed", "recall_fell"),
    *("metric", "score", "parent_score", "positive_class"),
    *("validation_seeds_needed", "validation_rows_needed", "flops", "total_steps"),
]
_COLUMN_PREFIXES = {"validation": "validation_", "test": ""}
# From a run's folder and a split to its answers and its score.
_Read = Callable[[str, str], paired.Scored]


def judge(dataset: DatasetPlan) -> pd.DataFrame:
    """A row for each series and sparsity, over its seeds: the content of tickets.csv."""

    # Room for both splits of one point's runs and parents, so that parents are read only once.
    @lru_cache(4 * len(dataset.seeds))
    def read(folder: str, split: str) -> paired.Scored:
        return paired.Scored.of(
            paired.answers(dataset.results / folder, split), dataset.task_of(dataset.runs[folder])
        )

    runs = runs_table(dataset, dataset.points)
    by_folder = runs.drop_duplicates("path").set_index("path", drop=False)
    rows: list[Json] = []
    judged = (point for point in dataset.ticket_search if point.method.is_judged)
    for by_sparsity in grouped(judged).values():
        own = [_row(dataset, seeds, by_folder, read) for _, seeds in sorted(by_sparsity.items())]
        chosen = verdicts.sparsest_match([row["validation_verdict"] for row in own])
        rows += (row | {"sparsest_match": place == chosen} for place, row in enumerate(own))
    may_be_empty = ["rewind", "validation_seeds_needed", "validation_rows_needed"]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(may_be_empty, float))


def possible_answers(dataset: DatasetPlan) -> set[str]:
    """The folders of the sparsest matches. While a run is unfinished, any pruned run may be one."""
    points = dataset.ticket_search
    can_be_judged = points and dataset.splits.has_held_out_labels
    if not can_be_judged or not all(dataset.has(point.run) for point in dataset.points):
        return {point.run.folder for point in points if point.role is Role.PRUNING}
    tickets = judge(dataset)
    return set(tickets.loc[tickets["sparsest_match"], "path"])


def _row(dataset: DatasetPlan, seeds: list[Point], by_folder: pd.DataFrame, read: _Read) -> Json:
    series, margin = seeds[0].series, dataset.config.margin
    runs = by_folder.loc[[point.run.folder for point in seeds]]
    parents = by_folder.loc[[series.parents[point.run.seed].folder for point in seeds]]
    row = seeds[0].key
    for split, prefix in _COLUMN_PREFIXES.items():
        difference = paired.compare_scored(
            *([read(p, split) for p in side["path"]] for side in (runs, parents))
        )
        collapsed = bool(runs[f"{prefix}collapsed"].any())
        parent_collapsed = bool(parents[f"{prefix}collapsed"].any())
        judged = difference._asdict() | {
            "verdict": verdicts.verdict(
                difference, margin, len(seeds), parent_collapsed or collapsed
            ),
            "collapsed": collapsed,
            "parent_collapsed": parent_collapsed,
        }
        row |= {prefix + name: value for name, value in judged.items()}
    held_out = (
        [pd.concat(read(p, split).answers for split in _COLUMN_PREFIXES) for p in side["path"]]
        for side in (runs, parents)
    )
    if row["validation_verdict"] == "undecided" and not row["validation_collapsed"]:
        own, theirs = ([read(p, "validation") for p in side["path"]] for side in (runs, parents))
        row |= _effort(own, theirs, margin)
    is_ticket = series.method.is_ticket_at(series.rewind)
    return row | {
        **{name: runs[name].mean() for name in ("sparsity", "accuracy", "score", "steps")},
        **{name: runs[name].astype(float).mean() for name in ("flops", "total_steps")},
        "parameters_left": round(runs["parameters_left"].mean()),
        "seeds": len(seeds),
        "parent_parameters": round(parents["parameters_left"].mean()),
        **{f"parent_{name}": parents[name].mean() for name in ("accuracy", "score", "steps")},
        **{name: runs[name].iloc[0] for name in ("metric", "positive_class")},
        "interval": "rows and seeds" if len(seeds) > 1 else "rows",
        "within_one_sd": verdicts.is_within_one_sd(runs["score"], parents["score"]),
        "winning_ticket": is_ticket and row["verdict"] == "matches",
        "path": runs["path"].iloc[runs["validation_score"].argmax()],
        "margin": margin,
        "recall_fell": "; ".join(verdicts.fallen_recalls(*held_out)),
    }


def _effort(runs: list[paired.Scored], parents: list[paired.Scored], margin: float) -> Json:
    """What would decide an undecided verdict, if the difference held."""
    rows = runs[0].answers
    own, theirs = ([scored.estimate for scored in side] for side in (runs, parents))
    spread = paired.spread_between(own, theirs, paired.groups_in(rows))
    if len(runs) < 2 or not (effort := verdicts.effort_to_decide(spread, margin)):
        return {}
    seeds, factor = effort
    needed = float(f"{factor * len(rows):.2g}") if factor > 1 else None
    return {"validation_seeds_needed": seeds, "validation_rows_needed": needed}
