"""What the tests of the loop share."""

import os
import signal
from itertools import count

import pytest
import torch

from tests.support.references import by_magnitude
from winning_tickets.errors import UserError
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.training.checkpoints import Checkpoints

ON_A_GPU = [{"precision": "bf16"}, {"precision": "fp16"}, {"precision": "bf16", "graphs": True}]
ON_A_GPU += [{"precision": "bf16", "graphs": True, "compiled": True}]
GPU_WAYS = [pytest.param({"device": "cuda", **way}, marks=pytest.mark.gpu) for way in ON_A_GPU]
WAYS = [*({"precision": name} for name in ("fp32", "bf16", "fp16")), *GPU_WAYS]


def pruned(run, sparsity=0.6):
    weights = {name: weight.cpu() for name, weight in prunable_weights(run.model).items()}
    run.mask = by_magnitude(weights, sparsity)
    return run


def assert_identical(one, other):
    assert (one.history, one.scaler.state_dict()) == (other.history, other.scaler.state_dict())
    assert torch.equal(one.best_logits, other.best_logits)
    torch.testing.assert_close(one.weights(), other.weights(), rtol=0, atol=0)


def stop_and_resume(new_run, stop_at, folder, check):
    first, ticks = pruned(new_run()), count(1)
    checkpoints = Checkpoints(first.state, folder / "state", minutes=60)

    def tick():
        if next(ticks) == stop_at:
            os.kill(os.getpid(), signal.SIGTERM)
        checkpoints.tick()

    with pytest.raises(UserError, match="Stopped by SIGTERM"), checkpoints.resumed():
        first.fit(tick)

    second = pruned(new_run())
    with Checkpoints(second.state, folder / "state", minutes=60).resumed():
        assert second.state.step == first.state.step > 0
        second.fit()
    check(second.state)
