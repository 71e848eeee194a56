"""The end of an answer: what the controls say, and what would narrow the answer most."""

from collections.abc import Iterator

import pandas as pd

from winning_tickets.analysis.comparisons import Comparison, clear_lead
from winning_tickets.analysis.paired import Scored, answers, groups_in, spread_between
from winning_tickets.analysis.verdicts import effort_to_decide
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point, method_named
from winning_tickets.pruning.schedules import at_ratios
from winning_tickets.report import names
from winning_tickets.report.grouping import by_series
from winning_tickets.report.phrases import described, gain, method_phrase

_ON_THE_VALIDATION_ROWS = {
    "undecided": "Its loss may or may not exceed the margin (verdict: undecided)",
    "worse": "Its loss clearly exceeds the margin (verdict: worse)",
    "matches": "It matches",
}
# Sparsities that are closer than this are not worth telling apart.
_FINEST_STEP = 0.02


def on_validation_rows(row: pd.Series) -> Iterator[str]:
    yield "On the validation rows, which choose the answer,"
    yield f"its difference from the dense model is {gain(row, 'validation_')}."
    if row["validation_collapsed"]:
        yield "It has collapsed: it is not clearly better than guessing."
    elif row["validation_verdict"] == "undecided" and row.get("seeds") == 1:
        yield "That interval leaves out the luck of the seed."
    else:
        yield f"{_ON_THE_VALIDATION_ROWS[row['validation_verdict']]}."
    if row["verdict"] not in (row["validation_verdict"], "matches"):
        yield f"On the test rows, its verdict is: {row['verdict']}."


def overruled_matches(rows: pd.DataFrame, best: pd.Series | None) -> Iterator[str]:
    """Why the table may show `matches` for a model that the answer does not name."""
    sparsity = 0 if best is None else best["target_sparsity"]
    rivals = rows["target_sparsity"] > sparsity
    if best is not None and best["verdict"] != "matches":
        rivals |= rows["target_sparsity"] == sparsity
    if (matches := rows[rivals & (rows["verdict"] == "matches")]).empty:
        return
    row = matches.iloc[matches["target_sparsity"].argmax()]
    name = names.capitalised(described(row))
    if row["sparsest_match"]:
        yield (
            f"{name} matches on both sets of rows. Among equally sparse matches, the answer "
            "prefers a lottery ticket, and then the better bound on the validation rows."
        )
    elif row["validation_verdict"] == "matches":
        yield (
            f"{name} matches too, but is not recommended: a lower sparsity of that method is not "
            "shown to match, so this may be luck."
        )
    else:
        yield disagreement(described(row), row)


def disagreement(name: str, row: pd.Series) -> str:
    return (
        f"The two sets of rows disagree on {name}: it matches on the test rows, but is "
        f"{row['validation_verdict']} on the validation rows. It is not recommended, since test "
        "rows that choose a model can no longer check it."
    )


def controls(dataset: DatasetPlan, judged: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    """Whether a random mask, or for a cut model a shallow one, did as well."""
    tried = judged[judged["target_sparsity"] == best["target_sparsity"]]
    # A control that is rewound as the answer's model is goes first.
    tried = tried.iloc[(tried["rewind"] != best["rewind"]).argsort(kind="stable")]
    wanted = ["random_mask", *(["fewer_layers"] if dataset.runs[best["path"]].is_reshaped else [])]
    found = [
        row for _, row in tried.drop_duplicates("method").iterrows() if row["method"] in wanted
    ]
    if not found:
        yield "No random mask has been tried at this sparsity."
        yield from _how_to_add_a_control(dataset, wanted[-1])
    comparison, chosen = Comparison(dataset), _seeds(dataset, best)
    for row in found:
        is_random = row["method"] == "random_mask"
        what = "A random mask" if is_random else "Dropping the top layers"
        is_unlike = is_random and not method_named(best["method"]).finds_tickets
        how = ", trained like a ticket," if is_unlike else ""
        scores = f"{what} at this sparsity{how} scores {row['score']:.3f}"
        ahead = next(comparison.of(chosen, _seeds(dataset, row)), None)
        if side := clear_lead(ahead):
            also = ", and matches too" if row["verdict"] == "matches" else ""
            yield f"{scores}{also}. The chosen model is clearly {side} ({gain(pd.Series(ahead))})."
        elif row["verdict"] == "matches":
            lesson = ", so it hardly matters which weights are kept" if is_random else ""
            yield f"{scores} and matches too{lesson}."
        else:
            yield f"{scores}. It is not shown to match, nor to be behind the chosen model."


def _how_to_add_a_control(dataset: DatasetPlan, control: str) -> Iterator[str]:
    pruning = dataset.config.pruning
    if control in pruning.controls:
        return
    if control == "fewer_layers" or any(method_named(m).finds_tickets for m in pruning.methods):
        yield f"Add {control} to pruning.controls for such a check."
    elif all(run.trains for run in dataset.runs.values()):
        yield f"Add {control} to pruning.controls, and one_shot to pruning.methods, for that."


def ranking_of_criteria(dataset: DatasetPlan, rows: pd.DataFrame) -> Iterator[str]:
    """At the highest sparsity of the first method, where criteria differ the most."""
    if (rivals := rows.dropna(subset="criterion")).empty:
        return
    first = rivals.iloc[0]
    rivals = rivals[(rivals["method"] == first["method"]) & (rivals["rewind"] == first["rewind"])]
    rivals = rivals[rivals["target_sparsity"] == rivals["target_sparsity"].max()]
    if len(rivals) < 2:
        return
    leader, *others = (row for _, row in rivals.sort_values("score", ascending=False).iterrows())
    comparison, beaten = Comparison(dataset), []
    for row in others:
        lead = next(comparison.of(_seeds(dataset, leader), _seeds(dataset, row)), None)
        if clear_lead(lead) == "ahead":
            beaten.append(names.criterion_name(row["criterion"]))
    outcome = "is not clearly better than any other"
    if beaten:
        rest = ", but not than the rest" if len(beaten) < len(others) else ""
        outcome = f"is clearly better than {', '.join(beaten)}{rest}"
    yield (
        f"Of the criteria, {names.criterion_name(leader['criterion'])} has the highest test score "
        f"at {names.percent(leader['target_sparsity'])} sparsity ({leader['score']:.3f}). It "
        f"{outcome}. tables/criteria.md compares each pair."
    )


def next_step(dataset: DatasetPlan, rows: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    sparsity, name = best["target_sparsity"], method_phrase(best)
    series = next(series for series in by_series(rows) if best.name in series.index)
    if not (higher := series[series["target_sparsity"] > sparsity]).empty:
        row = higher.iloc[higher["target_sparsity"].argmin()]
        verdict = "collapsed" if row["validation_collapsed"] else row["validation_verdict"]
        yield (
            f"At {names.percent(row['target_sparsity'])}, the next sparsity tried, {name} is "
            f"{verdict} on the validation rows ({gain(row, 'validation_')})."
        )
        yield from how_to_decide(dataset, row, matching=sparsity)
    elif "":
        yield f"No sparser run of {name} has finished so far."
    else:
        yield f"No higher sparsity of {name} was tried, so more may be removable."
        if _goes_by_rounds(dataset, best):
            yield "Next, raise pruning.iterative.rounds."
        elif (ratio := round((1 + sparsity) / 2, 3)) < 1:
            yield f"Next, add {ratio:g} to pruning.ratios."


def how_to_decide(dataset: DatasetPlan, row: pd.Series, matching: float) -> Iterator[str]:
    """`row` is the first point that fails to match, and `matching` the sparsity before it."""
    # Where the loss looks larger than the margin, more evidence would only confirm the failure.
    may_match = row["validation_difference"] > -row["margin"] and not row["validation_collapsed"]
    if row["validation_verdict"] == "undecided" and may_match:
        if effort := _effort(dataset, row):
            yield f"Next, {effort}: if that difference held, this would decide it."
            return
        yield "That is too near the margin for more seeds or rows to be likely to decide it."
    if row["target_sparsity"] - matching < _FINEST_STEP:
        yield "That pins the limit down."
    elif _goes_by_rounds(dataset, row):
        yield "Next, lower pruning.iterative.rate, for finer rounds."
    else:
        yield f"Next, add {(matching + row['target_sparsity']) / 2:.2g} to pruning.ratios."


def _effort(dataset: DatasetPlan, row: pd.Series) -> str | None:
    points = _seeds(dataset, row)
    if len(points) < 2:
        return "finish more seeds"
    task = dataset.task_of(points[0].run)
    runs, parents = (
        [Scored.of(answers(dataset.folder(run), "validation"), task) for run in side if run]
        for side in ([point.run for point in points], [point.parent for point in points])
    )
    estimates, of_parents = ([scored.estimate for scored in side] for side in (runs, parents))
    spread = spread_between(estimates, of_parents, groups_in(runs[0].answers))
    if not (effort := effort_to_decide(spread, row["margin"])):
        return None
    (seeds, factor), rows = effort, len(runs[0].answers)
    steps = [f"use {seeds} seeds in place of {len(points)}"] if seeds > len(points) else []
    if factor > 1:
        wanted = float(f"{factor * rows:.2g}")
        steps.append(f"hold out about {wanted:,.0f} validation rows in place of {rows:,}")
    return " and ".join(steps)


def _seeds(dataset: DatasetPlan, row: pd.Series) -> list[Point]:
    """The points that a row of tickets.csv sums up."""
    return [
        point
        for point in dataset.ticket_search
        if all(
            pd.isna(row[name]) if value is None else row[name] == value
            for name, value in point.key.items()
        )
    ]


def _goes_by_rounds(dataset: DatasetPlan, row: pd.Series) -> bool:
    pruning = dataset.config.pruning
    return method_named(row["method"]).sparsities(pruning) != at_ratios(pruning)
