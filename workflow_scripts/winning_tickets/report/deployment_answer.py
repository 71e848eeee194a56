"""Which exported model to ship, in words."""

import math
import shlex
from collections.abc import Iterator

import pandas as pd

from winning_tickets.analysis.deployment import are_references
from winning_tickets.escaping import printable
from winning_tickets.report import names
from winning_tickets.report.answer import ON_THE_TEST_ROWS, Answer, assumption, gain, recall_note
from winning_tickets.study.plan import Study
from winning_tickets.study.warnings import shared_test_rows


def deployment_answers(study: Study, table: pd.DataFrame) -> Iterator[Answer]:
    """One for each model and cleaning, at the first of `deployment.batch_sizes`."""
    table = table[table["batch_size"] == study.config.deployment.batch_sizes[0]]
    for _, rows in table.groupby(["model", "cleaning"], sort=False):
        best = next((row for _, row in rows[rows["fastest_match"]].iterrows()), None)
        command = None if best is None else _command(study, best)
        yield Answer(rows, best, " ".join(_sentences(study, rows, best)), command)


def described(row: pd.Series) -> str:
    format_ = ("in " if row["format"] == "torch" else "as ") + names.FORMATS[row["format"]]
    if not row["target_sparsity"]:
        return f"the unpruned model {format_}"
    method = names.uncapitalised(names.series_name(row))
    return f"the model with {names.percent(row['target_sparsity'])} pruned ({method}), {format_}"


def _sentences(study: Study, rows: pd.DataFrame, best: pd.Series | None) -> Iterator[str]:
    parent, others = rows[are_references(rows)].iloc[0], rows[~are_references(rows)]
    metric = printable(names.metric_name(rows, with_class=True))
    within = f"within {names.points(parent['margin'])} of the dense model's {metric}"
    if parent["validation_collapsed"]:
        yield "there is none, since the dense model is not clearly better than guessing."
        return
    if best is None:
        yield f"no faster export is shown to stay {within} on the validation rows."
    else:
        yield f"the fastest export that stays {within} on the validation rows is {described(best)}."
        yield _speed_and_size(best, parent)
        confirmation = "it has collapsed on the test rows"
        if not best["collapsed"]:
            confirmation = f"{ON_THE_TEST_ROWS[best['verdict']]} ({gain(best)})"
        yield f"It scores {best['score']:.3f} for {parent['score']:.3f}, and {confirmation}."
        yield from _rows_needed(best, "test")
        if shared := shared_test_rows(study):
            yield f"But {shared} are validation rows too, so that is no independent check."
        yield from recall_note(best)
    if (nearest := _nearest(others, parent if best is None else best)) is not None:
        yield f"The nearest {'' if best is None else 'faster one '}is {described(nearest)}."
        yield _speed_and_size(nearest, parent)
        verdict = "collapsed" if nearest["validation_collapsed"] else nearest["validation_verdict"]
        yield f"On the validation rows it is {verdict} ({gain(nearest, 'validation_')})."
        yield from _rows_needed(nearest, "validation")
    batch = f"at batch size {parent['batch_size']}"
    yield f"Times are {batch}, on {printable(names.machine_phrase(rows))}."
    yield from assumption(study, parent["path"])


def _nearest(rows: pd.DataFrame, best: pd.Series) -> pd.Series | None:
    """What more rows or a wider margin would gain: a faster model that just fails to match.

    That is a pruned one if there is any, in its fastest format.
    """
    rows = rows[rows["milliseconds"] < best["milliseconds"]]
    rows = rows[rows["target_sparsity"] > 0] if rows["target_sparsity"].any() else rows
    fastest = rows.sort_values("milliseconds").drop_duplicates("path")
    return None if fastest.empty else fastest.iloc[fastest["validation_lower"].argmax()]


def _speed_and_size(row: pd.Series, parent: pd.Series) -> str:
    own, theirs = (
        {name: names.three_digits(one[name]) for name in ("milliseconds", "megabytes")}
        for one in (row, parent)
    )
    return (
        f"It is {row['speedup']:.1f} times as fast as the dense model in transformers "
        f"({own['milliseconds']} ms a text for {theirs['milliseconds']}), and has "
        f"{own['megabytes']} MB for {theirs['megabytes']}."
    )


def _rows_needed(row: pd.Series, split: str) -> Iterator[str]:
    prefix = "" if split == "test" else "validation_"
    if math.isfinite(needed := row[f"{prefix}rows_needed"]):
        yield (
            f"If that difference held, about {needed:,.0f} {split} rows would decide it, and "
            f"there are {row[f'{prefix}rows']:,}."
        )


def _command(study: Study, row: pd.Series) -> str:
    run = shlex.quote(str(study.results / row["path"]))
    return f"winning-tickets export {run} DIR --format {row['format']}"
