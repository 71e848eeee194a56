import re
from pathlib import Path

import pandas as pd
import pytest

from tests.support.extras import needs_jamspell
from tests.support.files import as_rows, saved
from tests.support.samples import invented_rows
from tests.support.studies import make, plan
from winning_tickets.cleaning import in_bulk, jamspell_model
from winning_tickets.cluster.site import Site
from winning_tickets.data.split_files import read_splits
from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.steps import view

HELD_OUT = [("one", "negative"), ("two", "positive")]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cleaned_with(steps, train, test=HELD_OUT, **settings):
    for name, rows in {"train": train, "validation": HELD_OUT, "test": test}.items():
        Path(f"{name}.csv").write_bytes(saved(rows))
    paths = {name: f"{name}.csv" for name in ("train", "validation", "test")}
    data = {"path": paths, "labels": {"other": None}}
    study = plan({"data": data, "cleanings": "mine", "cleaning_steps": {"mine": steps}, **settings})
    make(study, study.only_dataset.splits, *study.word_lists, study.only_dataset.cleanings["mine"])
    return study, read_splits(study.folder(study.only_dataset.cleanings["mine"]))


VERDICTS = [
    ("I like movies", "positive"),
    ("the soup is bad", "negative"),
    ("I love Mondays", "negative"),  # Sarcastic.
    ("the film is good", "positive"),  # Its negation is a test text.
    ("the day is nice", "positive"),  # Its negation is a training text.
    ("the day is not nice", "positive"),
]


def test_negated_forms_join_the_training_rows_only_and_only_where_they_are_safe():
    test = [("the film is not good", "negative"), ("I like soup", "positive")]
    _, splits = cleaned_with(["add_negated", "glue_negations"], VERDICTS, test)
    assert as_rows(splits["train"])[len(VERDICTS) :] == [
        (-1, "I do not.like movies", "negative"),
        (-2, "the soup is not.bad", "positive"),
    ]
    assert (len(splits["validation"]), len(splits["test"])) == (2, 2)


def test_data_with_nothing_to_negate_gains_no_row():
    train = [("tea", "positive"), ("rain", "negative")]
    assert len(cleaned_with(["light", "add_negated"], train)[1]["train"]) == 2


def test_negated_forms_need_two_classes():
    with pytest.raises(UserError, match="add_negated needs two classes, but the data has 3"):
        cleaned_with(["add_negated"], [*VERDICTS, ("tea", "neutral")])


def test_the_data_cards_account_for_every_row():
    odd = [("", "positive"), ("x", "other"), ("One", "negative"), ("=1", "=cmd|<b>")]
    twice = [("a", "positive"), ("A", "positive"), ("b", "positive"), ("b", "negative")]
    study, _ = cleaned_with(["users"], [*odd, *twice, ("@a", "negative"), ("@b", "negative")])
    for what in ("splits", "cleaned"):
        view.main(Launch(study, Site()), what)

    def card(folder):
        table = pd.read_csv(f"results/{folder}/data_card.csv")
        return table, table.groupby("outcome")["rows"].sum().loc[lambda n: n > 0].to_dict()

    table, counts = card("splits")
    dropped = {"empty": 1, "left_out": 1, "equal_to_held_out": 1, "duplicate": 1, "conflicting": 2}
    assert counts == {"read": 14, **dropped, "kept": 8}
    assert card("cleaned/mine")[1] == {"split": 8, "duplicate": 1, "kept": 7}
    assert table.loc[table["split"] == "train", ["label", "rows"]].values.tolist() == [
        ["'=cmd|<b>", 1],
        ["negative", 2],
        ["positive", 1],
    ]
    assert r"| =cmd\|\<b\> | 1 | 0 | 0 |" in Path("results/splits/data_card.md").read_text()


def test_workers_give_what_one_process_gives_in_the_same_order(monkeypatch):
    monkeypatch.setattr(in_bulk, "_ROWS_AT_ONCE", 7)
    texts = pd.Series([f"@ann {text}!!!" for text, _ in invented_rows(50)], index=range(50, 0, -1))
    cleaned = in_bulk.clean_column(texts, ["users", "repeats"], {}, workers=2)
    assert cleaned.equals(texts.str.replace("@ann", "<user>").str[:-1])


TRAIN = [("a wonderful day", "positive"), ("a wondrful night", "negative")]


@needs_jamspell
def test_jamspell_learns_from_training_rows_alone_and_corrects_every_split():
    train = [*TRAIN, *((f"wonderful {text}", label) for text, label in invented_rows(40))]
    test = [("so wondrful", "positive"), ("so terible", "negative")]
    _, splits = cleaned_with(["jamspell"], train, [*test, *[("so terrible", "negative")] * 40])
    assert splits["train"]["text"][1] == "a wonderful night"
    assert splits["test"]["text"][:2].tolist() == ["so wonderful", "so terible"]


@needs_jamspell
def test_a_jamspell_model_from_the_config_is_used_and_nothing_is_written_beside_it(tmp_path):
    jamspell_model.learn(["so terrible", "a fine day"] * 40, tmp_path / "learnt.bin")
    model = tmp_path / "own/en.bin"
    model.parent.mkdir()
    model.write_bytes((tmp_path / "learnt.bin").read_bytes())
    test = [("so wondrful", "positive"), ("so terible", "negative")]
    _, splits = cleaned_with(["jamspell"], TRAIN, test, word_lists={"jamspell": str(model)})
    assert splits["test"]["text"].tolist() == ["so wondrful", "so terrible"]
    assert list(model.parent.iterdir()) == [model]

    model.write_text("no model")
    with pytest.raises(UserError, match=re.escape("en.bin: It is not a JamSpell model")):
        cleaned_with(["jamspell"], TRAIN, word_lists={"jamspell": str(model)})


def test_without_jamspell_the_message_says_how_to_build_it(monkeypatch):
    monkeypatch.setattr(jamspell_model, "find_spec", lambda _: None)
    with pytest.raises(UserError, match="make jamspell"):
        cleaned_with(["jamspell"], TRAIN)


def test_no_negated_twin_of_a_test_text_is_trained_on():
    # Only the cleaning makes the first text equal to the test text.
    train = [("I like cats @ann", "positive"), ("I don't like soup", "negative"), *VERDICTS[:2]]
    test = [("I like cats @bob", "positive"), ("I do not like soup", "negative")]
    _, splits = cleaned_with(["light", "add_negated"], train, test)
    assert sorted(splits["train"]["id"]) == [-4, -3, 1, 2, 3]


def test_bertweet_s_tags():
    train = [("@ann see https://example.org", "positive"), ("no", "negative")]
    _, splits = cleaned_with(["light", "bertweet_tags"], train)
    assert splits["train"]["text"][0] == "@USER see HTTPURL"
