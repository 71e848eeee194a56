"""Which exported model to ship, in words."""

import math
import shlex
from collections.abc import Iterator

import pandas as pd

from winning_tickets.analysis.deployment import are_references
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import advice, names, phrases
from winning_tickets.report.answer import Answer, in_paragraphs

# The share of the fastest match's size below which a slower one is worth a mention.
_MUCH_SMALLER = 0.75


def deployment_answers(dataset: DatasetPlan, table: pd.DataFrame) -> Iterator[Answer]:
    """One for each model and cleaning, at the first of `deployment.batch_sizes`."""
    table = table[table["batch_size"] == dataset.config.deployment.batch_sizes[0]]
    for _, rows in table.groupby(["model", "cleaning"], sort=False):
        parent = rows[are_references(rows)].iloc[0]
        best = next((row for _, row in rows[rows["fastest_match"]].iterrows()), None)
        given = phrases.assumption(dataset, parent["path"])
        if parent["validation_collapsed"]:
            short = "There is no answer, since the dense model is not clearly better than guessing."
            yield Answer(rows, None, short, [short], None)
        elif best is None:
            short = f"No faster export is shown to stay {phrases.within_margin(rows)}."
            faster = _faster_candidate(dataset, rows, parent, parent)
            yield Answer(
                rows, None, short, in_paragraphs([short], faster, _timing(rows), given), None
            )
        else:
            short = (
                f"The fastest export that matches is {best['speedup']:.1f} times as fast, and "
                f"takes {_instead(best, parent, 'megabytes', 'MB')}. It is {described(best)}, "
                f"and the test verdict is: {best['verdict']}."
            )
            paragraphs = in_paragraphs(
                [*_gain(dataset, rows, best, parent), *_timing(rows)],
                [*phrases.evidence(dataset, best), *_rows_needed(best, "test"), *given],
                _method(dataset, best),
                [
                    *_faster_candidate(dataset, rows, best, parent),
                    *_smaller_match(rows, best, parent),
                ],
            )
            yield Answer(rows, best, short, paragraphs, _command(dataset, best))


def described(row: pd.Series) -> str:
    format_ = ("in " if row["format"] == "torch" else "as ") + names.format_name(row["format"])
    if not row["target_sparsity"]:
        return f"the unpruned model {format_}"
    method = names.uncapitalised(names.series_name(row))
    pruned = f"{names.percent(row['target_sparsity'])} of its layers' weights pruned"
    return f"the model with {pruned} ({method}), {format_}"


def _gain(
    dataset: DatasetPlan, rows: pd.DataFrame, best: pd.Series, parent: pd.Series
) -> Iterator[str]:
    yield f"The fastest export that matches the dense model is {described(best)}."
    if best["target_sparsity"]:
        metrics = dataset.summary(dataset.runs[best["path"]])
        share = phrases.removed(metrics["parameters_left"], metrics["parameters"])
        yield f"That removes {share} of the whole model's parameters."
    yield _speed_and_size(best, parent)
    unpruned = rows[(rows["target_sparsity"] == 0) & (rows["format"] == best["format"])]
    if best["target_sparsity"] and best["format"] != "torch" and not unpruned.empty:
        speedup, megabytes = unpruned.iloc[0][["speedup", "megabytes"]]
        yield (
            f"The format alone, without pruning, gives {speedup:.1f} times the speed and "
            f"{names.three_digits(megabytes)} MB."
        )


def _timing(rows: pd.DataFrame) -> Iterator[str]:
    batch = f"at batch size {rows['batch_size'].iloc[0]}"
    yield f"Times are for one text, {batch}, on {names.machine_phrase(rows)}."


def _method(dataset: DatasetPlan, best: pd.Series) -> Iterator[str]:
    if best["target_sparsity"]:
        yield from phrases.method_sentence(dataset, best)
    if best["format"] == "onnx_int8":
        yield "The export stores each weight as an 8-bit integer, which needs no training."


def _faster_candidate(
    dataset: DatasetPlan, rows: pd.DataFrame, best: pd.Series, parent: pd.Series
) -> Iterator[str]:
    if (nearest := _nearest(rows[~are_references(rows)], best)) is None:
        if best is not parent:
            yield "No faster export was tried. Next, give the method `structured` a higher ratio."
        return
    if best is not parent:
        yield "No faster export is shown to match."
    yield f"The closest to a match is {described(nearest)}."
    yield _speed_and_size(nearest, parent)
    yield from advice.on_validation_rows(nearest)
    yield from _rows_needed(nearest, "validation")
    if nearest["method"] == "structured" and not nearest["validation_collapsed"]:
        yield (
            "Longer distillation usually lowers the loss: in the config, raise "
            f"pruning.structured.epochs from {dataset.config.pruning.structured.epochs}."
        )
    yield from _overruled_match(rows, best)


def _overruled_match(rows: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    """Why the table may show `matches` for a faster export than the answer's."""
    faster = rows[(rows["milliseconds"] < best["milliseconds"]) & (rows["verdict"] == "matches")]
    if not faster.empty:
        row = faster.iloc[faster["milliseconds"].argmin()]
        yield advice.disagreement(described(row), row)


def _smaller_match(rows: pd.DataFrame, best: pd.Series, parent: pd.Series) -> Iterator[str]:
    """On a small model int8 can be slower than fp32, and is still a quarter of the size."""
    matches = rows[rows["validation_verdict"] == "matches"]
    smallest = matches.iloc[matches["megabytes"].argmin()]
    if smallest["megabytes"] < _MUCH_SMALLER * best["megabytes"]:
        yield f"If size matters more than speed, the smallest match is {described(smallest)}."
        yield _speed_and_size(smallest, parent)
        yield f"Its test verdict is: {smallest['verdict']}."


def _nearest(rows: pd.DataFrame, best: pd.Series) -> pd.Series | None:
    """What more rows or a wider margin would gain: a faster model that just fails to match.

    That is a pruned one if there is any, in its fastest format.
    """
    rows = rows[rows["milliseconds"] < best["milliseconds"]]
    rows = rows[rows["target_sparsity"] > 0] if rows["target_sparsity"].any() else rows
    fastest = rows.sort_values("milliseconds").drop_duplicates("path")
    return None if fastest.empty else fastest.iloc[fastest["validation_lower"].argmax()]


def _speed_and_size(row: pd.Series, parent: pd.Series) -> str:
    return (
        f"It is {row['speedup']:.1f} times as fast as the dense model in transformers "
        f"({_instead(row, parent, 'milliseconds', 'ms')}), and its file takes "
        f"{_instead(row, parent, 'megabytes', 'MB')}."
    )


def _instead(row: pd.Series, parent: pd.Series, column: str, unit: str) -> str:
    own, theirs = (names.three_digits(one[column]) for one in (row, parent))
    return f"{own} {unit} instead of {theirs}"


def _rows_needed(row: pd.Series, split: str) -> Iterator[str]:
    prefix = "" if split == "test" else "validation_"
    if math.isfinite(needed := row[f"{prefix}rows_needed"]):
        yield (
            f"If that difference held, about {needed:,.0f} {split} rows would decide it. There "
            f"are {row[f'{prefix}rows']:,}."
        )


def _command(dataset: DatasetPlan, row: pd.Series) -> str:
    run = shlex.quote(str(dataset.results / row["path"]))
    return f"winning-tickets export {run} DIR --format {row['format']}"
