import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from winning_tickets.data.duplicates import drop_duplicates, drop_leaks
from winning_tickets.data.split import split_rows, subsample
from winning_tickets.errors import UserError
from winning_tickets.study.config import Split


def table_of(*rows):
    return pd.DataFrame(rows, columns=["text", "label"]).rename_axis("id").reset_index()


def classes_of(*sizes):
    return table_of(*((f"{c} {i}", f"c{c}") for c, n in enumerate(sizes) for i in range(n)))


@given(
    sizes=st.lists(st.integers(5, 200), min_size=2, max_size=5),
    share=st.floats(0.01, 0.25),
    seed=st.integers(0, 1000),
)
def test_splits_are_stratified_and_hold_each_row_once(sizes, share, seed):
    table = classes_of(*sizes)
    splits = split_rows(table, Split(validation=share, test=0.2, seed=seed))
    pd.testing.assert_frame_equal(pd.concat(splits.values()).sort_index(), table)
    for name, wanted in (("validation", share), ("test", 0.2)):
        rows = splits[name].groupby("label").size().to_numpy()
        assert np.abs(rows - wanted * np.array(sizes)).max() < 1


def test_the_seed_alone_decides_the_split():
    def test_ids(seed):
        return split_rows(classes_of(20, 20), Split(test=0.1, seed=seed))["test"]["id"].tolist()

    assert test_ids(0) == [5, 7, 28, 30]
    assert test_ids(1) != test_ids(0)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [((30,), "two classes or more"), ((30, 2), "'c1' has 2"), ([1] * 50, "nearly every row")],
)
def test_classes_that_cannot_be_split_are_refused(sizes, message):
    with pytest.raises(UserError, match=message):
        split_rows(classes_of(*sizes), Split())


def test_a_subsample_is_stratified_and_inside_a_larger_one():
    ids, labels = np.arange(400), np.repeat([0, 1], [100, 300])
    small, large = subsample(ids, labels, 0.1, seed=0), subsample(ids, labels, 0.5, seed=0)
    assert np.bincount(labels[small]).tolist() == [10, 30]
    assert set(small) < set(large)


def test_equal_texts_are_one_row_and_none_if_their_labels_conflict():
    table = table_of(("So  good", "+"), (" so GOOD\n", "+"), ("meh", "+"), ("Meh", "-"), ("x", "-"))
    kept, counts = drop_duplicates(table)
    assert (kept["id"].tolist(), counts) == ([0, 4], {"duplicate": 1, "conflicting": 2})


def test_training_rows_that_are_empty_repeated_or_held_out_go():
    train = table_of(("", "+"), ("Seen", "+"), ("twice", "+"), ("twice", "+"), ("own", "-"))
    kept, counts = drop_leaks(train, held_out=table_of(("seen", "-")))
    assert kept["text"].tolist() == ["twice", "own"]
    assert counts == {"empty": 1, "equal_to_held_out": 1, "duplicate": 1, "conflicting": 0}
