import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from winning_tickets.explain.shapley import shapley


def not_good(subsets):
    """The second word turns the fourth round. The first adds a little, and the rest nothing."""
    return 5 + 0.5 * subsets[:, 0] + 2.0 * subsets[:, 3] - 4.0 * (subsets[:, 1] & subsets[:, 3])


def tangled(words, seed):
    """It has interactions of every order."""
    weights = np.random.RandomState(seed).normal(size=(words, 3))
    return lambda subsets: np.tanh(subsets @ weights).sum(axis=1)


@pytest.mark.parametrize(("words", "exact"), [(4, True), (12, True), (13, False), (120, False)])
def test_known_interactions_are_found_within_the_budget(words, exact):
    asked = []
    found = shapley(lambda subsets: asked.append(subsets) or not_good(subsets), words, 5000, 0)
    assert (found.exact, found.fit) == (exact, pytest.approx(1))
    assert found.values == pytest.approx([0.5, -2, *[0] * (words - 2)], abs=1e-6)
    assert found.pairs.pop((1, 3)) == pytest.approx(-4)
    assert max(map(abs, found.pairs.values())) < 1e-6
    assert sum(map(len, asked)) <= 5000


@pytest.mark.parametrize("pairs", [True, False])
@given(words=st.integers(1, 5), seed=st.integers(0, 1000))
def test_exact_values_are_the_mean_gain_over_all_orders(pairs, words, seed):
    game, expected = tangled(words, seed), np.zeros(words)
    for order in permutations(range(words)):
        growing = np.argsort(order) < np.arange(words + 1)[:, None]
        expected[list(order)] += np.diff(game(growing)) / math.factorial(words)
    assert shapley(game, words, 2**words, seed, pairs).values == pytest.approx(expected, abs=1e-8)


@given(words=st.integers(1, 130), budget=st.integers(100, 600), seed=st.integers(0, 1000))
def test_values_add_up_to_what_the_whole_text_gains(words, budget, seed):
    game = tangled(words, seed)
    whole = game(np.ones((1, words), bool))[0]
    assert shapley(game, words, budget, seed).values.sum() == pytest.approx(whole, abs=1e-6)


def test_sampling_is_seeded_and_comes_near_the_exact_values():
    game = tangled(14, seed=0)
    exact, one, same, other = (
        shapley(game, 14, budget, seed)
        for budget, seed in [(2**14, 0), *[(3000, 1)] * 2, (3000, 2)]
    )
    assert one.pairs == same.pairs != other.pairs
    assert one.values == pytest.approx(exact.values, abs=0.05)
    assert np.corrcoef([list(found.pairs.values()) for found in (one, exact)])[0, 1] > 0.95
