"""A Decision in words, for the terminal, the page and the card. The words are in its template."""

import re
import shlex
import textwrap
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from winning_tickets.analysis.decision import Choice, Evidence, Finding, decide
from winning_tickets.analysis.held_out import can_be_labelled
from winning_tickets.analysis.parents import still_learning, unbeaten_bag_of_words
from winning_tickets.escaping import as_markdown_text, printable
from winning_tickets.files import Json, write_bytes, write_json
from winning_tickets.files.templates import template
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.exhibits import ANSWER, CHOICES, Exhibit
from winning_tickets.plan.naming import data_name
from winning_tickets.plan.series import method_named
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import held_out_assumption, score_doubts
from winning_tickets.report import names, offers
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.tables import Tables
from winning_tickets.report.to_label import ToLabel

MOST_WORDS = 200
_FILTERS: dict[str, Callable[[Any], Any]] = {
    "points": lambda share: f"{100 * share:+z.1f}",
    # Rounded so that it never reads as 0% or 100%.
    "share": lambda share: f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.2%}",
    "series": lambda row: names.uncapitalised(names.series_name(row)),
    "reshapes": lambda row: method_named(row["method"]).reshapes,
    "known": pd.notna,
    "criterion": names.criterion_name,
}


class Fact(NamedTuple):
    name: str
    value: str
    note: str
    warnings: list[str]


class Answer(NamedTuple):
    choice: Choice
    title: str
    headline: str
    # The score, the size and the speed of the file to use.
    facts: list[Fact]
    # On that file, on what to try next, on the tickets and on the parent. Each may be empty.
    paragraphs: list[str]
    command: str | None
    # The last paragraph in a few words, for the table of the other answers.
    doubts: str

    @property
    def prose(self) -> list[str]:
        facts = chain(*((f"{f.name}: {f.value} {f.note}", *f.warnings) for f in self.facts))
        return [self.headline, *facts, *filter(None, self.paragraphs)]


def answers_of(tables: Tables, exhibits: list[Exhibit]) -> list[Answer]:
    """From these exhibits' tables. The first is the study's answer, and the rest fill a table."""
    found = {e.name: tables.joined(e) for e in exhibits if e.name in Evidence._fields}
    decision = decide(Evidence(*(found.get(name, pd.DataFrame()) for name in Evidence._fields)))
    return [
        _worded(tables, choice, None if place else decision.finding)
        for place, choice in enumerate(decision.choices)
    ]


def write_answer(study: Study, answers: list[Answer], root: Path) -> None:
    text = (
        f"There is no answer, since no method has pruned a model{' yet' if study.notice else ''}.\n"
    )
    if answers:
        text = _in_a_terminal(answers[0], bool(study.notice))
        text += f"\n{overview(answers).plain()}\n\n" if len(answers) > 1 else ""
        text += f"{answers[0].command}\n" if answers[0].command else ""
    write_bytes(root / ANSWER, text.encode())
    choices: list[Json] = [
        {"export": answer.choice.row.get("export")}
        | ({"path": file.path, "format": file.format} if (file := answer.choice.file) else {})
        | {"evidence": "\n\n".join(map(as_markdown_text, answer.prose))}
        # A card says nothing of tickets or of what to try next.
        for answer in (one._replace(paragraphs=one.paragraphs[:1]) for one in answers)
    ]
    others = []
    for choice, answer in zip(choices, answers, strict=True):
        if (rows := answer.choice.offers) is not None:
            table = offers.printed(rows).markdown()
            choice["evidence"] += f"\n\n{table}"
            others += [
                {name: row[name] for name in ("path", "format", "export")}
                | {"evidence": f"This file is number {number} in the table.\n\n{table}"}
                for number, (_, row) in enumerate(rows.iterrows(), start=1)
            ]
    write_json(root / CHOICES, {"choices": choices, "offers": others})


def overview(answers: list[Answer]) -> PrintedTable:
    rows = []
    for answer in answers:
        row, file = answer.choice.row, answer.choice.file
        cells = {"For": answer.title, "Use": answer.choice.outcome.replace("_", " ")}
        if file and answer.command:
            cells["Use"] = f"{names.point_name(row)}, {names.format_name(file.format)}"
            cells["Score"], cells["Dense"] = numbers([file.score, file.parent_score])
            verdict = row.get("held_out_verdict", row["verdict"])
            cells |= {"Verdict": verdict, "MB": names.three_digits(file.megabytes)}
            cells |= {"ms": names.two_digits(row["milliseconds"])} if "format" in row else {}
        notes = ["see the warnings" * any(f.warnings for f in answer.facts), answer.doubts]
        rows.append(cells | {"Note": ", ".join(filter(None, notes))})
    return PrintedTable.of(pd.DataFrame(rows).fillna("").to_dict("list"), "")  # type: ignore[arg-type]


def _worded(tables: Tables, choice: Choice, finding: Finding | None) -> Answer:
    study, row, file = tables.study, choice.row, choice.file
    dataset = next(one for one in study.datasets if data_name(one) == row["dataset"])
    values: Json = {"choice": choice, "finding": finding, "names": names, "config": study.config}
    values |= {"seeds": len(study.seeds), "is_partial": bool(study.notice)}
    values["unfinished"] = still_learning(dataset, row["model"], row["cleaning"])
    values["bag"] = unbeaten_bag_of_words(dataset, row["model"], row["cleaning"])
    values["to_label"] = None
    if choice.is_timed and can_be_labelled(dataset):
        values["to_label"] = ToLabel(dataset, tables.of("deployment", dataset))
    # Beside all the study's models, so that two of one name are told apart.
    values["heading"] = lambda one: names.headings(
        pd.DataFrame([{**one, "model": model} for model in [one["model"], *study.models]])
    ).iloc[0]
    words = vars(template(__package__, "answer.txt", **_FILTERS).make_module(values))

    def text(*parts: str) -> str:
        return " ".join(" ".join(words.get(part, "") for part in parts).split())

    facts, command = [], None
    if file:
        metric = f"Test {names.metric_name(row.to_frame().T, with_class=True)}"
        name = "Agreement" if pd.isna(file.score) else metric
        facts = [Fact(name, text("score"), text("score_note"), _warnings(dataset, row))]
    if file and choice.outcome != "refuted":
        facts.append(Fact("Size", text("size"), text("size_note", "removed"), []))
        facts.append(Fact("Speed", text("speed"), text("speed_note"), []))
        command = export_command(study, file.path, file.format)
    optional = [["format_alone"], ["nearest", "next_step"], ["criteria"], ["seed"]]
    parts = [("seed", "format_alone"), ("nearest", "next_step", "labels")]
    parts += [("tickets", "criteria"), ("still_learning", "bag_of_words")]
    while True:
        paragraphs = [text(*own) for own in parts]
        answer = Answer(
            choice, text("title"), text("headline"), facts, paragraphs, command, text("doubts")
        )
        # What matters least is left out first, until the answer is short enough.
        if not optional or len(titled(answer, answer.prose, True).split()) <= MOST_WORDS:
            return answer
        words |= dict.fromkeys(optional.pop(0), "")


def export_command(study: Study, path: str, format_: str) -> str:
    return f"winning-tickets export {shlex.quote(str(study.results / path))} DIR --format {format_}"


def _in_a_terminal(answer: Answer, is_partial: bool) -> str:
    """The study's warnings are printed above it, so the later ones give way if it is too long."""
    prose, spare = answer.prose, [text for fact in answer.facts for text in fact.warnings][1:]
    while spare and len(titled(answer, prose, is_partial).split()) > MOST_WORDS:
        prose.remove(spare.pop())
    return titled(answer, prose, is_partial)


def titled(answer: Answer, prose: list[str], is_partial: bool) -> str:
    title = f"Answer{' so far' if is_partial else ''} for {answer.title}:"
    lines = [title, prose[0], *(f"- {text}" for text in prose[1:])]
    wrapper = textwrap.TextWrapper(100, "", "  ", break_long_words=False, break_on_hyphens=False)
    return "".join(f"{wrapper.fill(printable(line))}\n" for line in lines)


def _warnings(dataset: DatasetPlan, row: pd.Series) -> list[str]:
    """Those that qualify the score. The later ones are among the study's warnings too."""
    worst, *others = re.split(r"(?<=\d\)); ", row["recall_fell"])
    more = f", and for {len(others)} more" if others else ""
    found = [f"its recall fell clearly for {worst}{more}."] if worst else []
    found += [doubt.finding for doubt in score_doubts(dataset)]
    is_given = dataset.runs[row["path"]].was_fine_tuned_elsewhere
    assumed = [held_out_assumption(dataset.splits.drawn_from_training)] if is_given else []
    return [*assumed, *(f"Warning: {text}" for text in found)]
