"""Gradual pruning's schedule and criterion against a plain reading of docs/method.md."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.studies import plan, run_of
from winning_tickets.models.loading import initial_model
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.ramp import Ramp


@pytest.fixture(scope="module")
def model(tiny_model):
    return initial_model(tiny_model("bert"), classes=2, seed=1, pad_id=0)


def gradual(ramp=0.7, warmup=0.1):
    pruning = {"methods": ["gradual"], "ratios": [0.8], "gradual": {"ramp": ramp}}
    study = plan({"data": {"path": "demo"}, "training": {"warmup": warmup}, "pruning": pruning})
    return run_of(study, "gradual", 0.8)


def flat(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def test_the_ramp_is_zhu_and_gupta_s_from_the_warm_up_on(model):
    expected = {t: 0.8 - 0.8 * (1 - (t - 100) / (700 - 100)) ** 3 for t in range(112, 701, 12)}
    assert len(expected) == 50
    assert Ramp(gradual(), 1000, model).sparsities == pytest.approx(expected)


@given(steps=st.integers(1, 500), ramp=st.floats(0.001, 1), warmup=st.floats(0, 1))
def test_every_ramp_rises_to_its_target_within_the_run(steps, ramp, warmup, model):
    sparsities = Ramp(gradual(ramp, warmup), steps, model).sparsities
    rising = [sparsities[step] for step in sorted(sparsities)]
    assert (rising, rising[-1]) == (sorted(rising), 0.8)
    assert 0 <= min(sparsities) <= max(sparsities) < steps


def test_a_pruning_ranks_by_size_times_the_root_of_the_mean_squared_gradient(model):
    weights, generator = prunable_weights(model), torch.Generator().manual_seed(0)
    # With a rate of zero, AdamW only keeps its record of the gradients.
    optimizer, mean_square = torch.optim.AdamW(weights.values(), lr=0), 0
    for _ in range(3):
        for weight in weights.values():
            weight.grad = torch.randn(weight.shape, generator=generator)
        optimizer.step()
        mean_square = 0.999 * mean_square + 0.001 * flat(w.grad for w in weights.values()) ** 2
    importance = flat(weights.values()).abs() * mean_square.sqrt()

    ramp, nothing = Ramp(gradual(), 1000, model), Mask.keeping(weights)
    assert ramp.grown(nothing, 699, optimizer) is None
    pruned = flat(ramp.grown(nothing, 700, optimizer).pruned.values())
    least = importance.argsort()[: round(0.8 * len(importance))]
    assert pruned.nonzero().flatten().tolist() == sorted(least.tolist())
