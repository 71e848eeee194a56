import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from winning_tickets.models.examples import Examples, Vocabulary
from winning_tickets.training.student_texts import filled_up

PAD, START, END, WORDS = 0, 1, 2, 1000
words = st.lists(st.integers(10, 20), min_size=1, max_size=9)


def examples_of(rows, segments=None):
    lengths, ids = np.array([len(row) for row in rows]), np.arange(len(rows))
    tokens = np.concatenate(rows).astype(np.int32)
    starts = lengths.cumsum() - lengths
    return Examples(ids, ids, starts, lengths, tokens, Vocabulary("", PAD, False), segments)


def rows_of(examples, array="tokens"):
    places = zip(examples.starts, examples.lengths, strict=True)
    return [getattr(examples, array)[start:][:length].tolist() for start, length in places]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(words, words), min_size=1, max_size=5))
def test_a_made_up_pair_has_the_form_of_a_real_one(pairs):
    segments = np.concatenate([[0] * (len(a) + 2) + [1] * (len(b) + 1) for a, b in pairs])
    real = examples_of([[START, *a, END, *b, END] for a, b in pairs], segments)
    texts = filled_up(real, 500, WORDS, seed=1)
    assert rows_of(texts)[: len(real)] == rows_of(real)
    assert 500 <= texts.lengths.sum() < 500 + real.lengths.max()
    for row, own in zip(rows_of(texts), rows_of(texts, "segments"), strict=True):
        middle = row.index(END)
        assert (row[0], row[-1], row.count(START), row.count(END)) == (START, END, 1, 2)
        assert 1 < middle < len(row) - 2 <= real.lengths.max() - 2
        assert PAD not in row
        assert own == [0] * (middle + 1) + [1] * (len(row) - middle - 1)


def test_only_the_rows_that_were_taken_and_a_few_random_words_go_in():
    real = examples_of([[START, 10, 11, 12, END], [START, 13, 14, END], [START, END]])
    texts = filled_up(taken := real.take(np.array([0, 2])), 20_000, WORDS, seed=1)
    found = np.array([token for row in rows_of(texts) for token in row[1:-1]])
    assert np.isin(found, [10, 11, 12]).mean() == pytest.approx(0.9, abs=0.02)
    assert rows_of(filled_up(taken, 20_000, WORDS, seed=1)) == rows_of(texts)
    assert rows_of(filled_up(taken, 20_000, WORDS, seed=2)) != rows_of(texts)
    assert filled_up(taken, 7, WORDS, seed=1) is taken


def test_texts_without_special_tokens():
    texts = filled_up(examples_of([[10, 11, 12], [13]]), 100, WORDS, seed=1)
    assert set(texts.lengths) == {1, 2, 3}
