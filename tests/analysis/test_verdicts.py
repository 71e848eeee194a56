import numpy as np
import pandas as pd
import pytest

from tests.support.references import bounds_of
from winning_tickets.analysis.paired import Difference
from winning_tickets.analysis.verdicts import (
    fallen_recalls,
    is_within_one_sd,
    sparsest_match,
    verdict,
)
from winning_tickets.tasks.collapse import has_collapsed


def share_of_matches(loss, rows, seeds, of_seeds, of_rows, studies=600):
    """Of simulated studies whose pruned model truly loses `loss`, under a margin of a point."""
    random = np.random.RandomState(0)

    def judge():
        lean = random.normal(-loss, of_seeds, (1, seeds)) + random.normal(0, of_rows, (rows, 1))
        draw = random.uniform(size=(rows, seeds))
        # Apart from the lean, which is the expected gain, they disagree on 6% of the rows.
        gains = 1.0 * (draw < 0.03 + lean.clip(0)) - (draw > 0.97 + lean.clip(None, 0))
        return verdict(bounds_of(gains), 0.01, seeds, collapsed=False)

    return np.mean([judge() == "matches" for _ in range(studies)])


@pytest.mark.parametrize(("rows", "seeds"), [(400, 2), (2000, 3), (5000, 5)])
@pytest.mark.parametrize(("of_seeds", "of_rows"), [(0, 0), (0.01, 0), (0, 0.2), (0.005, 0.1)])
def test_a_model_that_loses_the_whole_margin_seldom_matches(rows, seeds, of_seeds, of_rows):
    assert share_of_matches(0.01, rows, seeds, of_seeds, of_rows) < 0.07


def test_a_model_that_loses_nothing_mostly_matches_in_a_large_study():
    assert share_of_matches(0, 5000, 3, of_seeds=0.001, of_rows=0.05) > 0.7


@pytest.mark.parametrize(
    ("lower", "upper", "seeds", "collapsed", "expected"),
    [
        (-0.009, 0.02, 3, False, "matches"),
        (-0.011, 0.02, 3, False, "undecided"),
        (-0.03, -0.011, 3, False, "worse"),
        (0.01, 0.02, 1, False, "undecided"),
        (-0.03, -0.011, 1, False, "worse"),
        (0.01, 0.02, 3, True, "undecided"),
    ],
)
def test_verdicts(lower, upper, seeds, collapsed, expected):
    assert verdict(Difference(0, lower, upper), 0.01, seeds, collapsed) == expected


@pytest.mark.parametrize(
    ("confusion", "collapsed"),
    [
        ([[984, 0], [16, 0]], True),
        ([[0, 50], [0, 50]], True),
        ([[26, 24], [24, 26]], True),
        ([[30, 0, 0], [30, 0, 0], [40, 0, 0]], True),
        # Less accurate than naming the common class, with an MCC of 0.62.
        ([[179, 11], [1, 9]], False),
        ([[40, 10], [10, 40]], False),
    ],
)
def test_collapse_is_not_fooled_by_imbalance(confusion, collapsed):
    assert has_collapsed(confusion) == collapsed


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.95, 0.05], [0.6, 0.3, 0.1]])
def test_a_model_that_guesses_seldom_passes(shares):
    cells = np.random.RandomState(0).multinomial(1000, np.outer(shares, shares).ravel(), 2000)
    passed = [not has_collapsed(c.reshape(len(shares), -1).tolist()) for c in cells]
    assert 0.02 < np.mean(passed) < 0.08


def test_a_class_is_named_only_if_its_recall_fell_clearly():
    def found(**rows):
        right = np.concatenate([np.arange(20) < count for count in rows.values()])
        return pd.DataFrame({"label": np.repeat(list(rows), 20), "right": 1 * right})

    runs, parents = (
        [found(same=18, slight=17, rare=2)] * 2,
        [found(same=18, slight=18, rare=18)] * 2,
    )
    assert fallen_recalls(runs, parents) == ["rare (from 0.90 to 0.10)"]


def test_the_sparsest_match_stands_below_the_first_miss():
    assert sparsest_match(["matches", "matches", "undecided", "matches"]) == 1
    assert sparsest_match(["matches", "matches"]) == 1
    assert sparsest_match(["worse", "matches"]) is None


def test_the_looser_rule_allows_one_standard_deviation():
    parents = pd.Series([0.89, 0.90, 0.91])
    assert is_within_one_sd(parents - 0.01, parents)
    assert not is_within_one_sd(parents - 0.011, parents)
    assert is_within_one_sd(parents[:1], parents[:1]) is None
