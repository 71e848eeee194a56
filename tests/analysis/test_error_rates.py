"""A model that loses exactly the margin matches in at most 7% of studies, under every metric.

`pytest -s` prints the rates.
"""

from functools import partial

import numpy as np
import pytest

from winning_tickets.analysis.paired import compare_estimates
from winning_tickets.tasks import task_named

SEEDS, STUDIES, POPULATION = 3, 600, 300_000
EVEN, RARE, SKEWED = [0.5, 0.5], [0.988, 0.012], [0.6, 0.3, 0.088, 0.012]


def classes(random, rows, shares, harm, several=False, seeds=SEEDS):
    """A row is hard for all runs alike, but for luck. Pruning spoils a share of each class."""
    size = (rows, len(shares)) if several else rows
    labels = random.rand(*size) < shares if several else random.choice(len(shares), rows, p=shares)
    # The commonest class is seldom mistaken for a rare one.
    rate = (
        np.where(labels, 0.2, 0.2 * np.array(shares))
        if several
        else np.where(labels, 0.2, 0.2 * (1 - shares[0]))
    )
    spoilt = labels * harm if several else np.take(harm, labels)
    hardness = random.random_sample(size)

    def run(lost):
        luck = np.where(random.random_sample(size) < 0.1, random.random_sample(size), hardness)
        wrong = (luck < rate) | (random.random_sample(size) < lost)
        return labels ^ wrong if several else np.where(wrong, 1 * (labels == 0), labels)

    return labels, [run(spoilt) for _ in range(seeds)], [run(0) for _ in range(seeds)]


def scores(random, rows, noise=0.0, gross=0.0, skewed=False, seeds=SEEDS):
    """Pruning adds noise, or turns the same few rows upside down in every seed."""
    labels = random.exponential(size=rows) if skewed else random.randint(0, 6, rows) / 1.7
    shared, turned = labels + random.normal(0, 0.4, rows), random.rand(rows) < gross
    parents = [shared + random.normal(0, 0.1, rows) for _ in range(seeds)]
    spoilt = np.where(turned, 2 * labels.mean() - shared, shared)
    return labels, [spoilt + random.normal(0, 0.1 + noise, rows) for _ in range(seeds)], parents


def cases():
    harms = {
        "even": (EVEN, [0.02, 0.02]),
        "rare": (RARE, [0, 0.15]),
        "rare, much": (RARE, [0, 0.5]),
        "skewed, rare class": (SKEWED, [0, 0, 0, 0.3]),
        "skewed, all classes": (SKEWED, [0.03] * 4),
    }
    for name, (shares, harm) in harms.items():
        for kind in ("single_label", "multi_label"):
            for metric in task_named(kind).metrics:
                if metric != "f1" or len(shares) == 2:
                    task = task_named(kind, metric).with_classes("abcd"[: len(shares)])
                    draw = partial(classes, shares=shares, harm=harm, several=kind == "multi_label")
                    yield pytest.param(task, draw, id=f"{kind}-{metric}-{name}")
    for harm in ({"noise": 0.15}, {"noise": 0.5}, {"gross": 0.002}, {"gross": 0.02}):
        for metric in ("pearson", "spearman"):
            for skewed in (False, True):
                draw = partial(scores, skewed=skewed, **harm)
                yield pytest.param(
                    task_named("regression", metric), draw, id=f"{metric}-{harm}-{skewed=}"
                )


def false_matches(task, draw, rows=1000, studies=STUDIES):
    random = np.random.RandomState(0)
    labels, (run,), (parent,) = draw(random, POPULATION, seeds=1)
    margin = task.score(labels, parent) - task.score(labels, run)

    def matches():
        labels, *sides = draw(random, rows)
        estimates = ([task.estimate(labels, seed) for seed in side] for side in sides)
        return compare_estimates(*estimates).lower > -margin

    return np.mean([matches() for _ in range(studies)])


@pytest.mark.parametrize(("task", "draw"), list(cases()))
def test_losing_the_margin_seldom_matches(task, draw):
    print(f" {(rate := false_matches(task, draw)):.1%}", end=" ")
    assert rate <= 0.07


@pytest.mark.parametrize("metric", ["balanced_accuracy", "macro_f1", "f1", "mcc"])
def test_a_dozen_rare_rows_prove_nothing_and_thousands_do(metric):
    task = task_named(None, metric).with_classes("ab")

    def lower(rare):
        labels = np.repeat([0, 1], [20_000, rare])
        perfect = [task.estimate(labels, labels)] * SEEDS
        return compare_estimates(perfect, perfect).lower

    assert lower(12) < -0.05 < -0.01 < lower(2000)


def test_rows_of_one_group_count_as_one():
    """Pruning spoils 3% of the customers, each of whom has twenty rows."""
    random, groups = np.random.RandomState(0), np.repeat(np.arange(100), 20)
    task, labels = task_named(None), np.zeros(len(groups), int)
    parents = [task.estimate(labels, labels)] * SEEDS

    def rate(by):
        spoilt = (random.rand(100)[groups] < 0.03 for _ in range(STUDIES))
        runs = ([task.estimate(labels, 1 * wrong)] * SEEDS for wrong in spoilt)
        return np.mean([compare_estimates(own, parents, by).lower > -0.03 for own in runs])

    assert rate(groups) <= 0.07 < 0.25 < rate(None)
