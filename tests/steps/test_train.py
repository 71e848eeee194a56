"""What a study leaves on disk, and the faults of the paper's notebooks that it must not have."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import recall_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.support.references import by_magnitude
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import edited, make, outputs, parent_of, plan, prepare, run_of
from winning_tickets.data.split_files import read_splits
from winning_tickets.errors import UserError
from winning_tickets.pruning.mask import Mask
from winning_tickets.training import run as training_run
from winning_tickets.training.step import Stepper


def encoder_matrices(study, run):
    weights = load_file(study.folder(run) / "model.safetensors")
    return {name: w for name, w in weights.items() if ".layer." in name and w.ndim == 2}


def mask_of(study, run):
    return Mask.load(study.folder(run) / "mask.safetensors")


def same(one, other):
    return all(torch.equal(one.pruned[name], other.pruned[name]) for name in one.pruned)


def test_sparsity_is_that_of_the_trained_encoder(finished):
    for run in finished.runs.values():
        weights = torch.cat([w.flatten() for w in encoder_matrices(finished, run).values()])
        zeros, metrics = int((weights == 0).sum()), finished.summary(run)
        assert metrics["sparsity"] == zeros / len(weights) == pytest.approx(run.sparsity, abs=1e-3)
        assert metrics["parameters"] - metrics["parameters_left"] == zeros


def test_weights_that_grew_back_would_show_in_the_reported_sparsity(settings, monkeypatch):
    monkeypatch.setattr(Stepper, "_mask_gradients", lambda *_: None)
    study = make(plan(edited(settings, {"pruning": {"ratios": [0.5], "controls": []}})))
    assert study.summary(run_of(study, "one_shot", 0.5))["sparsity"] < 0.01


def test_a_round_ranks_the_weights_that_the_round_before_it_trained(finished):
    first, second = (run_of(finished, "iterative", sparsity) for sparsity in (0.5, 0.8))
    one_shot = mask_of(finished, run_of(finished, "one_shot", 0.8))
    assert same(one_shot, by_magnitude(encoder_matrices(finished, parent_of(finished, first)), 0.8))
    assert same(mask_of(finished, second), by_magnitude(encoder_matrices(finished, first), 0.8))
    assert not same(mask_of(finished, second), one_shot)


def test_the_random_control_has_the_ticket_s_sparsity_in_each_matrix(finished):
    ticket, control = (
        mask_of(finished, run_of(finished, m, 0.8)) for m in ("one_shot", "random_mask")
    )
    assert all(ticket.pruned[name].sum() == control.pruned[name].sum() for name in ticket.pruned)
    assert not same(ticket, control)


def test_a_ticket_that_prunes_nothing_repeats_its_parent_bit_for_bit(settings):
    """So rewinding restores the weights, the optimizer, the dropout and the order of batches."""
    study = make(plan(edited(settings, {"pruning": {"ratios": [1e-6], "controls": []}})))
    parent, ticket = (outputs(study.folder(run)) for run in study.runs.values())
    assert parent["model.safetensors"] == ticket["model.safetensors"]
    assert parent["history.csv"] == ticket["history.csv"]


def test_ranking_by_layer_and_a_fraction_of_the_rows(settings):
    pruning = {"ratios": [0.75], "ranking": "layer", "train_fraction": 0.5}
    study = make(plan(edited(settings, {"pruning": pruning})))
    ticket = run_of(study, "one_shot", 0.75)
    assert {float((w == 0).float().mean()) for w in encoder_matrices(study, ticket).values()} == {
        0.75
    }
    rows = [
        study.summary(run)["train_rows"]
        for run in (run_of(study, "baseline"), parent_of(study, ticket), ticket)
    ]
    assert rows == [212, 106, 106]


def test_metrics_follow_from_predictions_that_join_the_splits_by_id(finished):
    splits = read_splits(finished.folder(finished.only_dataset.splits))
    for run in finished.runs.values():
        metrics = finished.summary(run)
        predictions = pd.read_parquet(finished.folder(run) / "predictions.parquet")
        for split, scores in (("test", metrics), ("validation", metrics["validation"])):
            rows = predictions[predictions["split"] == split].merge(
                splits[split], on=["id", "label"]
            )
            assert len(rows) == len(splits[split])
            assert scores["accuracy"] == (rows["label"] == rows["prediction"]).mean()
            recalls = recall_score(rows["label"], rows["prediction"], average=None)
            assert [scores["tnr"], scores["tpr"], scores["positive_class"]] == [
                *recalls,
                "positive",
            ]
            strongest = np.array(metrics["classes"])[np.stack(rows["logits"]).argmax(axis=1)]
            assert (strongest == rows["prediction"]).all()


def test_the_stored_weights_give_the_stored_logits_in_plain_transformers(settings):
    study = make(plan(edited(settings, {"precision": "fp32", "pruning": {"methods": []}})))
    folder, (source,) = study.folder(run_of(study, "baseline")), settings["models"]
    model = AutoModelForSequenceClassification.from_pretrained(source)
    model.load_state_dict(load_file(folder / "model.safetensors"))
    texts = pd.concat(read_splits(study.folder(study.only_dataset.splits)).values())
    rows = pd.read_parquet(folder / "predictions.parquet").merge(texts, on="id")
    tokenizer = AutoTokenizer.from_pretrained(source)
    logits = model(**tokenizer(rows["text"].tolist(), padding=True, return_tensors="pt")).logits
    torch.testing.assert_close(logits, torch.tensor(np.stack(rows["logits"])), atol=1e-5, rtol=0)
    assert study.summary(run_of(study, "baseline"))["parameters"] == model.num_parameters()


def test_settings_json_spells_out_the_fingerprint(finished):
    run = run_of(finished, "iterative", 0.8)
    settings = json.loads((finished.folder(run) / "settings.json").read_text())
    assert run.folder.endswith(f"/seed1/iterative-0.8-{settings['fingerprint']}")
    assert settings["mask"]["source"]["mask"]["sparsity"] == 0.5
    assert (
        settings["tokens"]["cleaned"]["splits"]["data"]["sha256"]
        == finished.only_dataset.splits.data.sha256
    )


@pytest.mark.parametrize("family", ["roberta", "distilbert", "xlnet", "gpt2"])
def test_other_architectures_reach_a_ticket_on_three_classes(
    family, settings, tiny_model, tmp_path
):
    data = write_csv(
        tmp_path / "three.csv", invented_rows(150, ("negative", "neutral", "positive"))
    )
    edits = {
        "data": {"path": str(data)},
        "models": [str(tiny_model(family))],
        "pruning": {"ratios": [0.5], "controls": []},
    }
    study = make(plan(edited(settings, edits)))
    ticket = run_of(study, "one_shot", 0.5)
    metrics, history = study.summary(ticket), pd.read_csv(study.folder(ticket) / "history.csv")
    assert (metrics["sparsity"], np.shape(metrics["confusion"])) == (0.5, (3, 3))
    assert "tpr" not in metrics
    assert history["train_loss"].iloc[-1] < history["train_loss"].iloc[0]


def test_texts_that_cleaning_makes_equal_leave_the_training_rows_only(settings, tmp_path):
    rows = [(f"@{user} {text}", label) for text, label in invented_rows(100) for user in "ab"]
    study = plan(edited(settings, {"data": {"path": str(write_csv(tmp_path / "twins.csv", rows))}}))
    make(study, study.only_dataset.splits, study.only_dataset.cleanings["light"])
    raw, cleaned = (
        read_splits(study.folder(s))
        for s in (study.only_dataset.splits, study.only_dataset.cleanings["light"])
    )
    assert cleaned["train"]["text"].is_unique
    for split in ("validation", "test"):
        assert cleaned[split]["id"].equals(raw[split]["id"])
        assert not cleaned["train"]["text"].isin(cleaned[split]["text"]).any()


def test_a_raw_file_that_changes_after_the_start_is_refused(settings, tmp_path):
    data = write_csv(tmp_path / "texts.csv", invented_rows())
    study = plan(edited(settings, {"data": {"path": str(data)}}))
    write_csv(data, invented_rows(seed=1))
    with pytest.raises(UserError, match="has changed since"):
        make(study, study.only_dataset.splits)


def test_a_result_that_snakemake_deleted_comes_back_without_training(
    finished_settings, monkeypatch
):
    study = plan(finished_settings)
    run = run_of(study, "dense")
    before = outputs(study.folder(run))
    study.marker(run).unlink()
    monkeypatch.delattr(training_run, "fit")
    assert outputs(make(study, run).folder(run)) == before


def test_deleted_weights_get_a_message_and_come_back_the_same(finished_settings):
    study = plan(edited(finished_settings, {"pruning": {"ratios": [0.6]}}))
    ticket = run_of(study, "one_shot", 0.6)
    parent = study.folder(parent_of(study, ticket))
    before = outputs(parent)
    (parent / "model.safetensors").unlink()
    with pytest.raises(UserError, match=f"was deleted. .* delete all of {parent}"):
        make(study, ticket)
    shutil.rmtree(parent)
    assert (
        outputs(make(study, parent_of(study, ticket), ticket).folder(parent_of(study, ticket)))
        == before
    )


def test_a_run_that_diverged_is_not_trained_again(settings, monkeypatch):
    study = prepare(plan(edited(settings, {"training": {"learning_rate": 1e30}})))
    run = run_of(study, "dense")
    with pytest.raises(UserError, match=r"no longer finite.* Lower training\.learning_rate"):
        make(study, run)
    monkeypatch.delattr(training_run, "fit")
    with pytest.raises(UserError, match=r"no longer finite.* delete results/runs"):
        make(study, run)
