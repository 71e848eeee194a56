"""FLOPs, held to torch's own count, and steps."""

import shutil

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from tests.support.studies import copied, edited, make, plan, run_of, table_of
from winning_tickets.analysis.cost import flops
from winning_tickets.files import write_json
from winning_tickets.models.loading import initial_model
from winning_tickets.models.shapes import with_weights
from winning_tickets.report.exhibits import main

LENGTH = 10
DENSE = {"training": {"epochs": 1}, "pruning": {"methods": [], "controls": []}}


def flops_at_length(study, run):
    counts = study.summary(run.tokens)
    counts["tokens"]["test"] = LENGTH * counts["rows"]["test"]
    write_json(study.marker(run.tokens), counts)
    return flops(study, run)


@pytest.mark.parametrize("family", ["bert", "albert", "llama"])
def test_flops_are_those_that_torch_counts_in_the_layers(family, settings, tiny_model):
    study = make(plan(edited(settings, DENSE | {"models": [str(tiny_model(family))]})))
    model = initial_model(tiny_model(family), classes=2, seed=0, pad_id=0).base_model
    model.set_attn_implementation("eager")
    with FlopCounterMode(display=False) as counter:
        model(input_ids=torch.full((1, LENGTH), 7))
    # torch also counts the pooler, and ALBERT's projection of its embeddings.
    expected = pytest.approx(counter.get_total_flops(), rel=0.04)
    assert flops_at_length(study, run_of(study, "baseline")) == expected


@pytest.mark.parametrize("method", ["one_shot", "structured", "narrow"])
def test_flops_count_the_weights_and_heads_that_are_left(method, settings, tiny_model):
    pruning = {"methods": [method], "ratios": [0.6], "controls": [], "embeddings": True}
    pruning |= {"structured": {"epochs": 1}, "narrow": {"epochs": 1, "least_tokens": 0}}
    study = make(plan(edited(settings, DENSE | {"pruning": pruning})))
    run, model = run_of(study, method, 0.6), initial_model(tiny_model("bert"), 2, 0, 0)
    layers = with_weights(model, study.folder(run) / "model.safetensors").bert.encoder.layer
    matrices = [weight for weight in layers.parameters() if weight.ndim == 2]
    weights = sum(int(w.count_nonzero()) if run.mask else w.numel() for w in matrices)
    attended = sum(len(layer.attention.self.query.weight) for layer in layers)
    expected = 2 * LENGTH * weights + 4 * LENGTH**2 * attended
    assert flops_at_length(study, run) == pytest.approx(expected, abs=1)


@pytest.mark.xdist_group("full")
def test_steps_include_each_earlier_run_once(full):
    runs = table_of(full, "runs").query("seed == 1 and cleaning == 'light'")
    runs = runs.set_index(["method", "target_sparsity"])
    own, total = runs["steps"], runs["total_steps"]
    assert total["dense", 0] == own["dense", 0]
    assert total["pretrained_mask", 0.5] == own["pretrained_mask", 0.5]
    assert total["gradual", 0.8] == own["dense", 0] + own["gradual", 0.8]
    assert total["iterative", 0.8] == own["dense", 0] + own["iterative"].sum()
    tickets = table_of(full, "tickets")
    assert (tickets["total_steps"] >= tickets["steps"]).all()


@pytest.mark.xdist_group("full")
def test_the_main_table_has_costs_and_marks_teachers(full):
    printed = main.printed(table_of(full, "main"))
    assert printed.columns[-2:] == ["MFLOPs", "Steps"]
    assert {row[0] for row in printed.rows if "†" in row[0]} == {"Gradual†"}
    assert "† was distilled" in printed.caption


def test_without_the_tokens_only_the_flops_are_unknown(finished, settings):
    study = copied(finished)
    shutil.rmtree(study.folder(run_of(study, "dense").tokens))
    assert main.printed(table_of(study, "main")).columns[-2:] == ["Accuracy", "Steps"]
