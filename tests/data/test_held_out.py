"""No held-out text is known to a model: as a twin of a training text, or from its fine-tuning."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import artifact, saved, split
from tests.support.samples import invented_rows
from tests.support.studies import plan
from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import make_splits
from winning_tickets.data.warnings import DataWarning, shared_test_texts
from winning_tickets.errors import UserError

ROWS = invented_rows(300)
SHARES = {"validation": 0.2, "test": 0.2}
ENDS = ["", "!", " ...", "\N{HORIZONTAL ELLIPSIS}?"]

pytestmark = pytest.mark.usefixtures("settings")


def splits_of_each_text(splits):
    rows = pd.concat(splits, names=["split"]).reset_index(level="split")
    return rows.groupby(rows["text"].str.replace(r"\W", "", regex=True))["split"].nunique()


@given(seed=st.integers(0, 1000), most=st.integers(2, 4))
def test_twins_share_a_split_and_none_is_lost(seed, most):
    rows = [
        (text + end, label) for n, (text, label) in enumerate(ROWS) for end in ENDS[: n % most + 1]
    ]
    splits, _ = split(saved(rows), split=SHARES | {"seed": seed})
    assert splits_of_each_text(splits).max() == 1
    assert sum(map(len, splits.values())) == len(rows)
    assert len(splits["test"]) / len(rows) == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("key", ["group_column", "order_column"])
def test_a_twin_in_another_group_or_date_goes(key):
    rows = [(text, label, n // 3) for n, (text, label) in enumerate(ROWS)]
    rows += [(f"{text}!", label, 99 - n // 3) for n, (text, label) in enumerate(ROWS[:30])]
    splits, dropped = split(saved(rows, ("text", "label", "by")), split=SHARES | {key: "by"})
    assert splits_of_each_text(splits).max() == 1
    assert 0 < dropped["twin"] == len(rows) - sum(map(len, splits.values()))
    by = [{rows[id_][2] for id_ in own["id"]} for own in splits.values()]
    assert sum(map(len, by)) == len(set.union(*by))


def test_twins_in_a_ready_made_file_are_counted():
    test = [(f"{text}!", label) for text, label in ROWS[:10]] + ROWS[200:]
    files = {"train": saved(ROWS[:100]), "validation": saved(ROWS[100:200]), "test": saved(test)}
    assert shared_test_texts(split(files)[0])["test_like_training"] == 10


def split_for_a_given_model(**files):
    paths = {raw.split: raw.path for raw in artifact({k: saved(v) for k, v in files.items()}).files}
    study = plan({"data": {"path": paths}, "training": {"epochs": 0}, "pruning": {"methods": []}})
    splits, dropped = make_splits(
        read_labelled(study.only_dataset.splits.files)[0],
        study.only_dataset.splits,
        study.only_dataset.task,
    )
    return {name: set(rows["text"]) for name, rows in splits.items()}, dropped


def test_rows_of_the_training_file_do_not_count_for_a_given_model():
    seen = [(f"{text.upper()}!", label) for text, label in ROWS[:10]] + ROWS[10:20]
    with pytest.warns(DataWarning, match="20 of the 120 rows of test.csv stand in the training"):
        texts, dropped = split_for_a_given_model(
            train=ROWS[:100], validation=ROWS[100:200], test=seen + ROWS[200:]
        )
    assert (texts["train"], texts["test"]) == (dict(ROWS[:100]).keys(), dict(ROWS[200:]).keys())
    assert dropped["in_training_file"] == 20


def test_a_file_that_a_given_model_has_seen_is_refused():
    with pytest.raises(UserError, match=r"50 of the 50 rows of validation\.csv stand in the"):
        split_for_a_given_model(train=ROWS[:100], validation=ROWS[:50], test=ROWS[200:])


@pytest.mark.parametrize("name", ["validation", "test"])
def test_one_held_out_file_gives_both_splits(name):
    texts, _ = split_for_a_given_model(train=ROWS[:100], **{name: ROWS[100:] + ROWS[100:120]})
    assert texts["train"] == dict(ROWS[:100]).keys()
    assert texts["validation"] | texts["test"] == dict(ROWS[100:]).keys()
    assert len(texts["validation"]) == len(texts["test"]) == 100
