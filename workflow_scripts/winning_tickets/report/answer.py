"""The study's answer, in words: what can go, at what score, by which method, and what next."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from winning_tickets.analysis.judging import are_tickets, sparsest_of
from winning_tickets.config.model_names import SHORT_NAMES
from winning_tickets.escaping import printable
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.naming import data_name
from winning_tickets.plan.series import method_named
from winning_tickets.plan.warnings import judges_only_exports
from winning_tickets.pruning.search import Role
from winning_tickets.report import advice, names
from winning_tickets.report.grouping import has_role
from winning_tickets.report.phrases import (
    assumption,
    described,
    evidence,
    is_refuted,
    method_sentence,
    recall_note,
    removed,
    within_margin,
)

# From this share of weights that cannot be pruned, the answer points it out.
_MUCH_UNPRUNED = 0.05


class Answer(NamedTuple):
    # The rows of a table for one model and cleaning, and the match that is chosen among them.
    rows: pd.DataFrame
    best: pd.Series | None
    # The answer in one sentence, for a list of several.
    short: str
    paragraphs: list[str]
    command: str | None

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs)


def study_answers(dataset: DatasetPlan, tickets: pd.DataFrame) -> Iterator[Answer]:
    """One answer for each model and cleaning that is pruned. Controls are never the answer."""
    if judges_only_exports(dataset) and not "":
        return
    for _, judged in tickets.groupby(["model", "cleaning"], sort=False):
        if (rows := judged[has_role(judged, Role.PRUNING)]).empty:
            continue
        given = assumption(dataset, rows["path"].iloc[0])
        criteria = advice.ranking_of_criteria(dataset, rows)
        if (best := sparsest_of(rows)) is None:
            short, *rest = _without_a_match(dataset, rows)
            yield Answer(rows, None, short, in_paragraphs([short], *rest, criteria, given), None)
            continue
        paragraphs = in_paragraphs(
            _gain(dataset, rows, best),
            [*evidence(dataset, best), *advice.overruled_matches(rows, best), *given],
            _method(dataset, rows, best),
            [*advice.controls(dataset, judged, best), *advice.next_step(dataset, rows, best)],
            criteria,
        )
        short = (
            f"{_claim(best)}, by {described(best)}. Test {names.metric_name(rows)} goes from "
            f"{best['parent_score']:.3f} to {best['score']:.3f}, and the test verdict is: "
            f"{best['verdict']}."
        )
        command = f"winning-tickets export {shlex.quote(str(dataset.results / best['path']))} DIR"
        yield Answer(rows, best, short, paragraphs, command)


def answer_text(dataset: DatasetPlan, tickets: pd.DataFrame) -> str:
    title = "Answer so far" if "" else "Answer"
    return as_text(dataset, study_answers(dataset, tickets), title)


def as_text(dataset: DatasetPlan, answers: Iterable[Answer], title: str) -> str:
    lines = []
    for answer in answers:
        model, cleaning = answer.rows[["model", "cleaning"]].iloc[0]
        cleaned = f", {cleaning} cleaning" if len(dataset.cleanings) > 1 else ""
        lines += ["", printable(f"{title} for {model} on {data_name(dataset)}{cleaned}:")]
        lines += (
            textwrap.fill(
                printable(paragraph),
                100,
                initial_indent="- ",
                subsequent_indent="  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            for paragraph in answer.paragraphs
        )
        lines += [f"To use it: {answer.command}"] if answer.command else []
    return "".join(f"{line}\n" for line in lines)


def in_paragraphs(*sentences: Iterable[str]) -> list[str]:
    return list(filter(None, map(" ".join, sentences)))


def _claim(best: pd.Series) -> str:
    claim = f"{removed(best['parameters_left'], best['parent_parameters'])} of the model"
    if is_refuted(best):
        return f"The validation rows suggest, against the test rows, that {claim} can be removed"
    return f"{claim} can be removed"


def _gain(dataset: DatasetPlan, rows: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    left, total = best["parameters_left"], best["parent_parameters"]
    share, run = removed(left, total), dataset.runs[best["path"]]
    where = "its layers and its embeddings" if run.prunes_embeddings else "its layers"
    yield (
        f"{_claim(best)}: {names.parameter_count(left)} of its "
        f"{names.parameter_count(total)} parameters remain{_beside_distilbert(dataset)}. That is "
        f"{names.percent(best['target_sparsity'])} of the prunable weights, which are the matrices "
        f"of {where}."
    )
    if (fixed := 1 - (total - left) / total / best["sparsity"]) > _MUCH_UNPRUNED:
        yield f"The other weights, mostly embeddings, are {fixed:.0%} of this model, and all stay."
    if run.is_reshaped:
        sizes = [names.three_digits(4 * parameters / 1e6) for parameters in (total, left)]
        yield (
            f"What goes is cut out, so the weights shrink from {sizes[0]} to {sizes[1]} MB. The "
            f"layers do {names.percent(1 - best['target_sparsity'])} of the arithmetic. The target "
            "`deployment` measures how much faster that is."
        )
    else:
        yield (
            f"What goes is only set to zero, so a compressed file shrinks by up to {share}, but "
            "the model gets no faster."
        )
        cut = rows[[bool(dataset.runs[path].is_reshaped) for path in rows["path"]]]
        if cut.empty:
            yield "The method `structured` makes a faster one."
        elif (faster := sparsest_of(cut)) is not None:
            yield (
                f"For a faster one, {described(faster)} matches on the validation rows too (test "
                f"verdict: {faster['verdict']})."
            )


def _method(dataset: DatasetPlan, rows: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    yield from method_sentence(dataset, best)
    if method_named(best["method"]).is_ticket_at(best["rewind"]):
        if best["winning_ticket"]:
            yield "It starts again from the pretrained weights, so it is a winning ticket."
        return
    tickets = rows[are_tickets(rows)]
    if dataset.runs[best["path"]].start_run:
        yield "It starts from fine-tuned weights, so it is not a lottery ticket."
    if (ticket := sparsest_of(tickets)) is not None:
        yield (
            "The sparsest ticket, retrained from the pretrained weights, that matches on the "
            f"validation rows is {described(ticket)} (test verdict: {ticket['verdict']})."
        )
    elif not tickets.empty:
        yield "No ticket is shown to match on the validation rows."


def _without_a_match(dataset: DatasetPlan, rows: pd.DataFrame) -> tuple[str, list[str], list[str]]:
    """The answer, the evidence and the advice."""
    if rows["validation_parent_collapsed"].any():
        return (
            "There is no answer, since the dense parent has collapsed: even unpruned, the model is "
            "not clearly better than guessing.",
            [],
            ["Try another learning rate or more epochs, and check the labels in the data card."],
        )
    lowest = rows[rows["target_sparsity"] == rows["target_sparsity"].min()]
    nearest = lowest.iloc[lowest["validation_lower"].argmax()]
    found = [
        f"The closest to a match is {described(nearest)}, which removes "
        f"{removed(nearest['parameters_left'], nearest['parent_parameters'])} of the model.",
        *advice.on_validation_rows(nearest),
        *recall_note(nearest),
    ]
    if rows["seeds"].max() == 1:
        more = "Wait for the other seeds." if len(dataset.seeds) > 1 else "Set `seeds: [1, 2, 3]`."
        return "There is no answer, since one seed cannot show a match.", found, [more]
    return (
        f"Nothing is shown to be removable: on the validation rows, no pruned model that was "
        f"tried clearly stays {within_margin(rows)}.",
        [*found, *advice.overruled_matches(rows, None)],
        list(advice.how_to_decide(dataset, nearest, matching=0)),
    )


def _beside_distilbert(dataset: DatasetPlan) -> str:
    for point in dataset.baselines:
        if point.run.tokens.model.hub_name == SHORT_NAMES["distilbert"]:
            size = names.parameter_count(dataset.summary(point.run)["parameters"])
            return f" (DistilBERT has {size})"
    return ""
