"""What real GPUs do that the simulated one must be made to."""

import math
import os
from itertools import count
from unittest.mock import patch

import pytest
import torch

from tests.support.command import command
from tests.support.gpu import only_simulated
from tests.support.studies import edited, make, plan, run_of
from winning_tickets.devices import workstation
from winning_tickets.devices.claim import claim_device
from winning_tickets.errors import UserError
from winning_tickets.models import forward
from winning_tickets.pruning import trained_on_rows as trained_model
from winning_tickets.pruning.criteria import taylor, wanda
from winning_tickets.training import starting_point
from winning_tickets.training.starting_point import criterion_context, load_split

pytestmark = pytest.mark.gpu


def overflow(monkeypatch, when):
    """Makes a layer's output too large for fp16, in the calls that `when` chooses."""
    through, calls = forward._through, count()

    def overflowing(blocks, hidden, batch):
        output, is_fp16 = through(blocks, hidden, batch), torch.is_autocast_enabled("cuda")
        return output * 1e6 if is_fp16 and when(next(calls)) else output

    monkeypatch.setattr(forward, "_through", overflowing)


def test_one_step_that_overflows_in_fp16_is_only_skipped(exercise, monkeypatch):
    sound, run = (exercise(device="cuda", precision="fp16", dropout=False) for _ in range(2))
    sound.fit()
    overflow(monkeypatch, lambda call: call == 6)
    run.fit()
    assert run.state.optimizer.state[run.model.classifier.bias]["step"] < run.state.step
    assert run.state.history[0].train_loss == pytest.approx(sound.state.history[0].train_loss, 0.05)
    assert run.state.loss_curve.table()["loss"].map(math.isfinite).all()


def test_overflows_that_recur_do_not_wear_the_scale_down(exercise, monkeypatch):
    run = exercise(device="cuda", precision="fp16", settings={"epochs": 2, "batch_size": 1})
    overflow(monkeypatch, lambda call: call % 20 == 0)
    run.fit()
    assert run.state.scaler.get_scale() > 2**6


def test_a_prediction_that_overflows_in_fp16_is_made_in_fp32(exercise, monkeypatch):
    half, full = (exercise(device="cuda", precision=name) for name in ("fp16", "fp32"))
    overflow(monkeypatch, lambda call: call == 0)
    logits = [run.stepper().classifier.predict(run.train, 4, lambda: None) for run in (half, full)]
    torch.testing.assert_close(*logits, atol=1e-2, rtol=0)


def test_a_model_that_always_overflows_is_sent_to_fp32(settings, monkeypatch):
    edits = {"device": "cuda", "training": {"epochs": 2, "batch_size": 8}}
    settings = edited(settings, edits | {"pruning": {"methods": []}})
    overflow(monkeypatch, lambda _: True)
    with pytest.raises(UserError, match=r"no longer finite.*set `precision: fp32`"):
        make(plan(settings | {"precision": "fp16"}))
    study = make(plan(settings | {"precision": "fp32"}))
    assert study.marker(study.only_dataset.baselines[0].run).exists()


@pytest.mark.parametrize("criterion", [taylor, wanda])
def test_a_criterion_scores_in_parts_that_fit(criterion, finished, exercise):
    run = run_of(finished, "one_shot", 0.5)
    train, refused = load_split(finished, run.tokens, "train"), []

    def scores(most_texts):
        def refuse(_, inputs, __):
            assert torch.is_grad_enabled() == (criterion is taylor)
            if len(inputs[0]) > most_texts:
                refused.append(len(inputs[0]))
                raise torch.OutOfMemoryError

        model = exercise(device="cuda").model
        # Late in the pass, so that the failed attempt has left its traces.
        model.classifier.register_forward_hook(refuse)
        found = criterion(criterion_context(finished.task_of(run), run, model, model, train))
        return torch.cat([score.flatten().cpu() for score in found.values()])

    whole, in_parts = scores(32), scores(5)
    assert refused[:3] == [32, 16, 8]
    assert torch.isclose(whole, in_parts, rtol=1e-2, atol=1e-9).double().mean() > 0.99


def test_long_texts_are_scored_in_parts_from_the_start(exercise, encode):
    run = exercise(device="cuda")
    long = encode([(f"so good {n} " * 40, "positive") for n in range(32)])
    on_rows = trained_model.TrainedOnRows(run.model, {}, long, run.stepper().task, 1)
    (batch,) = on_rows.batches(None)
    batch = {name: torch.cat([rows] * 8) for name, rows in batch.items()}
    sizes = on_rows.in_parts(lambda parts: [part["input_ids"].numel() for part in parts], batch)
    assert max(sizes) <= 4096 < sum(sizes) == batch["input_ids"].numel()


def test_a_magnitude_mask_copies_no_model(finished_settings, monkeypatch):
    monkeypatch.delattr(starting_point, "deepcopy")
    pruning = {"methods": ["one_shot"], "ratios": [0.4], "controls": ["pretrained_mask"]}
    study = make(plan(edited(finished_settings, {"device": "cuda", "pruning": pruning})))
    assert study.summary(run_of(study, "one_shot", 0.4))["sparsity"] == pytest.approx(0.4, 1e-2)


@only_simulated
def test_a_build_for_rocm_gets_its_gpus(monkeypatch, tmp_path):
    with patch.multiple(torch.version, cuda=None, hip="7.1"), claim_device("cuda", False) as device:
        assert device.type == "cuda"

    for node, gpu_id in enumerate([0, 4711, 815, 42]):
        (tmp_path / str(node)).mkdir()
        (tmp_path / f"{node}/gpu_id").write_text(f"{gpu_id}\n")
    monkeypatch.setattr(workstation, "_AMD_DEVICES", tmp_path)
    monkeypatch.setattr(workstation, "version", lambda _: "2.13.0+rocm7.1")
    assert workstation.count_gpus() == 3
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "0,2")
    assert workstation.count_gpus() == 2


def test_a_job_that_would_need_a_missing_c_compiler_fails_at_once(monkeypatch):
    def through_triton(*_):
        raise RuntimeError("Failed to find C compiler. Please specify via CC environment variable.")

    monkeypatch.setattr(torch.Tensor, "bmm", through_triton)
    with pytest.raises(UserError, match="Load a C compiler"), claim_device("cuda", True):
        pass


def test_the_command_keeps_products_from_triton(settings, monkeypatch):
    from torch._native.common_utils import check_native_jit_disabled

    monkeypatch.setattr(os, "environ", os.environ.copy())
    os.environ.pop("TORCH_DISABLE_NATIVE_JIT", None)
    command("init")
    assert check_native_jit_disabled.__wrapped__()
