"""Which texts share a batch, and that sparing them their padding changes no gradient."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.exercise import TASK
from tests.support.samples import invented_rows
from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Compute
from winning_tickets.models import classifier
from winning_tickets.models.inputs import attention_bands, of_like_cost, padded_inputs
from winning_tickets.models.loading import initial_model
from winning_tickets.pruning.mask import Mask
from winning_tickets.training.distillation import Distillation
from winning_tickets.training.loop import training_batches
from winning_tickets.training.objectives import LabelLoss
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

LENGTHS = st.lists(st.integers(1, 200), min_size=1, max_size=40).map(np.array)


@pytest.mark.parametrize(
    ("settings", "is_sorted"), [({}, False), ({"batches": "by_length"}, True)], ids=str
)
def test_an_epoch_has_each_row_once_and_a_new_order(settings, is_sorted, encode):
    examples, training = encode(invented_rows(2000)), Training(batch_size=16, **settings)
    first, second = (training_batches(examples, training, seed=1, epoch=epoch) for epoch in (0, 1))
    assert sorted(np.concatenate(first)) == list(range(2000))
    assert not {frozenset(rows) for rows in first} & {frozenset(rows) for rows in second}
    # A random batch's mean length has a sixteenth of the variance of a text's.
    spread = np.var([examples.lengths[rows].mean() for rows in first]) / examples.lengths.var()
    assert spread == pytest.approx(1 if is_sorted else 1 / 16, rel=0.3)
    cells = sum(padded_inputs(examples, rows)["input_ids"].size for rows in first)
    assert (cells < 1.03 * examples.lengths.sum()) == is_sorted


@given(LENGTHS, st.integers(0, 500))
def test_each_further_group_saves_what_it_costs(lengths, overhead):
    groups = of_like_cost(lengths, overhead)
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    cost = sum(overhead + len(group) * lengths[group].max() for group in groups)
    assert cost <= overhead + len(lengths) * lengths.max()


@given(LENGTHS)
def test_bands_hold_each_token_once(lengths):
    if bands := attention_bands(lengths, 0):
        grids = [grid.ravel() for name, grid in bands.items() if name.startswith("grid")]
        assert np.concatenate(grids)[bands["band_cells"]].tolist() == list(range(lengths.sum()))
    assert bool(bands) == (len(set(lengths)) > 1)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("is_taught", [False, True])
@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2", "modernbert"])
def test_less_padding_gives_the_same_gradient(
    family, is_taught, device, tiny_model, encode, monkeypatch
):
    for name in ("_TOKENS_WORTH_A_PART", "_PAIRS_WORTH_A_BAND"):
        monkeypatch.setattr(classifier, name, {device: 5})
    examples, compute = encode(invented_rows(24), family), Compute(torch.device(device))
    student, teacher = (
        initial_model(tiny_model(family), 2, seed, examples.vocabulary.pad_id) for seed in (1, 2)
    )
    for weight in teacher.parameters():
        weight.data *= 1.2
    found, passes = {}, {}
    for batches in ("by_length", "random"):
        training = Training(batches=batches)
        state = TrainingState.start(deepcopy(student).eval(), training, 1, compute)
        objective = Distillation(deepcopy(teacher), TASK, compute) if is_taught else LabelLoss(TASK)
        stepper = Stepper(state, Mask({}), training, objective)
        stepper.step(examples, np.arange(24), learning_rate=0.0)
        # After one step, the first moment is a tenth of the gradient.
        moments = [moment["exp_avg"].cpu() for moment in state.optimizer.state.values()]
        found[batches] = state.loss.cpu(), moments
        parts = stepper.classifier.in_parts(len, examples, np.arange(24))
        passes[batches] = parts + ("grid1" in stepper.classifier.inputs(examples, np.arange(24)))
    assert passes["by_length"] == 1 < passes["random"]
    torch.testing.assert_close(*found.values(), atol=1e-6, rtol=1e-3)
