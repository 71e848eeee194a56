"""Runs that are cut, from the config to their use."""

import io
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from tests.support.command import command, predicted_by_card
from tests.support.exercise import TASK
from tests.support.studies import copied, edited, make, outputs, plan, prepare, run_of
from winning_tickets.artifacts.analyses import WordScores
from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError
from winning_tickets.models.examples import in_batches
from winning_tickets.models.families import FAMILIES
from winning_tickets.models.loading import initial_model
from winning_tickets.models.projection import Projection
from winning_tickets.plan.changes import why_unused
from winning_tickets.plan.series import control_pairs
from winning_tickets.training import distillation, starting_point
from winning_tickets.training.loop import training_batches
from winning_tickets.training.step import Stepper

CUTTING = {"methods": ["structured", "narrow"], "controls": ["fewer_layers"]}
CUTTING |= {"structured": {"epochs": 2}, "narrow": {"epochs": 2, "least_tokens": 4000}}


@pytest.fixture(scope="module")
def cut(finished, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("cut"))
        settings = copied(finished, pruning=CUTTING).config.model_dump(exclude_unset=True)
        return make(plan(settings | {"results": str(folder / "results")}))


def weights_of(study, one):
    return load_file(study.folder(one) / "model.safetensors")


@pytest.mark.parametrize("method", ["structured", "fewer_layers"])
def test_the_stored_matrices_are_smaller_and_each_ratio_goes_on_from_the_last(method, cut):
    parent, half, most = run_of(cut, "dense"), run_of(cut, method, 0.5), run_of(cut, method, 0.8)
    assert (half.start_run, most.start_run, most.teacher) == (parent, half, parent)
    for one in (half, most):
        metrics, weights = cut.summary(one), weights_of(cut, one)
        matrices = sum(
            w.numel() for name, w in weights.items() if ".layer." in name and w.ndim == 2
        )
        assert 1 - matrices / 4096 == metrics["sparsity"]
        # Where the neurons have run out, less than a head of the budget may stay unused.
        assert 0 <= (1 - one.sparsity) * 4096 - matrices < 512
        assert sum(w.numel() for w in weights.values()) == metrics["parameters_left"]
        name = "bert.embeddings.word_embeddings.weight"
        assert torch.equal(weights[name], weights_of(cut, parent)[name])
    assert cut.summary(half)["accuracy"] > 0.95
    assert not list(cut.results.rglob("cut.safetensors"))


def test_a_narrow_run_has_narrow_embeddings_and_learns_from_made_up_texts(cut):
    parent, half, most = (
        run_of(cut, "dense"),
        run_of(cut, "narrow", 0.5),
        run_of(cut, "narrow", 0.8),
    )
    assert (half.start_run, most.start_run, most.teacher) == (parent, half, parent)
    for one in (half, most):
        metrics, weights = cut.summary(one), weights_of(cut, one)
        assert weights["bert.embeddings.word_embeddings.weight"].shape[1] == metrics["width"] == 8
        assert sum(w.numel() for w in weights.values()) == metrics["parameters_left"]
        assert metrics["sparsity"] >= one.sparsity
        assert metrics["steps"] > 2 * cut.summary(run_of(cut, "structured", 0.5))["steps"]
        assert metrics["accuracy"] > 0.95
    assert not list(cut.results.rglob("projection.safetensors"))


@pytest.mark.parametrize(
    ("width", "cause"), [(24, "24 is more than the 16 of"), (8, "ratio 0.5. Give .* 0.63 or more")]
)
def test_a_width_that_does_not_suit_is_refused_before_training(width, cause, settings):
    study = plan(edited(settings, {"pruning": edited(CUTTING, {"narrow": {"width": width}})}))
    with pytest.raises(UserError, match=cause):
        prepare(study)


def test_fewer_layers_is_compared_only_with_the_method_that_it_trains_like(cut):
    pairs = control_pairs({point.series for point in cut.points})
    assert [(one.method.name, c.method.name) for one, c in pairs] == [
        ("structured", "fewer_layers")
    ]


@pytest.mark.parametrize("method", ["structured", "narrow"])
def test_a_stopped_run_ends_with_the_same_bits_and_is_not_cut_again(
    method, cut, settings, monkeypatch
):
    study = copied(cut)
    one, step = run_of(study, method, 0.8), Stepper.step
    whole = outputs(folder := study.folder(one))
    shutil.rmtree(folder)

    def stopping(stepper, *arguments):
        step(stepper, *arguments)
        if stepper.state.step == 17:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(Stepper, "step", stopping)
    with pytest.raises(UserError, match=r"Stopped by SIGTERM at step 17"):
        make(study, one)
    monkeypatch.delattr(type(one.start), "reshape")
    assert outputs(make(study, one).folder(one)) == whole


def test_a_teacher_remembers_what_it_would_compute_if_that_fits(cut, tiny_model, monkeypatch):
    train = starting_point.load_split(cut, run_of(cut, "dense").tokens, "train")
    model = initial_model(tiny_model("bert"), 2, 1, 0)
    teacher = distillation.Distillation(model, TASK, Compute(torch.device("cpu")))
    rows = training_batches(train, Training(batch_size=16), seed=1, epoch=0)[0][::-1]
    expected = teacher.outputs(teacher._classifier.inputs(train, rows))
    with monkeypatch.context() as patch:
        patch.setattr(distillation, "MOST_REMEMBERED_BYTES", 1000)
        teacher.remember(train, Training(batch_size=7), lambda: None)
    assert not teacher._remembered
    teacher.remember(train, Training(batch_size=7), lambda: None)
    torch.testing.assert_close(teacher.outputs({}, rows), expected, rtol=0.01, atol=1e-4)


def test_of_many_texts_it_remembers_the_shortest_within_its_budget(cut, tiny_model, monkeypatch):
    train = starting_point.load_split(cut, run_of(cut, "dense").tokens, "train")
    model = initial_model(tiny_model("bert"), 2, 1, 0)
    projection = Projection(torch.ones(5, 16), torch.eye(16)[:8])
    teacher = distillation.ProjectedDistillation(
        model, TASK, Compute(torch.device("cpu")), projection
    )
    batches = in_batches(np.argsort(train.lengths, kind="stable"), 16)
    expected = [teacher.outputs(teacher._classifier.inputs(train, rows)) for rows in batches]
    monkeypatch.setattr(distillation, "MOST_REMEMBERED_BYTES", 9000)
    teacher.remember(train, Training(batches="by_length"), lambda: None)
    memory = teacher._remembered
    assert (batches[0] in memory, batches[-1] in memory) == (True, False)
    assert 8000 < memory._inner.nbytes + memory._last.nbytes <= 9000
    found = [teacher.outputs(teacher._classifier.inputs(train, rows), rows) for rows in batches]
    torch.testing.assert_close(found, expected, rtol=1 / 16, atol=0.002)


@pytest.mark.parametrize("method", ["structured", "narrow", "fewer_layers"])
def test_a_cut_run_and_its_plain_export_predict_and_explain(method, cut, settings):
    one = run_of(study := copied(cut), method, 0.5)
    assert "formats onnx and onnx_int8" in command("export", study.folder(one), "out")
    assert "| Layer | Heads | Neurons |" in Path("out/README.md").read_text()
    own, exported = (
        pd.read_csv(io.StringIO(command("predict", folder, "-", input="so good\nan awful day\n")))
        for folder in (study.folder(one), "out")
    )
    assert list(own["prediction"]) == ["positive", "negative"]
    pd.testing.assert_frame_equal(own, exported, atol=1e-5)
    assert "positive" in command("explain", study.folder(one), "so good", "--perturbations=100")
    make(study, scores := WordScores(one, 3))
    attention = pd.read_parquet(study.folder(scores) / "word_scores.parquet")["attention"]
    assert list(attention.map(np.sum)) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("format_", ["onnx", "onnx_int8"])
def test_a_narrow_run_is_exported(format_, cut, settings):
    command("export", cut.folder(run_of(cut, "narrow", 0.8)), "out", "--format", format_)
    assert "8 dimensions in place of 16" in Path("out/README.md").read_text()
    predicted = predicted_by_card(Path("out"), ["the film was so good", "an awful day"])
    assert [row["prediction"] for row in predicted] == ["positive", "negative"]


def test_another_family_is_refused_before_training(settings, tiny_model):
    study = plan(edited(settings, {"models": [str(tiny_model("xlnet"))], "pruning": CUTTING}))
    with pytest.raises(UserError, match=r"type xlnet, and structured can cut only .* electra"):
        prepare(study)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            {"pruning": {"structured": {"epochs": 3}}},
            "pruning.structured.epochs changed from 2 to 3",
        ),
        (
            {"pruning": {"ratios": [0.8]}},
            "the ratio before it (pruning.ratios) changed from 0.5 to none",
        ),
        ({"training": {"batch_size": 8}}, "training.batch_size changed from 16 to 8"),
    ],
)
def test_status_names_the_edit_that_retrains_a_cut_run(edit, cause, cut):
    one = run_of(cut, "structured", 0.8)
    study = plan(edited(cut.config.model_dump(exclude_unset=True), edit))
    assert why_unused(study, one.folder, one.settings) == cause


@pytest.mark.parametrize(
    ("key", "before"), [("width", "none"), ("least_tokens", 4000), ("epochs", 2)]
)
def test_status_names_the_edit_that_retrains_a_narrow_run(key, before, cut):
    one, settings = run_of(cut, "narrow", 0.8), cut.config.model_dump(exclude_unset=True)
    study = plan(edited(settings, {"pruning": {"narrow": {key: 8}}}))
    cause = why_unused(study, one.folder, one.settings)
    assert cause == f"pruning.narrow.{key} changed from {before} to 8"


def test_a_run_that_stopped_before_its_family_had_a_record_goes_on(
    settings, tiny_model, monkeypatch
):
    edits = {"models": [str(tiny_model("electra"))], "pruning": {"methods": []}}
    study = prepare(plan(edited(settings, edits | {"training": {"epochs": 1}})))
    step = Stepper.step

    def stopping(stepper, *arguments):
        step(stepper, *arguments)
        os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.delitem(FAMILIES, "electra")
        patch.setattr(Stepper, "step", stopping)
        with pytest.raises(UserError, match=r"Stopped by SIGTERM at step 1"):
            make(study)
    assert make(study).summary(study.only_dataset.baselines[0].run)["steps"] == 14
