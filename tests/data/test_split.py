import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import artifact, as_rows, saved, split
from winning_tickets.data.drawing import subsample
from winning_tickets.data.duplicates import drop_leaks
from winning_tickets.errors import UserError


def table_of(*rows):
    return pd.DataFrame(rows, columns=["text", "label"]).rename_axis("id").reset_index()


def classes_of(*sizes):
    return [(f"{c} {i}", f"c{c}") for c, n in enumerate(sizes) for i in range(n)]


@given(
    sizes=st.lists(st.integers(5, 200), min_size=2, max_size=5),
    share=st.floats(0.01, 0.25),
    seed=st.integers(0, 1000),
)
def test_splits_are_stratified_and_hold_each_row_once(sizes, share, seed):
    rows = classes_of(*sizes)
    splits, _ = split(
        saved(rows), separator=",", split={"validation": share, "test": 0.2, "seed": seed}
    )
    assert sorted(as_rows(pd.concat(splits.values()))) == [(i, *r) for i, r in enumerate(rows)]
    for name, wanted in (("validation", share), ("test", 0.2)):
        rows = splits[name].groupby("label").size().to_numpy()
        assert np.abs(rows - wanted * np.array(sizes)).max() < 1


def test_the_seed_alone_decides_the_split():
    def test_ids(seed):
        splits, _ = split(saved(classes_of(20, 20)), split={"test": 0.1, "seed": seed})
        return splits["test"]["id"].tolist()

    assert test_ids(0) == [5, 7, 28, 30]
    assert test_ids(1) != test_ids(0)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        (
            (30,),
            "two classes or more, but has only 'c0' (line 2 of data.csv). Check data.label_col",
        ),
        ((30, 2), "'c1' (line 32 of data.csv) has 2 distinct text(s) to split"),
        ([1] * 50, "nearly every row (50 labels in 50 rows), such as 'c0' (line 2"),
    ],
)
def test_classes_that_cannot_be_split_are_refused(sizes, message):
    with pytest.raises(UserError, match=re.escape(message)):
        split(saved(classes_of(*sizes)))


HELD_OUT = [("0 1", "C0"), ("twice", "c1"), ("twice", "c0")]


def test_ready_made_splits_stay_whole_and_their_texts_leave_the_training_rows():
    files = {"test": HELD_OUT, "train": classes_of(3, 2), "dev": [("1 0 ", "c1"), ("new", "c0")]}
    splits, dropped = split({name: saved(rows) for name, rows in files.items()})
    assert splits["train"]["text"].tolist() == ["0 0", "0 2", "1 1"]
    assert as_rows(splits["test"]) == [(7, "0 1", "c0"), (8, "twice", "c1"), (9, "twice", "c0")]
    assert (len(splits["validation"]), dropped["equal_to_held_out"]) == (2, 2)


def test_a_split_that_is_not_ready_made_is_drawn_from_the_training_rows():
    files = {"train": saved(classes_of(21, 20)), "test": saved(HELD_OUT)}
    splits, _ = split(files, split={"validation": 0.1})
    assert [len(table) for table in splits.values()] == [36, 4, 3]
    folders = [artifact(files, split={name: 0.3}).folder for name in ("test", "validation")]
    assert folders[0] == artifact(files).folder != folders[1]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ([*HELD_OUT, ("a", "c2")], "'c2' (line 5 of test.csv) has 0 distinct text(s) to train on"),
        ([("a", ""), ("b", "")], "data.path.test: The test file has no labels"),
    ],
)
def test_a_ready_made_split_that_cannot_be_scored_is_refused(test, message):
    files = {"train": classes_of(9, 9), "validation": HELD_OUT, "test": test}
    with pytest.raises(UserError, match=re.escape(message)):
        split({name: saved(rows) for name, rows in files.items()})


def test_a_subsample_is_stratified_and_inside_a_larger_one():
    ids, labels = np.arange(400), np.repeat([0, 1], [100, 300])
    small, large = subsample(ids, labels, 0.1, seed=0), subsample(ids, labels, 0.5, seed=0)
    assert np.bincount(labels[small]).tolist() == [10, 30]
    assert set(small) < set(large)


def test_equal_texts_are_one_row_and_none_if_their_labels_conflict():
    table = table_of(("So  good", "+"), (" so GOOD\n", "+"), ("meh", "+"), ("Meh", "-"), ("x", "-"))
    kept, counts = drop_leaks(table, held_out=table_of())
    assert kept["id"].tolist() == [0, 4]
    assert counts == {"empty": 0, "equal_to_held_out": 0, "duplicate": 1, "conflicting": 2}


def test_training_rows_that_are_empty_repeated_or_held_out_go():
    train = table_of(("", "+"), ("Seen", "+"), ("twice", "+"), ("twice", "+"), ("own", "-"))
    kept, counts = drop_leaks(train, held_out=table_of(("seen", "-")))
    assert kept["text"].tolist() == ["twice", "own"]
    assert counts == {"empty": 1, "equal_to_held_out": 1, "duplicate": 1, "conflicting": 0}
