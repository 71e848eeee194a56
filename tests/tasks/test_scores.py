"""The task's scores against their definitions."""

import math

import numpy as np
import pytest
import torch

from tests.support.tasks import reference_score
from winning_tickets.errors import UserError
from winning_tickets.tasks import SINGLE_LABEL, TASKS, task_named

EVERY_METRIC = [(kind, metric) for kind, task in TASKS.items() for metric in task.metrics]


def scores(labels, predictions, classes):
    logits = np.eye(len(classes), dtype=np.float32)[predictions]
    return SINGLE_LABEL.with_classes(classes).all_scores(np.array(labels), logits)


def test_two_classes_by_hand():
    found = scores([0, 0, 0, 1, 1], [0, 0, 1, 1, 1], ["no", "yes"])
    assert (found.pop("confusion"), found.pop("positive_class")) == ([[2, 1], [0, 2]], "yes")
    loss = math.log(1 + math.e) - 4 / 5
    expected = {"accuracy": 0.8, "macro_f1": 0.8, "mcc": 2 / 3, "tpr": 1, "tnr": 2 / 3}
    expected |= {"balanced_accuracy": 5 / 6, "micro_f1": 0.8, "f1": 0.8}
    assert found == pytest.approx(expected | {"loss": loss})


@pytest.mark.filterwarnings("error")
def test_a_class_that_never_occurs_keeps_its_place_and_gets_no_warning():
    found = scores([1, 1], [1, 1], ["a", "b", "c"])
    assert found["confusion"] == [[0, 0, 0], [0, 2, 0], [0, 0, 0]]
    assert (found["macro_f1"], found["mcc"], "tpr" in found) == (1, 0, False)
    assert math.isnan(scores([1, 1], [1, 0], ["a", "b"])["tnr"])


def sample(kind, metric, rows=60, seed=0):
    """A task with a rare class, or with tied scores, and its labels and logits."""
    random = np.random.RandomState(seed)
    shares = [0.85, 0.15] if metric == "f1" else [0.6, 0.33, 0.07]
    task = task_named(kind, metric).with_classes("abc"[: len(shares)])
    if kind == "regression":
        labels = random.randint(0, 6, rows).astype(float)
        return task, labels, (labels + random.normal(size=rows)).round(1)[:, None]
    labels = (
        random.rand(rows, 3) < shares
        if kind == "multi_label"
        else random.choice(len(shares), rows, p=shares)
    )
    return task, labels, random.normal(2 * task.indicators(labels) - 1)


@pytest.mark.parametrize(("kind", "metric"), EVERY_METRIC)
@pytest.mark.parametrize("seed", range(3))
def test_every_way_to_a_score_agrees_with_the_libraries(kind, metric, seed):
    task, labels, logits = sample(kind, metric, seed=seed)
    predictions = task.predictions(logits)
    found = [task.score(labels, predictions), task.estimate(labels, predictions).score]
    found.append(task.all_scores(labels, logits)[metric])
    assert found == pytest.approx([reference_score(metric, labels, predictions)] * 3)


@pytest.mark.parametrize(("kind", "metric"), EVERY_METRIC)
def test_pseudo_values_are_those_of_leaving_out_each_row(kind, metric):
    rows = 200 if kind == "regression" else 40
    task, labels, logits = sample(kind, metric, rows)
    predictions = task.predictions(logits)
    without = np.array(
        [
            reference_score(metric, labels[kept], predictions[kept])
            for kept in ~np.eye(rows, dtype=bool)
        ]
    )
    estimate = task.estimate(labels, predictions)
    # A correlation's are derivatives, which differ from the jackknife's by a few percent.
    tolerance = 0.05 * estimate.pseudo_values.std() if kind == "regression" else 1e-9
    expected = estimate.score + (rows - 1) * (without.mean() - without)
    assert estimate.pseudo_values == pytest.approx(expected, abs=tolerance, rel=tolerance)


@pytest.mark.parametrize("kind", TASKS)
def test_a_constant_model_has_collapsed_and_a_fair_one_has_not(kind):
    task, labels, logits = sample(kind, None, rows=200)
    for outputs, collapsed in ((logits, False), (np.ones_like(logits), True)):
        assert task.has_collapsed(task.all_scores(labels, outputs) | {"rows": 200}) == collapsed


@pytest.mark.parametrize("kind", TASKS)
def test_distillation_is_at_its_minimum_of_zero_where_the_teacher_is_copied(kind):
    task, _, logits = sample(kind, None)
    teacher = torch.from_numpy(logits)
    assert task.distillation_loss(teacher, teacher).item() == pytest.approx(0, abs=1e-9)
    assert (
        task.distillation_loss(0.9 * teacher, teacher)
        > 0.01
        < task.distillation_loss(1.1 * teacher, teacher)
    )


@pytest.mark.parametrize("kind", ["single_label", "multi_label"])
def test_under_balanced_weights_no_class_is_favoured(kind):
    task, labels, logits = sample(kind, None)
    bias = torch.zeros(3, dtype=torch.float64, requires_grad=True)
    weights = torch.from_numpy(task.balanced_weights(labels))
    task.loss(bias.expand(logits.shape), torch.from_numpy(labels), weights).backward()
    assert bias.grad.tolist() == pytest.approx([0, 0, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("classes", "chosen", "positive"),
    [
        (["0", "1"], None, "1"),
        (["irony", "non_irony"], None, "irony"),
        (["entailment", "not_entailment"], None, "entailment"),
        (["Fraud", "ok"], "fraud", "Fraud"),
    ],
)
def test_whose_f1_it_is(classes, chosen, positive):
    assert task_named(None, "f1", chosen).with_classes(classes).positive_class == positive


def test_f1_needs_two_classes_and_one_of_them_as_positive():
    for classes, chosen, message in (
        ("abc", None, "Choose macro_f1"),
        ("ab", "c", "c is no class"),
    ):
        with pytest.raises(UserError, match=message):
            _ = task_named(None, "f1", chosen).with_classes(classes).positive_class
