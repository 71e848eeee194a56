"""Controls, rewinding, pruned embeddings and gradual pruning, as they come out on disk."""

import os
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.support.references import by_magnitude
from tests.support.studies import edited, make, outputs, parent_of, plan, run_of
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError
from winning_tickets.models.loading import initial_model
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.training.starting_point import load_split, starting_point
from winning_tickets.training.step import Stepper

GRADUAL = {"methods": ["gradual"], "ratios": [0.8], "controls": [], "gradual": {"epochs": 6}}


@pytest.fixture
def with_pruning(finished_settings):
    return lambda **pruning: plan(edited(finished_settings, {"pruning": pruning}))


@pytest.fixture
def initial(tiny_model):
    return initial_model(tiny_model("bert"), classes=2, seed=1, pad_id=0)


def start_of(study, run):
    model, mask, *_ = starting_point(
        study, run, load_split(study, run.tokens, "train"), Compute(torch.device("cpu"))
    )
    return model.state_dict(), mask.pruned


def weights_of(study, run):
    return load_file(study.folder(run) / "model.safetensors")


def mask_of(study, run):
    return Mask.load(study.folder(run) / "mask.safetensors").pruned


def assert_same(one, other):
    torch.testing.assert_close(one, other, rtol=0, atol=0)


def test_reinit_has_the_ticket_s_mask_and_none_of_the_pretrained_matrices(with_pruning, initial):
    study = with_pruning(controls=["reinit", "scratch"])
    weights, mask = start_of(study, run_of(study, "reinit", 0.8))
    assert_same(mask, mask_of(study, run_of(study, "one_shot", 0.8)))
    for name, pretrained in initial.state_dict().items():
        if pretrained.ndim == 2:
            assert torch.equal(weights[name], pretrained) == name.startswith("classifier")
    assert_same(start_of(study, run_of(study, "scratch")), (weights, {}))


def test_the_pretrained_mask_needs_no_training_whatever_the_rewind(with_pruning, initial):
    study = with_pruning(controls=["pretrained_mask"], rewind=[1])
    control = run_of(study, "pretrained_mask", 0.8)
    weights, mask = start_of(study, control)
    assert_same(mask, by_magnitude(prunable_weights(initial), 0.8).pruned)
    assert_same(weights, weights_of(study, parent_of(study, control)))


def test_without_rewinding_a_round_goes_on_from_the_round_before(with_pruning):
    study = with_pruning(methods=["iterative"], rewind=[1], controls=[])
    first, second = (run_of(study, "iterative", sparsity) for sparsity in (0.5, 0.8))
    assert_same(start_of(make(study, first), second)[0], weights_of(study, first))


def test_the_rewind_point_is_where_the_parent_was_at_that_step(settings, monkeypatch):
    seen, step = {}, Stepper.step

    def watched(stepper, *arguments):
        step(stepper, *arguments)
        seen.setdefault(stepper.state.step, stepper.state.weights())

    monkeypatch.setattr(Stepper, "step", watched)
    pruning = {"ratios": [0.5], "rewind": [0.4], "controls": ["random_mask"]}
    study = make(plan(edited(settings, {"pruning": pruning})))
    point = run_of(study, "rewind_point")
    history = pd.read_csv(study.folder(parent_of(study, point)) / "history.csv", index_col="epoch")
    steps = round(0.4 * history["steps"][study.summary(parent_of(study, point))["best_epoch"]])
    assert study.summary(point)["steps"] == steps
    # The parent trained first, and on only those rows of the word embeddings that it uses.
    expected = {name: weight for name, weight in seen[steps].items() if "word_emb" not in name}
    for method in ("one_shot", "random_mask"):
        weights, _ = start_of(study, run_of(study, method, 0.5))
        assert_same({name: weights[name] for name in expected}, expected)


@pytest.mark.parametrize("method", ["iterative", "random_mask", "gradual"])
def test_embeddings_are_pruned_on_request_and_count_in_the_sparsity(method, with_pruning):
    methods = ["iterative", "gradual"] if method == "gradual" else ["iterative"]
    study = make(with_pruning(embeddings=True, methods=methods, gradual={"epochs": 1}))
    run = run_of(study, method, 0.8)
    weights, mask = weights_of(study, run), mask_of(study, run)
    assert mask["bert.embeddings.word_embeddings.weight"].any()
    assert_same({name: weights[name] == 0 for name in mask}, mask)
    assert study.summary(run)["sparsity"] == pytest.approx(0.8, abs=1e-3)


def test_gradual_does_not_reach_its_target_by_dropping_unseen_words(with_pruning):
    study = make(with_pruning(**GRADUAL | {"embeddings": True, "gradual": {"epochs": 1}}))
    mask = mask_of(study, run_of(study, "gradual", 0.8))
    encoder = torch.cat([pruned.flatten() for name, pruned in mask.items() if "encoder" in name])
    assert encoder.float().mean() == pytest.approx(0.8, abs=1e-3)


def test_gradual_starts_dense_and_rises_to_its_target(with_pruning, monkeypatch):
    sparsities, step = [], Stepper.step

    def watched(stepper, *arguments):
        step(stepper, *arguments)
        weights = prunable_weights(stepper.state.model).values()
        sparsities.append(float(torch.cat([w.flatten() == 0 for w in weights]).float().mean()))

    monkeypatch.setattr(Stepper, "step", watched)
    study = make(with_pruning(**GRADUAL))
    run = run_of(study, "gradual", 0.8)
    assert_same(start_of(study, run)[0], weights_of(study, parent_of(study, run)))
    assert sparsities == sorted(sparsities)
    assert (sparsities[0], len(set(sparsities)) > 20) == (0, True)
    assert sparsities[-20] == sparsities[-1] == pytest.approx(0.8, abs=1e-3)
    weights, mask, metrics = weights_of(study, run), mask_of(study, run), study.summary(run)
    assert_same({name: weights[name] == 0 for name in mask}, mask)
    assert (metrics["steps"], metrics["best_epoch"]) == (len(sparsities), 6)
    assert metrics["accuracy"] > 0.9


@pytest.mark.parametrize("family", ["roberta", "distilbert", "xlnet", "gpt2"])
def test_gradual_prunes_other_architectures(family, settings, tiny_model):
    pruning = GRADUAL | {"gradual": {"epochs": 1, "ramp": 1}, "ratios": [0.5], "ranking": "layer"}
    edits = {"models": [str(tiny_model(family))], "training": {"epochs": 1}, "pruning": pruning}
    study = make(plan(edited(settings, edits)))
    assert study.summary(run_of(study, "gradual", 0.5))["sparsity"] == 0.5


@pytest.mark.gpu
@pytest.mark.parametrize("graphs", [False, True])
def test_gradual_on_a_gpu(graphs, finished_settings):
    edits = {"device": "cuda", "cuda_graphs": graphs, "pruning": GRADUAL}
    study = make(plan(edited(finished_settings, edits)))
    metrics = study.summary(run_of(study, "gradual", 0.8))
    assert (metrics["sparsity"], metrics["accuracy"] > 0.9) == (pytest.approx(0.8, abs=1e-3), True)


def test_gradual_ranks_by_magnitude_only_until_it_has_a_gradient(with_pruning):
    def overlap_with_one_shot(ramp):
        study = with_pruning(**GRADUAL | {"gradual": {"epochs": 1, "ramp": ramp}})
        run = run_of(study, "gradual", 0.8)
        ours, parent = mask_of(make(study, run), run), weights_of(study, parent_of(study, run))
        plain = by_magnitude({name: parent[name] for name in ours}, 0.8).pruned
        return torch.cat([(ours[name] == plain[name]).flatten() for name in ours]).float().mean()

    assert overlap_with_one_shot(ramp=0.001) == 1
    assert overlap_with_one_shot(ramp=0.5) < 0.95


def test_gradual_learns_from_its_parent_and_not_from_the_labels(with_pruning):
    study = with_pruning(**GRADUAL)
    run = run_of(study, "gradual", 0.8)
    contrary = weights_of(study, parent_of(study, run))
    contrary |= {name: -contrary[name] for name in ("classifier.weight", "classifier.bias")}
    save_file({k: v.clone() for k, v in contrary.items()}, "contrary")
    Path("contrary").replace(study.folder(parent_of(study, run)) / "model.safetensors")
    assert make(study, run).summary(run)["accuracy"] < 0.1


@pytest.mark.parametrize("stop_at", [2, 30, 84])
def test_gradual_resumes_to_the_same_bits(stop_at, with_pruning, monkeypatch):
    study = with_pruning(**GRADUAL)
    run, step = run_of(study, "gradual", 0.8), Stepper.step
    folder = make(study, run).folder(run)
    whole = outputs(folder), (folder / "mask.safetensors").read_bytes()
    shutil.rmtree(folder)

    def stopping(stepper, *arguments):
        step(stepper, *arguments)
        if stepper.state.step == stop_at:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(Stepper, "step", stopping)
    with pytest.raises(UserError, match=f"Stopped by SIGTERM at step {stop_at}"):
        make(study, run)
    make(study, run)
    assert (outputs(folder), (folder / "mask.safetensors").read_bytes()) == whole


@pytest.mark.parametrize("control", ["random_mask", "pretrained_mask"])
def test_a_control_beside_rounds_that_are_not_rewound_keeps_all_the_weights_of_its_mask(
    control, with_pruning
):
    study = make(with_pruning(methods=["iterative"], rewind=[1], controls=[control]))
    run = run_of(study, control, 0.8)
    assert_same(start_of(study, run)[0], weights_of(study, parent_of(study, run)))
    assert study.summary(run)["sparsity"] == pytest.approx(0.8, abs=0.001)
