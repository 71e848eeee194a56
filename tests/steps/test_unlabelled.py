"""`data.unlabelled`: more texts for the runs that have a teacher."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from transformers import AutoTokenizer

from tests.support.command import command
from tests.support.samples import invented_rows
from tests.support.studies import GIVEN, copied, edited, make, plan, prepare, run_of
from tests.support.tasks import TASK_SETTINGS, write_tasks
from winning_tickets.data.split_files import read_splits
from winning_tickets.errors import UserError
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.leftovers import deletable
from winning_tickets.models.examples import Examples
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.plan.changes import why_unused
from winning_tickets.plan.warnings import study_warnings

STUDENTS = {"methods": ["gradual", "structured", "narrow"], "ratios": 0.5, "controls": []}
STUDENTS |= {"gradual": {"epochs": 1}, "structured": {"epochs": 1}}
STUDENTS |= {"narrow": {"epochs": 1, "least_tokens": 0}}
# `plain` is in no labelled text.
NEW = [f"plain {text}" for text, _ in invented_rows(40, seed=7)]


def with_texts(finished, unlabelled):
    return copied(finished, data={"unlabelled": unlabelled}, pruning=STUDENTS)


def stored_texts(study, model):
    unlabelled = run_of(study, "narrow", 0.5).learns_from.unlabelled
    tokenizer = Tokenizer(model, 128)
    found = Examples.load(study.folder(unlabelled) / "unlabelled.safetensors", tokenizer.vocabulary)
    return found, study.summary(unlabelled), tokenizer


def test_they_are_cleaned_and_never_held_out(finished, settings, tiny_model):
    splits = read_splits(finished.folder(finished.only_dataset.splits))
    train, validation, test = (table["text"].iloc[0] for table in splits.values())
    # The last equals a test text only once it is cleaned.
    known = [
        train,
        f"{validation.upper()} !",
        test,
        test.replace("a", "&#97;").replace("o", "&#111;"),
    ]
    Path("a.txt").write_text("\n".join(["so g&#111;od plain", "", *known, NEW[0]]))
    pd.DataFrame({"n": 1, "body": NEW}).to_csv("b.csv", sep=";", index=False, encoding="utf-16")
    study = prepare(with_texts(finished, ["a.txt", {"path": "b.csv", "text_column": "body"}]))
    found, summary, tokenizer = stored_texts(study, tiny_model("bert"))
    assert found.has_the_inputs_of(tokenizer.unlabelled(["so good plain", train, *NEW]))
    assert summary["dropped"] == {
        "empty": 1,
        "held out": 3,
        "repeated": 1,
    }


def test_only_students_learn_from_them(finished, settings):
    Path("more.txt").write_text("\n".join(NEW))
    study = make(with_texts(finished, "more.txt"))
    assert run_of(study, "dense") == run_of(finished, "dense")
    for method in STUDENTS["methods"]:
        metrics = study.summary(run := run_of(study, method, 0.5))
        assert metrics["steps"] == -(-(metrics["train_rows"] + 40) // 16)
        assert RunCost.of(study, run).steps == pytest.approx(metrics["steps"], abs=1)
    command("export", study.folder(run), "out")
    assert study.sources["more.txt"].sha256 in Path("out/README.md").read_text()

    Path("more.txt").write_text("\n".join(NEW[1:]))
    edited_file = plan(study.config.model_dump(exclude_unset=True))
    assert why_unused(edited_file, run.folder, run.settings).startswith("data.unlabelled changed")
    for leftover in deletable(edited_file):
        leftover.delete(study.results)
    assert not study.folder(run.learns_from.unlabelled).exists()


def test_pairs_are_found_in_the_columns_of_the_training_file(settings, tiny_model):
    pd.DataFrame({"second": NEW, "first": NEW[::-1]}).to_csv("more.csv", index=False)
    data = {"path": str(write_tasks(Path("tasks.csv"))), "unlabelled": "more.csv"}
    edits = edited(TASK_SETTINGS["pairs"], {"data": data, "pruning": STUDENTS})
    study = prepare(plan(edited(settings, edits)))
    found, _, tokenizer = stored_texts(study, tiny_model("bert"))
    assert found.has_the_inputs_of(tokenizer.unlabelled(zip(NEW[::-1], NEW, strict=True)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "data.unlabelled: there is no file more.csv"),
        ("a,b\n1,2\n", r"(?s)data.unlabelled: more.csv: .* its text_column.* beside `path`"),
        ("text\n \n", r"no new text \(1 empty\)"),
    ],
)
def test_a_file_of_no_use_gets_a_message(content, cause, finished, settings):
    if content:
        Path("more.csv").write_text(content)
    with pytest.raises(UserError, match=cause):
        prepare(with_texts(finished, "more.csv"))


def test_a_table_is_not_taken_for_lines(finished, settings):
    Path("all.txt").write_text("".join(f"{text}\t{label}\n" for text, label in invented_rows()))
    with pytest.raises(UserError, match=r"all.txt: It looks like a table.* Set its text_column"):
        prepare(with_texts(finished, "all.txt"))
    data = {"unlabelled": {"path": "all.txt", "text_column": 0}}
    study = prepare(plan(edited(settings, {"data": data, "pruning": STUDENTS})))
    assert (
        study.summary(run_of(study, "narrow", 0.5).learns_from.unlabelled)["dropped"]["held out"]
        == 88
    )


def test_a_token_without_an_embedding_is_refused_before_training(fine_tuned, settings):
    tokenizer = AutoTokenizer.from_pretrained(shutil.copytree(fine_tuned, "own"))
    tokenizer.add_tokens(["<new>"])
    tokenizer.save_pretrained("own")
    Path("more.txt").write_text("a plain day\nso <new> a day")
    edits = {"models": ["./own"], "data": {"unlabelled": "more.txt"}}
    with pytest.raises(UserError, match=r"1 text.* no embedding for, such as 'so <new> a day'"):
        prepare(plan(edited(edited(settings, GIVEN), edits)))


def test_without_a_student_they_get_a_warning(finished, settings):
    Path("more.txt").write_text(NEW[0])
    study = copied(finished, data={"unlabelled": "more.txt"})
    assert study.runs == finished.runs
    assert "data.unlabelled has no effect" in " ".join(study_warnings(study))
