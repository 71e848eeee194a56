"""The task's scores against their definitions."""

import math

import numpy as np
import pytest

from winning_tickets.tasks import SINGLE_LABEL


def scores(labels, predictions, classes):
    logits = np.eye(len(classes), dtype=np.float32)[predictions]
    return SINGLE_LABEL.all_scores(np.array(labels), logits, classes)


def test_two_classes_by_hand():
    found = scores([0, 0, 0, 1, 1], [0, 0, 1, 1, 1], ["no", "yes"])
    assert (found.pop("confusion"), found.pop("positive_class")) == ([[2, 1], [0, 2]], "yes")
    loss = math.log(1 + math.e) - 4 / 5
    expected = {"accuracy": 0.8, "macro_f1": 0.8, "mcc": 2 / 3, "tpr": 1, "tnr": 2 / 3}
    assert found == pytest.approx(expected | {"loss": loss})


@pytest.mark.filterwarnings("error")
def test_a_class_that_never_occurs_keeps_its_place_and_gets_no_warning():
    found = scores([1, 1], [1, 1], ["a", "b", "c"])
    assert found["confusion"] == [[0, 0, 0], [0, 2, 0], [0, 0, 0]]
    assert (found["macro_f1"], found["mcc"], "tpr" in found) == (1, 0, False)
    assert math.isnan(scores([1, 1], [1, 0], ["a", "b"])["tnr"])
