"""What a study is warned of, from its config and from its prepared data."""

from pathlib import Path

import pytest

from tests.support.command import command
from tests.support.files import saved
from tests.support.samples import FILLERS, invented_rows
from tests.support.studies import edited, make, plan, prepare, write_yaml
from winning_tickets.cluster.site import Site
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.steps import view

ROWS = invented_rows(200)
SOUND = {"seeds": [1, 2, 3], "margin": 0.5}


def warnings_for(settings, content):
    """With the text of the data cards."""
    Path("rows.csv").write_bytes(content)
    study = prepare(plan(edited(settings, SOUND | {"data": {"path": "rows.csv"}})))
    for what in ("splits", "tokens"):
        view.main(Launch(study, Site()), what)
    cards = "".join(path.read_text() for path in study.results.glob("*/data_card.md"))
    return study_warnings(study), cards


@pytest.mark.parametrize(
    ("edits", "key"),
    [
        ({"pruning": {"methods": ["gradual"], "rewind": [0.1]}}, "pruning.rewind"),
        ({"pruning": {"gradual": {"epochs": 2}}}, "pruning.gradual"),
        (
            {"pruning": {"methods": "one_shot", "iterative": {"rate": 0.2, "rounds": 2}}},
            "pruning.iterative",
        ),
        ({"pruning": {"methods": [], "ranking": "layer"}}, "pruning.ranking"),
        ({"data": {"sheet": "first"}}, "data.sheet"),
        ({"word_lists": {"misspellings": "list.dat"}}, "word_lists.misspellings"),
        ({"cleaning_steps": {"mine": ["urls"]}}, "cleaning_steps.mine"),
        ({"device": "cpu", "cuda_graphs": True}, "cuda_graphs"),
    ],
)
def test_a_setting_without_effect(edits, key, settings):
    (warning,) = study_warnings(plan(edited({"data": {"path": "demo"}}, edits)))
    assert warning.startswith(f"Warning: {key} has no effect, since")


def test_sound_data_gets_none(settings):
    date = "Mon Apr 06 22:19:{:02} PDT 2009"
    rows = [(*row, date.format(i % 60), f"https://a.b/c/d/{i}") for i, row in enumerate(ROWS)]
    assert warnings_for(settings, saved(rows, ("text", "label", "date", "link")))[0] == []


def relabelled(labels):
    return saved([(text, labels[i % len(labels)]) for i, (text, _) in enumerate(ROWS)])


SECOND_TEXT = saved(
    [(b[0], *a) for a, b in zip(ROWS, ROWS[::-1], strict=True)], ("q", "text", "label")
)
SPILLED = saved(
    [*((c, t, "") for t, c in ROWS), ("negative", "warm", " but stale")], ("label", "text", "")
)
CONFLICTS = saved(
    [*ROWS, *((text, "other") for text, _ in ROWS[:50]), *((f"{w} fair", "other") for w in FILLERS)]
)
CASES = {
    "several labels": (relabelled(["a", "b", "a,b"]), "'a,b' looks like several labels", ""),
    "a second text": (SECOND_TEXT, "Column 0 ('q') holds text too", "is not read | 200 |"),
    "spilled cells": (SPILLED, "1 row(s), the first on line 202, have text", "is not read | 1 |"),
    "conflicts": (CONFLICTS, "100 of 262 rows are dropped", "elsewhere | 100 |"),
    "long texts": (
        saved([(text + " so" * 62, label) for text, label in ROWS]),
        "every text is cut at 62 tokens",
        "| 62 | 200 | 0.0% |",
    ),
    "another language": (
        saved([(f"{text} " + "很好" * 20, label) for text, label in ROWS]),
        "of the tokens are unknown to",
        "| 62 | 0 | 8",
    ),
    "a guessed encoding": (
        saved([*ROWS, ("café", "positive")], encoding="cp1252"),
        "rows.csv: It is not UTF-8, and was read as Windows-1252, which makes line 202 read 'café",
        "",
    ),
}


@pytest.mark.parametrize(("content", "said", "in_card"), CASES.values(), ids=CASES)
def test_doubtful_data_is_warned_of_and_counted(content, said, in_card, settings):
    (warning, *_), card = warnings_for(settings, content)
    assert (said in warning, in_card in card) == (True, True), (warning, card)


def test_a_text_that_just_fits_is_not_cut(settings):
    rows = [(" ".join((text.split() + ["so"] * 60)[:60]), label) for text, label in ROWS]
    assert "| 62 | 0 |" in warnings_for(settings, saved(rows))[1]


def test_test_rows_that_are_the_validation_rows(settings):
    for name, rows in {"train": ROWS[50:], "dev": ROWS[:50], "test": ROWS[49::-1]}.items():
        Path(f"{name}.csv").write_bytes(saved(rows))
    files = {name: f"{name}.csv" for name in ("train", "dev", "test")}
    study = plan(settings | SOUND | {"data": {"path": files}, "split": {}})
    (warning,) = study_warnings(make(study, study.only_dataset.splits))
    assert warning.startswith("Warning: all 50 test rows are validation rows too")


def test_status_warns_of_a_parent_that_has_collapsed(settings):
    settings = edited(settings, {"training": {"epochs": 1, "learning_rate": 1e-9}})
    write_yaml(Path("config.yaml"), settings)
    study = prepare(plan(settings))
    assert "collapsed" not in command("status")
    make(study, study.only_dataset.baselines[0].run)
    assert "has collapsed (seed 1)" in command("status")
