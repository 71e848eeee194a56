"""Judging each exported file against its parent in plain transformers.

An export is one fixed model, so its bounds are over rows alone, and it needs no second seed.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from winning_tickets.analysis.paired import Difference, Scored, answers, compare_scored
from winning_tickets.analysis.verdicts import fallen_recalls, non_inferiority, rows_to_decide
from winning_tickets.artifacts.analyses import Exports
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.formats import TORCH
from winning_tickets.plan.series import Point

_COLUMN_PREFIXES = {"test": "", "validation": "validation_"}
# Times within this factor may differ by noise alone, and sizes by their graphs alone.
_EQUALLY_FAST, _EQUALLY_SMALL = 1.25, 1.02
# Timings from before 0.9 lack these.
_MORE_TIMES = ["milliseconds_low", "milliseconds_high", "milliseconds_with_tokenizer"]
_FIRST_COLUMNS = [
    *("model", "method", "target_sparsity", "format", "batch_size"),
    *("milliseconds", "speedup", "megabytes", "score", "difference", "lower", "upper", "verdict"),
]


class _Measured(NamedTuple):
    """One export at one batch size."""

    timing: Json
    megabytes: float
    # By split.
    scored: dict[str, Scored]
    collapsed: dict[str, bool]


def judge_exports(dataset: DatasetPlan) -> pd.DataFrame:
    """A row for each shipped run, format and batch size: the content of deployment.csv."""
    latency = dataset.summary(dataset.analyses.latency)
    measured = {
        shipped.run: dict(_measured(dataset, shipped, latency["timings"]))
        for shipped in dataset.analyses.latency.shipped
    }
    rows, more_times = [], []
    for point, shipped in dataset.analyses.shipped:
        for (format_, size), own in measured[point.run].items():
            parent = measured[point.parent or point.run][TORCH.name, size]
            more_times.append({name: own.timing.get(name, math.nan) for name in _MORE_TIMES})
            rows.append(
                _row(dataset, point, own, parent)
                | {"format": format_, "batch_size": size, "path": point.run.folder}
                | {"export": f"{shipped.folder}/{format_}"}
                | {name: latency["environment"][name] for name in ("processor", "threads")}
            )
    table = pd.DataFrame(rows).astype({"rewind": float})
    table = table[list(dict.fromkeys([*_FIRST_COLUMNS, *table.columns]))]
    matches = _faster_matches(table)
    at_first_size = table[table["batch_size"] == dataset.config.deployment.batch_sizes[0]]
    fastest = matches.groupby(["model", "cleaning", "batch_size"])["milliseconds"].idxmin()
    chosen = [_chosen(rows) for _, rows in at_first_size.groupby(["model", "cleaning"])]
    marks = {"fastest_match": table.index.isin(fastest), "chosen": table.index.isin(chosen)}
    left = [dataset.summary(dataset.runs[path])["parameters_left"] for path in table["path"]]
    return table.assign(**marks, parameters_left=left).join(pd.DataFrame(more_times))


def _chosen(rows: pd.DataFrame) -> int:
    """Among one parent's exports. Without a faster match, it is the parent as it is."""
    if (matches := _faster_matches(rows)).empty:
        return int(rows[are_references(rows)].index[0])
    matches = matches[matches["milliseconds"] <= _EQUALLY_FAST * matches["milliseconds"].min()]
    matches = matches[matches["megabytes"] <= _EQUALLY_SMALL * matches["megabytes"].min()]
    return int(matches.sort_values(["target_sparsity", "milliseconds"]).index[0])


def _faster_matches(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["validation_verdict"] == "matches") & (table["speedup"] > 1)]


def are_references(table: pd.DataFrame) -> pd.Series:
    """The rows that the others are held to, which match by definition."""
    return (table["target_sparsity"] == 0) & (table["format"] == TORCH.name)


def _measured(
    dataset: DatasetPlan, shipped: Exports, timings: list[Json]
) -> Iterator[tuple[tuple[str, int], _Measured]]:
    task, formats = dataset.task_of(shipped.run), dataset.summary(shipped)["formats"]
    splits = {split: answers(dataset.folder(shipped), split) for split in _COLUMN_PREFIXES}
    for timing in (timing for timing in timings if timing["shipped"] == shipped.fingerprint):
        format_, size = timing["format"], timing["batch_size"]
        scored = {
            split: Scored.of(rows[(rows["format"] == format_) & (rows["batch_size"] == size)], task)
            for split, rows in splits.items()
        }
        scores = formats[format_]["scores"][str(size)]
        collapsed = {split: task.has_collapsed(scores[split]) for split in splits}
        # As in tickets.csv, a collapse on the validation rows counts against both verdicts.
        collapsed["test"] |= collapsed["validation"]
        megabytes = formats[format_]["bytes"] / 1e6
        yield (format_, size), _Measured(timing, megabytes, scored, collapsed)


def _row(dataset: DatasetPlan, point: Point, own: _Measured, parent: _Measured) -> Json:
    margin = dataset.config.margin
    row = point.key | {
        "seed": point.run.seed,
        "milliseconds": own.timing["milliseconds"],
        "speedup": parent.timing["milliseconds"] / own.timing["milliseconds"],
        "megabytes": own.megabytes,
    }
    for split, prefix in _COLUMN_PREFIXES.items():
        scored, of_parent = own.scored[split], parent.scored[split]
        difference, rows = compare_scored([scored], [of_parent]), len(scored.answers)
        if own is parent:
            difference = Difference(0.0, 0.0, 0.0)
        collapsed = own.collapsed[split] or parent.collapsed[split]
        verdict = non_inferiority(difference, margin, can_match=not collapsed)
        rows_needed = math.nan
        if verdict == "undecided" and not collapsed:
            # A model that is compared with itself has the guard alone for its bounds.
            guard = max(compare_scored([one], [one]).upper for one in (scored, of_parent))
            rows_needed = rows_to_decide(difference, margin, rows, guard)
        judged = {"score": scored.estimate.score, **difference._asdict(), "verdict": verdict} | {
            "rows": rows,
            "rows_needed": rows_needed,
            "collapsed": own.collapsed[split],
        }
        row |= {prefix + name: value for name, value in judged.items()}
    held_out = ([pd.concat(s.answers for s in side.scored.values())] for side in (own, parent))
    return row | {
        "recall_fell": "; ".join(fallen_recalls(*held_out)),
        "margin": margin,
        "metric": dataset.task.metric,
        "positive_class": dataset.task_of(point.run).positive_class,
    }
