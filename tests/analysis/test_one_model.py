"""The bounds on one export, and how often the whole choice errs. `pytest -s` prints the rates."""

import math
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from tests.analysis.test_error_rates import EVEN, POPULATION, SKEWED, classes
from winning_tickets.analysis import chain
from winning_tickets.analysis.held_out import calibration_error
from winning_tickets.analysis.one_model import Disagreements, skewed_bounds
from winning_tickets.analysis.paired import compare_estimates
from winning_tickets.analysis.verdicts import non_inferiority
from winning_tickets.tasks import Estimate, task_named

MARGIN, SST2 = 0.01, 2693
COUNTS = st.integers(0, 60)


@cache
def lower(lost, gained, rows):
    return Disagreements(lost, gained, 0, rows).bounds().lower


def lower_by_split(lost, gained, rows):
    """As the columns of one split have it."""
    own, other = np.zeros(rows), np.zeros(rows)
    own[:gained], other[gained : gained + lost] = 1, 1
    return compare_estimates([Estimate.of_accuracy(own)], [Estimate.of_accuracy(other)]).lower


def chance_of_a_match(losing, gaining, rows, bound=lower):
    """Summed over all likely samples, with no simulation."""
    chance = 0.0
    for gained in range(int(stats.binom.isf(1e-5, rows, gaining)) + 1):
        lost = 0
        while bound(lost, gained, rows) > -MARGIN:
            lost += 1
        few_lost = stats.binom.cdf(lost - 1, rows - gained, losing / (1 - gaining))
        chance += stats.binom.pmf(gained, rows, gaining) * few_lost
    return chance


@pytest.mark.parametrize("rows", [200, 280, 300, 500, 872, 1300, SST2, 6000])
@pytest.mark.parametrize("gaining", [0, 0.0005, 0.002, 0.01, 0.02])
def test_losing_the_margin_matches_at_most_6_times_in_100(gaining, rows):
    print(f" {(chance := chance_of_a_match(gaining + MARGIN, gaining, rows)):.1%}", end=" ")
    assert chance <= 0.06


def test_a_lossless_export_is_found_about_twice_as_often_as_on_the_validation_rows():
    before, after = (
        chance_of_a_match(0.02, 0.02, *how) for how in [(872, lower_by_split), (SST2, lower)]
    )
    print(f" {before:.0%} before, {after:.0%} after", end=" ")
    assert before < 0.45
    assert after > 0.8


def exports(verdicts, **columns):
    """The rows of a parent in int8 and of its cuts, in no order."""
    ratios = np.linspace(0, 0.8, len(verdicts))
    rows = {
        "method": np.where(ratios, "structured", "dense"),
        "target_sparsity": ratios,
        "path": ratios.astype(str),
        "format": "onnx_int8",
        "mask_from": None,
        "exact": False,
        "held_out_verdict": verdicts,
    }
    return pd.DataFrame(rows | columns)[::-1]


@pytest.mark.parametrize("gaining", [0, 0.02])
def test_of_five_exports_that_lose_the_margin_one_is_seldom_handed_over(gaining):
    random, shares = np.random.RandomState(0), [gaining + MARGIN, gaining]
    studies = random.multinomial(SST2, [*shares, 1 - sum(shares)], (20_000, 5))
    alone = [tuple(lower(*own[:2], SST2) > -MARGIN for own in five) for five in studies.tolist()]

    @cache
    def is_handed_over(matches):
        rows = exports(np.where(matches, "matches", "undecided"))
        return (chain.verdicts_in_turn(rows) == "matches").any()

    print(f" {(rate := np.mean(list(map(is_handed_over, alone)))):.1%}", end=" ")
    assert 0.03 < rate <= 0.06 < 0.15 < np.any(alone, axis=1).mean()


def test_only_the_chain_is_tested_and_only_up_to_its_first_miss():
    rows = exports(["matches", "matches", "undecided", "matches", "worse"])
    beside = [
        rows.loc[[1]].assign(format="onnx"),
        rows.loc[[1]].assign(method="gradual", path="masked"),
        rows.loc[[1]].assign(method="fewer_layers", path="control"),
        rows.loc[[0]].assign(format="onnx", exact=True),
    ]
    verdicts = chain.verdicts_in_turn(pd.concat([rows.sort_index(), *beside], ignore_index=True))
    assert "".join(verdicts.str[0]) == "mmuuw" + "uuum"


def test_a_model_without_int8_is_tested_in_fp32():
    rows = exports(["matches"] * 3, format=["onnx_int8", "onnx", "onnx_int8"])
    assert set(chain.verdicts_in_turn(rows)) == {"matches"}


@pytest.mark.parametrize(("in_training", "verdicts"), [(0.995, "wuum"), (0.97, "wmmm")])
def test_a_parent_that_rounding_harms_does_not_bar_its_student(in_training, verdicts):
    columns = {"method": ["dense", "student", "structured"], "margin": MARGIN}
    rows = exports(["worse", "matches", "matches"], **columns).sort_index()
    exact = rows[:1].assign(format="onnx", exact=True, held_out_verdict="matches")
    rows = pd.concat([rows.assign(training_agreement=[in_training, None, None]), exact])
    rows = rows.reset_index(drop=True)
    assert "".join(chain.verdicts_in_turn(rows).str[0]) == verdicts
    assert list(chain.safest_first(rows).index) == [3, 0, 1, 2]


@pytest.mark.parametrize("chosen", range(9))
def test_five_are_offered_with_the_ends_and_the_chosen_one(chosen):
    rows = exports(["matches"] * 9, chosen=np.arange(9) == chosen, exact=np.arange(9) == 0)
    offered = list(chain.offered(rows).index)
    assert (len(offered), offered) == (5, sorted(offered))
    assert {0, chosen, 8} <= set(offered)


@pytest.mark.parametrize(("lost", "gained"), [(30, 20), (3, 9), (0, 4), (50, 1)])
def test_the_bound_is_where_the_score_test_begins_to_reject(lost, gained):
    rows = 900
    bound = lower(lost, gained, rows)

    def unlikeliness(losing):
        shares = [losing, losing + bound, 1 - 2 * losing - bound]
        return -stats.multinomial.logpmf([lost, gained, rows - lost - gained], rows, shares)

    fit = {"bounds": (max(-bound, 0) + 1e-12, 0.4), "options": {"xatol": 1e-10}}
    losing = optimize.minimize_scalar(unlikeliness, **fit).x
    z = (gained - lost - rows * bound) / math.sqrt(rows * (2 * losing + bound - bound**2))
    assert z == pytest.approx(stats.norm.ppf(0.95), abs=1e-3)


@given(COUNTS)
def test_without_labels_the_bound_is_clopper_and_pearson_s(differing):
    exact = stats.binomtest(differing, 500, alternative="less").proportion_ci(0.95).high
    assert Disagreements(0, 0, differing, 500).bounds()[1:] == pytest.approx((-exact, exact))


@given(COUNTS, COUNTS, COUNTS, COUNTS, COUNTS, st.integers(0, 400))
def test_blanks_only_widen_the_bounds(lost, gained, more_lost, more_gained, neither, same):
    rows = lost + gained + (blank := more_lost + more_gained + neither) + same + 1
    wide = Disagreements(lost, gained, blank, rows).bounds()
    full = Disagreements(lost + more_lost, gained + more_gained, 0, rows).bounds()
    assert wide.lower <= full.lower < full.difference < full.upper <= wide.upper


def test_the_right_answers_that_are_asked_for_just_suffice():
    right = Disagreements(5, 3, 80, SST2).right_needed(MARGIN)
    verdicts = [
        non_inferiority(Disagreements(85 - n, 3 + n, 0, SST2).bounds(), MARGIN, can_match=True)
        for n in (right - 1, right)
    ]
    assert verdicts == ["undecided", "matches"]
    assert math.isnan(Disagreements(9, 0, 1, 100).right_needed(MARGIN))


@pytest.mark.parametrize("metric", ["macro_f1", "balanced_accuracy", "mcc"])
@pytest.mark.parametrize("shares", [EVEN, SKEWED])
def test_under_other_metrics_an_export_that_only_loses_seldom_matches(metric, shares):
    random, task = np.random.RandomState(0), task_named(None, metric)
    task, draw = task.with_classes("abcd"[: len(shares)]), partial(classes, random, seeds=1)

    def study(rows):
        labels, _, (parent,) = draw(rows, shares, [0] * len(shares))
        return labels, np.where(random.rand(rows) < 0.012, 1 * (labels == 0), parent), parent

    labels, own, parent = study(POPULATION)
    margin = task.score(labels, parent) - task.score(labels, own)
    bounds = (
        skewed_bounds(task.estimate(labels, own), task.estimate(labels, parent), None)
        for labels, own, parent in map(study, [2000] * 1000)
    )
    print(f" {(rate := np.mean([one.lower > -margin for one in bounds])):.1%}", end=" ")
    assert rate <= 0.06


def test_the_calibration_error_is_the_gap_between_confidence_and_accuracy():
    # Ten texts at 90% of which six are right, and ten at 60% of which six are right.
    logits = np.log(np.repeat([[0.1, 0.9], [0.6, 0.4]], 10, axis=0))
    labels = np.repeat([1, 0, 0, 1], [6, 4, 6, 4])
    assert calibration_error(task_named(None), labels, logits) == pytest.approx(0.15)
    several = task_named("multi_label"), labels[:, None] == 1, np.diff(logits)
    assert calibration_error(*several) == pytest.approx(0.15)
