"""Sentences that the answers on pruned runs and on exports share."""

from collections.abc import Iterator

import pandas as pd

from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.model_checks import held_out_assumption
from winning_tickets.plan.series import method_named
from winning_tickets.plan.warnings import shared_test_rows
from winning_tickets.report import names

_ON_THE_TEST_ROWS = {
    "matches": "and the test rows confirm it (verdict: matches)",
    "undecided": "but the test rows can neither confirm nor refute that (verdict: undecided)",
    "worse": "but the test rows show a larger loss (verdict: worse), so do not rely on it",
}


def removed(left: float, total: float) -> str:
    """The share of the whole model, rounded so that it never reads as 0% or 100%."""
    share = 1 - left / total
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.2%}"


def is_refuted(row: pd.Series) -> bool:
    """Whether the test rows speak against a model that the validation rows have chosen."""
    return bool(row["verdict"] == "worse" or row["collapsed"])


def method_phrase(row: pd.Series) -> str:
    method, _, variant = names.uncapitalised(names.series_name(row)).partition(", ")
    return f"{method} pruning" + (f" ({variant})" if variant else "")


def described(row: pd.Series) -> str:
    return f"{method_phrase(row)} at {names.percent(row['target_sparsity'])} sparsity"


def within_margin(rows: pd.DataFrame) -> str:
    margin, metric = rows["margin"].iloc[0], names.metric_name(rows, with_class=True)
    return f"within {names.points(margin)} ({margin:g}) of the dense model's {metric}"


def gain(row: pd.Series, prefix: str = "") -> str:
    middle, lower, upper = (100 * row[prefix + name] for name in ("difference", "lower", "upper"))
    return f"{middle:+z.1f} points, with a 90% interval from {lower:+z.1f} to {upper:+z.1f}"


def evidence(dataset: DatasetPlan, row: pd.Series) -> Iterator[str]:
    """The score before and after, and how sure that is. `row` matches on the validation rows."""
    table, rows = row.to_frame().T, dataset.held_out_rows("test")
    basis = f"{row['seeds']} seeds and {rows:,} test rows" if "seeds" in row else f"{rows:,} rows"
    yield (
        f"Test {names.metric_name(table, with_class=True)} goes from "
        f"{row['score'] - row['difference']:.3f} to {row['score']:.3f}. That is {gain(row)}, over "
        f"{basis}."
    )
    outcome = _ON_THE_TEST_ROWS[row["verdict"]]
    if row["collapsed"] or row.get("parent_collapsed"):
        who = "it" if row["collapsed"] else "its parent"
        outcome = (
            f"but on the test rows {who} has collapsed: it is not clearly better than guessing"
        )
    yield (
        "It was chosen because the validation rows show a loss of less than the margin of "
        f"{names.points(row['margin'])}, {outcome}."
    )
    if shared := shared_test_rows(dataset):
        yield f"But {shared} are validation rows too, so that is no independent check."
    yield from recall_note(row)


def method_sentence(dataset: DatasetPlan, row: pd.Series) -> Iterator[str]:
    """What the method does, and the training that leads from the dense model to this run."""
    method, run = method_named(row["method"]), dataset.runs[row["path"]]
    name = method_phrase(row)
    yield f"The method is {name}" + (f": it {method.summary}." if method.summary else ".")
    parent = next(point.parent for point in dataset.ticket_search if point.run == run)
    needed, waiting = {}, [run]
    while waiting:
        if (one := waiting.pop()) != parent and one.folder not in needed:
            needed[one.folder] = dataset.summary(one)["steps"]
            waiting += one.earlier_runs
    steps, of_parent = sum(needed.values()), dataset.summary(parent or run)["steps"]
    rounds = f" in {len(needed)} runs" if len(needed) > 1 else ""
    after = f"after the {of_parent:,} that fine-tuned the dense model"
    yield (
        f"It costs {steps:,} training steps{rounds}, "
        f"{after if of_parent else 'from the model as it was given'}."
    )


def recall_note(row: pd.Series) -> Iterator[str]:
    if row["recall_fell"]:
        yield f"Its recall fell clearly for: {row['recall_fell']}."


def assumption(dataset: DatasetPlan, folder: str) -> list[str]:
    if dataset.runs[folder].was_fine_tuned_elsewhere:
        return [held_out_assumption(dataset.splits.drawn_from_training)]
    return []
