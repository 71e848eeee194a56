from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils import prune

from tests.support.training import GPU_WAYS, WAYS, assert_identical, pruned, stop_and_resume
from winning_tickets.config.training import Training
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.used_rows import UsedRows
from winning_tickets.training.checkpoints import Checkpoints
from winning_tickets.training.loop import DivergedError, decay_by, learning_rate, training_batches


@pytest.mark.parametrize(
    ("batches", "losses"),
    [
        ("by_length", [0.70703, 0.70180, 0.69640, 0.68660, 0.67385]),
        ("random", [0.69978, 0.69578, 0.69407, 0.69342, 0.69275]),
    ],
)
def test_the_loss_curve_stays_as_it_is(batches, losses, exercise):
    """If this fails, new runs no longer compare with stored ones."""
    # Which units drop out depends on the kind of processor.
    settings = {"epochs": 5, "patience": 5, "batches": batches}
    run = pruned(exercise(dropout=False, settings=settings))
    run.fit()
    assert [epoch.train_loss for epoch in run.state.history] == pytest.approx(losses, abs=1e-4)


def test_the_same_seed_gives_the_same_bits_and_another_does_not(exercise):
    states = []
    for seed in (1, 1, 2):
        run = exercise(seed=seed)
        run.fit()
        states.append(run.state)
    assert_identical(states[0], states[1])
    assert states[0].history != states[2].history


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_a_pruned_weight_is_zero_after_every_step_and_the_others_learn(way, exercise):
    run, steps = pruned(exercise(**way, settings={"epochs": 14, "patience": 14})), set()

    def check():
        steps.add(run.state.step)
        for name, gone in run.mask.pruned.items():
            assert torch.equal(run.model.get_parameter(name).cpu() == 0, gone)

    run.fit(check)
    assert steps == set(range(1, 85))
    assert run.state.best.validation_accuracy > 0.9


def test_training_equals_that_of_the_stock_padded_model_under_torch_s_pruning(exercise):
    settings = {"epochs": 1, "max_grad_norm": 0.05}
    ours = pruned(exercise(dropout=False, settings=settings))
    ours.fit()

    plain = exercise(dropout=False, settings=settings)
    layers = [plain.model.get_submodule(n.removesuffix(".weight")) for n in ours.mask.pruned]
    for layer, gone in zip(layers, ours.mask.pruned.values(), strict=True):
        prune.custom_from_mask(layer, "weight", ~gone)
    plain.model.train()
    for step, rows in enumerate(training_batches(plain.train, plain.training, seed=1, epoch=0)):
        plain.model.zero_grad()
        logits = plain.model(**plain.state.compute.send(padded_inputs(plain.train, rows))).logits
        cross_entropy(logits, torch.from_numpy(plain.train.labels[rows])).backward()
        torch.nn.utils.clip_grad_norm_(plain.model.parameters(), 0.05)
        for group in plain.state.optimizer.param_groups:
            group["lr"] = learning_rate(step, 6, plain.training)
        plain.state.optimizer.step()
    for layer in layers:
        prune.remove(layer, "weight")
    torch.testing.assert_close(ours.state.weights(), plain.state.weights(), atol=1e-4, rtol=0)


def test_stops_when_patience_runs_out_and_keeps_the_best_epoch(exercise):
    run = exercise(settings={"epochs": 30, "patience": 2})
    # Learning the training rows now makes the validation accuracy worse.
    run.validation = replace(run.validation, labels=1 - run.validation.labels)
    classifier = run.fit()
    best, last = run.state.best, run.state.history[-1]
    assert last.epoch == best.epoch + 2
    logits = classifier.predict(run.validation, 16, lambda: None)
    loss = cross_entropy(logits, torch.from_numpy(run.validation.labels)).item()
    assert loss == best.validation_loss != last.validation_loss
    assert torch.equal(run.state.best_logits, logits)


def test_the_rate_rises_and_then_falls_in_straight_lines():
    rates = [learning_rate(step, 10, Training(learning_rate=8, warmup=0.2)) for step in range(10)]
    assert rates == [4, 8, 8, 7, 6, 5, 4, 3, 2, 1]


# An epoch is 6 ticks of training and 1 of validation.
@pytest.mark.parametrize("stop_at", [1, 6, 7, 10, 21])
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_a_run_stopped_by_sigterm_resumes_to_the_same_bits(stop_at, precision, exercise, tmp_path):
    def new_run():
        run = exercise(precision=precision)
        # So that fp16's scale of the loss has a history too.
        run.state.scaler.set_growth_interval(2)
        return run

    whole = pruned(new_run())
    whole.fit()
    stop_and_resume(new_run, stop_at, tmp_path, check=lambda s: assert_identical(s, whole.state))


@pytest.mark.parametrize("way", GPU_WAYS, ids=str)
def test_a_run_on_a_gpu_resumes_and_ends_as_on_a_cpu(way, exercise, tmp_path):
    whole = pruned(exercise(dropout=False))
    whole.fit()

    def check(state):
        assert state.history[-1][:4] == pytest.approx(whole.state.history[-1][:4], abs=0.01)

    stop_and_resume(lambda: exercise(dropout=False, **way), 10, tmp_path, check)


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_a_mask_can_change_during_a_run(way, exercise):
    run = pruned(exercise(**way), 0.3)
    stepper = run.stepper()
    for sparsity in (0.3, 0.8):
        stepper.prune(pruned(run, sparsity).mask)
        for _ in range(4):
            stepper.step(run.train, np.arange(16), learning_rate=0.01)
            for name, gone in run.mask.pruned.items():
                assert torch.equal(run.model.get_parameter(name).cpu() == 0, gone)


def test_training_only_the_used_embedding_rows_gives_the_same_whole_model(exercise):
    whole, narrow = (exercise(settings={"weight_decay": 0.5}) for _ in range(2))
    whole.start()
    whole.fit()
    used_rows = UsedRows(narrow.model, [narrow.train, narrow.validation])
    narrow.start()
    narrow.fit()
    assert narrow.model.num_parameters() < whole.model.num_parameters()
    decay = decay_by(narrow.state.best.steps, 18, narrow.training)
    with_all_rows = used_rows.with_all_rows(narrow.state.best_weights, decay)
    assert decay < 0.99
    torch.testing.assert_close(with_all_rows, whole.state.best_weights, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("minutes", "saved"), [(0, True), (60, False)])
def test_the_state_is_saved_at_intervals(minutes, saved, exercise, tmp_path):
    run = exercise(settings={"epochs": 1})
    run.fit(Checkpoints(run.state, tmp_path / "state", minutes).tick)
    assert (tmp_path / "state").exists() == saved


def test_a_loss_that_is_not_finite_stops_the_run(exercise):
    with pytest.raises(DivergedError, match="no longer finite"):
        exercise(settings={"learning_rate": 1e30}).fit()
