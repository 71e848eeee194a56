from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from winning_tickets.training.metrics import scores


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30))
def test_scores_are_those_of_scikit_learn(pairs):
    labels, predictions = np.array(pairs).T
    found = scores(SimpleNamespace(labels=labels), torch.eye(3)[predictions], ["a", "b", "c"])
    confusion = metrics.confusion_matrix(labels, predictions, labels=range(3))
    assert found["confusion"] == confusion.tolist()
    assert found["macro_f1"] == pytest.approx(
        metrics.f1_score(labels, predictions, average="macro")
    )
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(labels, predictions))
