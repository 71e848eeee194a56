"""The study's answer, in words."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from winning_tickets.analysis.judging import are_tickets, sparsest_of
from winning_tickets.escaping import printable
from winning_tickets.pruning.search import Role
from winning_tickets.report.grouping import has_role
from winning_tickets.report.names import metric_name, parameter_count, percent, points, series_name
from winning_tickets.settings.model_names import SHORT_NAMES
from winning_tickets.study.model_checks import held_out_assumption
from winning_tickets.study.plan import Study
from winning_tickets.study.series import method_named
from winning_tickets.study.warnings import judges_only_exports, shared_test_rows

ON_THE_TEST_ROWS = {
    "matches": "the test rows confirm it",
    "undecided": "the test rows leave it undecided",
    "worse": "the test rows show it to be worse",
}


class Answer(NamedTuple):
    # The rows of a table for one model and cleaning, and the match that is chosen among them.
    rows: pd.DataFrame
    best: pd.Series | None
    text: str
    command: str | None


def study_answers(study: Study, tickets: pd.DataFrame) -> Iterator[Answer]:
    """One answer for each model and cleaning that is pruned. Controls are left out."""
    pruned = tickets[has_role(tickets, Role.PRUNING)]
    if judges_only_exports(study) and not study.notice:
        return
    for _, rows in pruned.groupby(["model", "cleaning"], sort=False):
        command = None
        if (best := sparsest_of(rows)) is not None:
            command = f"winning-tickets export {shlex.quote(str(study.results / best['path']))} DIR"
        sentences = [*_sentences(study, rows), *assumption(study, rows["path"].iloc[0])]
        yield Answer(rows, best, " ".join(sentences), command)


def answer_text(study: Study, tickets: pd.DataFrame) -> str:
    return as_text(
        study, study_answers(study, tickets), "Answer so far" if study.notice else "Answer"
    )


def as_text(study: Study, answers: Iterable[Answer], title: str) -> str:
    lines = []
    for answer in answers:
        model, cleaning = answer.rows[["model", "cleaning"]].iloc[0]
        words = f"{title} for {study.heading(model, cleaning)}: {answer.text}"
        lines.append(textwrap.fill(words, 100, break_long_words=False, break_on_hyphens=False))
        if answer.command:
            lines[-1] += f"\nTo use it: {answer.command}"
    return "".join(f"\n{line}\n" for line in lines)


def _sentences(study: Study, rows: pd.DataFrame) -> Iterator[str]:
    margin, parent = points(study.config.margin), "the dense parent"
    if study.task.metric != "accuracy":
        parent += f"'s {printable(metric_name(rows, with_class=True))}"
    if rows["validation_parent_collapsed"].any():
        yield "there is none, since its dense parent has collapsed."
    elif rows["seeds"].max() == 1:
        yield "there is none, since one seed cannot show a match."
    elif (best := sparsest_of(rows)) is None:
        lowest = rows[rows["target_sparsity"] == rows["target_sparsity"].min()]
        nearest = lowest.iloc[lowest["validation_lower"].argmax()]
        yield f"no sparsity is shown to be within {margin} of {parent}."
        yield f"On the validation rows, {_described(nearest)} is"
        yield f"{nearest['validation_verdict']} ({gain(nearest, 'validation_')})."
        if nearest["validation_collapsed"]:
            yield "It has collapsed: it is not clearly better than guessing."
        yield from recall_note(nearest)
    else:
        yield f"{_described(best)} is the sparsest within {margin} of {parent} on the"
        yield f"validation rows, and {_confirmation(best)}."
        if shared := shared_test_rows(study):
            yield f"But {shared} are validation rows too, so that is no independent check."
        yield from recall_note(best)
        left, total = map(parameter_count, best[["parameters_left", "parent_parameters"]])
        yield f"It leaves {left} of {total} parameters{_beside_distilbert(study)}."
        yield from _ticket_sentences(study, rows, best)


def _ticket_sentences(study: Study, rows: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    method = method_named(best["method"])
    if method.is_ticket_at(best["rewind"]):
        if best["winning_ticket"]:
            yield "It is a winning ticket."
        return
    if method.finds_tickets:
        yield "It is no ticket, since it starts from trained weights."
    elif not best["parent_steps"]:
        yield f"It took {best['steps']:,.0f} steps from the model as it was given."
    else:
        times = best["steps"] / best["parent_steps"]
        on_top = " on top of them" if study.runs[best["path"]].weights_needed else ""
        yield f"It is no ticket, and took {times:.1f} times its parent's steps{on_top}."
    if (ticket := sparsest_of(tickets := rows[are_tickets(rows)])) is not None:
        yield f"Of the tickets it is {_described(ticket)}, and {_confirmation(ticket)}."
    elif not tickets.empty:
        yield "No ticket is shown to match on the validation rows."


def assumption(study: Study, folder: str) -> Iterator[str]:
    if study.runs[folder].descends_from_a_given_model:
        yield held_out_assumption(study.splits.ready_made)


def _described(row: pd.Series) -> str:
    method = series_name(row).lower()
    return f"{percent(row['target_sparsity'])} sparsity ({method})"


def recall_note(row: pd.Series) -> Iterator[str]:
    if row["recall_fell"]:
        yield f"Its recall fell clearly for: {printable(row['recall_fell'])}."


def _confirmation(row: pd.Series) -> str:
    if row["collapsed"] or row["parent_collapsed"]:
        return f"on the test rows {'it' if row['collapsed'] else 'its parent'} has collapsed"
    return f"{ON_THE_TEST_ROWS[row['verdict']]} ({gain(row)})"


def gain(row: pd.Series, prefix: str = "") -> str:
    middle, lower, upper = (100 * row[prefix + name] for name in ("difference", "lower", "upper"))
    return f"{middle:+z.1f} points, 90% interval {lower:+z.1f} to {upper:+z.1f}"


def _beside_distilbert(study: Study) -> str:
    for point in study.baselines:
        if point.run.tokens.model.hub_name == SHORT_NAMES["distilbert"]:
            size = parameter_count(study.summary(point.run)["parameters"])
            return f", beside DistilBERT's {size}"
    return ""
