"""`check`, whose modes run in the test's process here, so that a fault can be put into them."""

import logging
import os
import re
import time
from dataclasses import replace

import pytest
import torch

from tests.support.gpu import only_simulated
from tests.support.studies import edited, plan, prepare
from winning_tickets.cluster.site import Site
from winning_tickets.devices.graphs import Graphs
from winning_tickets.errors import UserError
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.sources import remember_sources
from winning_tickets.steps import check
from winning_tickets.training import modes, trial
from winning_tickets.training.modes import OUT_OF_TIME, Mode, TrialSetup, try_mode
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

ALL_MODES = ["plain", "CUDA graphs", "compiled", "CUDA graphs, compiled"]


def in_this_process(setup, mode, _deadline):
    outcome = modes._run_trial(setup, mode, time.time())
    return outcome if isinstance(outcome, str) else replace(outcome, memory_mb=80_000)


@pytest.fixture
def checked(settings, monkeypatch, caplog):
    monkeypatch.setattr(check, "_SECONDS", 10**6)
    monkeypatch.setattr(check, "try_mode", in_this_process)
    monkeypatch.setattr(trial, "_SECONDS_TO_TIME", 0)
    caplog.set_level(logging.INFO)

    def checked(**edits):
        study = prepare(plan(edited(settings, {"device": "cuda"} | edits)))
        remember_sources(study.results, study.sources)
        check.main(Launch(study, Site()))
        return study

    return checked


def test_it_says_if_a_node_has_no_c_compiler(checked, caplog, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    checked(device="cpu")
    assert "C compiler: none" in caplog.text


def modes_that_work(text):
    return re.findall(r"^  (\S.*?) +[\d,]+ +[\d.]+ GB  [\d.]+%$", text, re.MULTILINE)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("family", "edits", "expected"),
    [
        ("bert", {}, ALL_MODES),
        ("bert", {"precision": "fp16"}, ["plain", "compiled"]),
        ("bert", {"device": "cpu"}, ["plain"]),
        ("gpt2", {}, ["plain"]),
    ],
    ids=str,
)
def test_each_mode_that_applies_is_tried(family, edits, expected, checked, tiny_model, caplog):
    checked(models=[str(tiny_model(family))], **edits)
    assert modes_that_work(caplog.text) == expected


@pytest.mark.gpu
@only_simulated
def test_the_fastest_mode_is_advised_and_corrects_the_estimates(checked, monkeypatch, caplog):
    timing = trial.Trial.timing

    def timed(self, compute):
        # Compiling gains too little to be told from noise.
        seconds = (5 if compute.graphs else 9) - (0.1 if compute.compiled else 0)
        return replace(timing(self, compute), step_seconds=seconds)

    monkeypatch.setattr(trial.Trial, "timing", timed)
    study = checked(cuda_graphs=True, compile=False)
    assert "Use `cuda_graphs: true` and `compile: false`." in caplog.text
    cost = RunCost.of(study, study.only_dataset.baselines[0].run)
    assert 5 * cost.steps < cost.seconds(gpu=True) < 7 * cost.steps
    assert cost.memory_mb(gpu=True) == pytest.approx(100_000, rel=0.01)
    # What was measured on a GPU says nothing of a CPU.
    assert cost.seconds(gpu=False) == replace(cost, throughputs=[]).seconds(gpu=False)


@pytest.mark.gpu
@only_simulated
def test_a_mode_that_trains_wrongly_is_not_advised_and_fails_a_study_that_uses_it(
    checked, monkeypatch, caplog
):
    replay, first = Graphs.replay, {}

    def on_stale_inputs(graphs, work, inputs):
        return replay(graphs, work, first.setdefault(graphs, inputs))

    monkeypatch.setattr(Graphs, "replay", on_stale_inputs)
    checked(cuda_graphs=False)
    assert modes_that_work(caplog.text) == ["plain", "compiled"]
    assert "Use `cuda_graphs: false`" in caplog.text
    with pytest.raises(UserError, match=r"differs from a CPU's by .* Use `cuda_graphs: false`"):
        checked(cuda_graphs=True)


@pytest.mark.gpu
def test_resuming_that_loses_the_optimizer_s_state_fails(checked, monkeypatch):
    restore = TrainingState.restore

    def forgetful(state, path):
        restore(state, path)
        state.optimizer.state.clear()

    monkeypatch.setattr(TrainingState, "restore", forgetful)
    with pytest.raises(UserError, match="differs from a CPU's"):
        checked()


@pytest.mark.gpu
def test_pruned_weights_that_grow_back_fail(checked, monkeypatch):
    mask = Stepper._mask_gradients
    monkeypatch.setattr(Stepper, "_mask_gradients", lambda s: s.state.loss.is_cuda or mask(s))
    with pytest.raises(UserError, match="no longer zero"):
        checked()


class Unpacks:
    """Calls a function in the process that receives it."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(
    ("fault", "seconds", "said"),
    [(Unpacks(os._exit, (1,)), 600, "crashed"), (Unpacks(time.sleep, (600,)), 1, OUT_OF_TIME)],
    ids=["crash", "hang"],
)
def test_a_mode_that_crashes_or_hangs_ends_only_its_own_process(fault, seconds, said):
    setup = TrialSetup(fault, torch.zeros(1).numpy(), "cpu", "fp32", on_cluster=False, threads=1)
    assert said in try_mode(setup, Mode(), time.time() + seconds)
