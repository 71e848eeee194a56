"""Judging each exported file against its parent in plain transformers.

An export is one fixed model, so its bounds are over rows alone, and it needs no second seed.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from winning_tickets.analysis import chain, held_out
from winning_tickets.analysis.paired import Difference, Scored, answers, compare_scored
from winning_tickets.analysis.verdicts import fallen_recalls, non_inferiority, rows_to_decide
from winning_tickets.artifacts.analyses import Exports
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.formats import EXPORT_FORMATS, TORCH
from winning_tickets.plan.series import Point

_COLUMN_PREFIXES = {"test": "", "validation": "validation_"}
_BY_SPLIT = ["score", *Difference._fields, "verdict", "rows", "rows_needed", "collapsed"]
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
    training_agreement: float
    held_out: pd.DataFrame
    # By split, of those that have labels.
    scored: dict[str, Scored]
    collapsed: dict[str, bool]


def judge_exports(dataset: DatasetPlan) -> pd.DataFrame:
    """A row for each shipped run, format and batch size: the content of deployment.csv."""
    latency, rows_of = dataset.summary(dataset.analyses.latency), held_out.HeldOutRows(dataset)
    measured = {
        shipped.run: dict(_measured(dataset, shipped, latency["timings"], rows_of))
        for shipped in dataset.analyses.latency.shipped
    }
    rows, later_columns = [], []
    for point, shipped in dataset.analyses.shipped:
        for (format_, size), own in measured[point.run].items():
            parent = measured[point.parent or point.run][TORCH.name, size]
            rows.append(
                _by_split(dataset, point, own, parent)
                | {"format": format_, "batch_size": size, "path": point.run.folder}
                | {"export": f"{shipped.folder}/{format_}"}
                | {name: latency["environment"][name] for name in ("processor", "threads")}
            )
            later_columns.append(_on_all_rows(dataset, point, own, parent))
    table = pd.DataFrame(rows).astype({"rewind": float})
    table = table[list(dict.fromkeys([*_FIRST_COLUMNS, *table.columns]))]
    matches = table[(table["validation_verdict"] == "matches") & (table["speedup"] > 1)]
    fastest = matches.groupby(["model", "cleaning", "batch_size"])["milliseconds"].idxmin()
    table = table.assign(fastest_match=table.index.isin(fastest), chosen=False)
    return _with_choices(dataset, table.join(pd.DataFrame(later_columns)))


def _with_choices(dataset: DatasetPlan, table: pd.DataFrame) -> pd.DataFrame:
    settings = dataset.config.deployment
    for (*_, size), rows in table.groupby(["model", "cleaning", "batch_size"]):
        table.loc[rows.index, "held_out_verdict"] = chain.verdicts_in_turn(rows)
        if size == settings.batch_sizes[0]:
            chosen = chain.largest_within_budget(rows) if settings.has_budget else None
            chosen = chain.fastest_match(table.loc[rows.index]) if chosen is None else chosen
            table.loc[chosen, "chosen"] = True
    return table


def _measured(
    dataset: DatasetPlan, shipped: Exports, timings: list[Json], rows_of: held_out.HeldOutRows
) -> Iterator[tuple[tuple[str, int], _Measured]]:
    task, formats = dataset.task_of(shipped.run), dataset.summary(shipped)["formats"]
    labelled = [split for split in _COLUMN_PREFIXES if split in dataset.splits.with_labels]
    splits = {split: answers(dataset.folder(shipped), split) for split in labelled}
    predicted = rows_of.predicted_by(shipped)
    for timing in (timing for timing in timings if timing["shipped"] == shipped.fingerprint):
        key = format_, size = timing["format"], timing["batch_size"]
        scored = {
            split: Scored.of(rows[(rows["format"] == format_) & (rows["batch_size"] == size)], task)
            for split, rows in splits.items()
        }
        scores = formats[format_]["scores"][str(size)]
        collapsed = {split: task.has_collapsed(scores[split]) for split in _COLUMN_PREFIXES}
        # As in tickets.csv, a collapse on the validation rows counts against both verdicts.
        collapsed["test"] |= collapsed["validation"]
        megabytes = formats[format_]["bytes"] / 1e6
        in_training = formats[format_].get("training_agreement", math.nan)
        yield key, _Measured(timing, megabytes, in_training, predicted[key], scored, collapsed)


def _on_all_rows(dataset: DatasetPlan, point: Point, own: _Measured, parent: _Measured) -> Json:
    task, config = dataset.task_of(point.run), dataset.config
    may_be_exact = not (point.parent or EXPORT_FORMATS[own.timing["format"]].made_from)
    is_exact = may_be_exact and held_out.has_same_logits(own.held_out, parent.held_out, task)
    return {
        "parameters_left": dataset.summary(point.run)["parameters_left"],
        **{name: own.timing.get(name, math.nan) for name in _MORE_TIMES},
        **held_out.compared(own.held_out, parent.held_out, task, config.margin, is_exact),
        "training_agreement": own.training_agreement,
        "within_budget": config.deployment.allows(own.timing["milliseconds"], own.megabytes),
        "student": config.pruning.student if point.run.is_of_a_student else None,
    }


def _by_split(dataset: DatasetPlan, point: Point, own: _Measured, parent: _Measured) -> Json:
    margin = dataset.config.margin
    row = point.key | {
        "seed": point.run.seed,
        "milliseconds": own.timing["milliseconds"],
        "speedup": parent.timing["milliseconds"] / own.timing["milliseconds"],
        "megabytes": own.megabytes,
    }
    for split, prefix in _COLUMN_PREFIXES.items():
        judged = _on_one_split(own, parent, split, margin) if split in own.scored else {}
        row |= {prefix + name: judged.get(name, math.nan) for name in _BY_SPLIT}
    labelled = ([pd.concat(s.answers for s in side.scored.values())] for side in (own, parent))
    return row | {
        "recall_fell": "; ".join(fallen_recalls(*labelled)) if own.scored else "",
        "margin": margin,
        "metric": dataset.task.metric,
        "positive_class": dataset.task_of(point.run).positive_class,
    }


def _on_one_split(own: _Measured, parent: _Measured, split: str, margin: float) -> Json:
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
    return {"score": scored.estimate.score, **difference._asdict(), "verdict": verdict} | {
        "rows": rows,
        "rows_needed": rows_needed,
        "collapsed": own.collapsed[split],
    }
