import pytest
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from tests.support.training import WAYS, assert_identical, pruned, stop_and_resume
from winning_tickets.training.loop import learning_rate, training_batches

KINDS = ["aswa", "naswa"]


def plain_reading(run, kind):
    """Returns the weights at the end, and how many steps are in the mean."""
    stepper = run.stepper()

    def weights():
        return parameters_to_vector(run.model.parameters()).detach().clone()

    mean, entered = weights(), []
    for epoch in range(3):
        record = []
        for batch in training_batches(run.train, run.training, run.seed, epoch):
            stepper.step(run.train, batch, learning_rate(run.state.step, 18, run.training))
            distance = float((weights() - mean).abs().sum())
            if kind == "aswa" or not record or distance > sum(record) / len(record):
                entered.append(weights())
                mean, record = torch.stack(entered).mean(dim=0), []
            record.append(distance)
        vector_to_parameters(mean.clone(), run.model.parameters())
    return mean, len(entered)


@pytest.mark.parametrize("kind", KINDS)
def test_averaging_follows_a_plain_reading_of_its_definition(kind, exercise):
    expected, entries = plain_reading(exercise(dropout=False), kind)
    run = exercise(dropout=False, settings={"averaging": kind})
    run.state.last_step = 18
    run.fit()
    assert (entries == 18) == (kind == "aswa")
    assert run.state.averaging["counts"][0] == entries
    found = parameters_to_vector(run.model.parameters())
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("way", [WAYS[0], *WAYS[3:]], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_pruned_weights_stay_zero(kind, way, exercise):
    run = pruned(exercise(**way, settings={"averaging": kind}))

    def check():
        for name, gone in run.mask.pruned.items():
            assert torch.equal(run.model.get_parameter(name).cpu() == 0, gone)

    run.fit(check)
    assert run.state.step == 18


@pytest.mark.parametrize("stop_at", [3, 6, 7, 11])
@pytest.mark.parametrize("kind", KINDS)
def test_averaging_resumes_to_the_same_bits(kind, stop_at, exercise, tmp_path):
    def new_run():
        return exercise(settings={"averaging": kind})

    whole = pruned(new_run())
    whole.fit()
    stop_and_resume(new_run, stop_at, tmp_path, lambda state: assert_identical(state, whole.state))
