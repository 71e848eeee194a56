import numpy as np
import pandas as pd
import pytest

from winning_tickets.analysis.paired import Difference, paired_difference
from winning_tickets.analysis.verdicts import (
    has_collapsed,
    is_within_one_sd,
    sparsest_match,
    verdict,
)


def share_of_matches(loss, rows, seeds, of_seeds, of_rows, studies=600):
    """Of simulated studies whose pruned model truly loses `loss`, under a margin of a point."""
    random = np.random.RandomState(0)

    def judge():
        lean = random.normal(-loss, of_seeds, (1, seeds)) + random.normal(0, of_rows, (rows, 1))
        draw = random.uniform(size=(rows, seeds))
        # Apart from the lean, which is the expected gain, they disagree on 6% of the rows.
        gains = 1.0 * (draw < 0.03 + lean.clip(0)) - (draw > 0.97 + lean.clip(None, 0))
        return verdict(paired_difference(gains), 0.01, seeds, parent_collapsed=False)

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


@pytest.mark.parametrize(("right", "collapsed"), [(700, True), (702, True), (750, False)])
def test_a_parent_must_clearly_beat_the_majority_class(right, collapsed):
    labels = np.repeat(["common", "rare"], [700, 300])
    parent = pd.DataFrame({"label": labels, "right": 1 * (np.arange(1000) < right)})
    assert has_collapsed(parent) == collapsed


def test_the_sparsest_match_stands_below_the_first_miss():
    assert sparsest_match(["matches", "matches", "undecided", "matches"]) == 1
    assert sparsest_match(["matches", "matches"]) == 1
    assert sparsest_match(["worse", "matches"]) is None


def test_the_looser_rule_allows_one_standard_deviation():
    parents = pd.Series([0.89, 0.90, 0.91])
    assert is_within_one_sd(parents - 0.01, parents)
    assert not is_within_one_sd(parents - 0.011, parents)
    assert is_within_one_sd(parents[:1], parents[:1]) is None
