"""A new method, criterion, family, format or table takes one definition and one line in a list."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file

from tests.support.command import command
from tests.support.samples import invented_rows
from tests.support.studies import copied, edited, make, plan, publish_parts, run_of
from winning_tickets.artifacts.run import Teacher
from winning_tickets.artifacts.starts import Reshaped, Smaller
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError
from winning_tickets.export.formats import onnx_int8
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.families import BERT, FAMILIES, matrix_kind
from winning_tickets.models.loading import initial_model
from winning_tickets.models.shapes import Shape
from winning_tickets.plan import exhibits
from winning_tickets.plan.exhibits import Exhibit
from winning_tickets.plan.formats import EXPORT_FORMATS, ONNX, Format
from winning_tickets.pruning.criteria import weight_times_gradient
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.methods import METHODS, iterative, one_shot
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.search import Method
from winning_tickets.report.printed import PrintedTable


def taught_tickets(search):
    """A toy method: one-shot tickets that learn from their parent by distillation."""
    for ticket in one_shot(search):
        yield replace(
            ticket, name=search.name("taught", ticket.sparsity), learns_from=Teacher(search.parent)
        )


def linear(progress):
    return progress


def pruned_on_the_way(search):
    """Another: prune while fine-tuning on the labels, along a schedule of its own."""
    for sparsity in search.sparsities:
        mask = search.mask(None, sparsity)
        yield replace(search.parent, name=f"way-{sparsity}", mask=mask, ramp=0.5, schedule=linear)


def keep_positive(context):
    """A toy criterion, whose scores have a sign."""
    return context.weights


# A family as a contributor would write it. ELECTRA's layers are BERT's, but it projects its
# embeddings and has no pooler.
ELECTRA = replace(
    BERT,
    embed=lambda base, *tokens: base.embeddings_project(BERT.embed(base, *tokens)),
    head=lambda model, first: model.classifier(first[:, None]),
)


@pytest.fixture
def add_method():
    """Stands for a line in `METHODS`."""
    before = list(METHODS)
    yield METHODS.append
    METHODS[:] = before


def studied(settings, **pruning):
    """The trained study, with its tables and figures."""
    study = make(plan(edited(settings, {"pruning": {"controls": []} | pruning})))
    publish_parts(study, "tickets", "masks", "training")
    return study


def test_a_method_that_distils_tickets(add_method, finished_settings):
    with pytest.raises(UserError, match="taught is not a method"):
        studied(finished_settings, methods=["taught"])
    add_method(Method("taught", "Taught ticket", taught_tickets, rewinds=True))
    study = studied(finished_settings, methods=["taught", "one_shot"], controls=["random_mask"])

    taught, plain = (run_of(study, method, 0.5) for method in ("taught", "one_shot"))
    assert taught.folder.startswith(f"runs/{taught.tokens.model.name}/seed1/taught-0.5-")
    assert taught.fingerprint != plain.fingerprint
    assert run_of(study, "random_mask", 0.5).teacher == run_of(study, "dense")
    tickets = pd.read_csv("results/tables/tickets.csv").set_index(["method", "target_sparsity"])
    assert tickets.at[("taught", 0.5), "accuracy"] > 0.9
    assert tickets.at[("taught", 0.8), "sparsity"] == pytest.approx(0.8, abs=1e-3)
    for file in ("tables/tickets.tex", "tables/layers.md", "figures/accuracy_vs_sparsity.svg"):
        assert "Taught ticket" in (study.results / file).read_text()
    curves = pd.read_csv("results/figures/training_curves.csv").groupby("method")["train_loss"]
    assert (curves.count()["taught"], curves.count()["one_shot"] > 0) == (0, True)


def test_a_method_that_prunes_while_it_trains(add_method, finished_settings):
    add_method(Method("way", "On the way", pruned_on_the_way))
    study = studied(finished_settings, methods=["way"], ratios=[0.5])
    run = run_of(study, "way", 0.5)
    assert (study.summary(run)["sparsity"], study.summary(run)["accuracy"] > 0.9) == (0.5, True)
    assert "On the way (" in (study.results / "figures/accuracy_vs_sparsity.svg").read_text()
    # What differs from `gradual` is spelt out in the settings, and so is hashed.
    assert (run.settings["schedule"], run.settings["teacher"]) == ("linear", None)
    assert run.settings["mask"]["criterion"] == "magnitude"


def test_a_criterion(add_method, finished_settings):
    add_method(Method("signed", "Signed", iterative, criterion=keep_positive, rewinds=True))
    study = studied(finished_settings, methods=["iterative", "signed"])
    assert run_of(study, "signed", 0.5).folder != run_of(study, "iterative", 0.5).folder

    first, second = (
        Mask.load(study.folder(run_of(study, "signed", sparsity)) / "mask.safetensors").pruned
        for sparsity in (0.5, 0.8)
    )
    parent = load_file(study.folder(run_of(study, "dense")) / "model.safetensors")
    pruned = torch.cat([parent[name][mask] for name, mask in first.items()])
    kept = torch.cat([parent[name][~mask] for name, mask in first.items()])
    assert pruned.max() <= kept.min()
    # A pruned weight's score of 0 is above a negative weight's, and yet it stays pruned.
    assert all(second[name][first[name]].all() for name in first)


def only_queries(context):
    return {name: weight for name, weight in context.weights.items() if "query" in name}


def roots(context):
    return {name: weight.sqrt() for name, weight in context.weights.items()}


def twice(search):
    yield from [*one_shot(search), *taught_tickets(search)]


MISTAKES = {
    "must give a score for each weight": Method("new", "", one_shot, criterion=only_queries),
    "roots gives NaN": Method("new", "", one_shot, criterion=roots),
    "needs a run with a ramp": Method("new", "", one_shot, criterion=weight_times_gradient),
    "with `def`, at the top": Method("new", "", one_shot, criterion=lambda c: c.weights),
    "only one run for each sparsity": Method("new", "", twice),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_that_would_give_a_wrong_verdict_is_refused(
    message, add_method, finished_settings
):
    add_method(MISTAKES[message])
    with pytest.raises(UserError, match=message):
        studied(finished_settings, methods=["new"])


def test_a_ramp_under_weight_averaging_is_refused(add_method, settings):
    add_method(Method("way", "On the way", pruned_on_the_way))
    with pytest.raises(UserError, match="would grow back"):
        studied(edited(settings, {"training": {"averaging": "aswa"}}), methods=["way"])


def test_a_wrong_family_record_is_refused(monkeypatch, tiny_model, settings):
    monkeypatch.setitem(FAMILIES, "roberta", replace(FAMILIES["roberta"], embed=BERT.embed))
    with pytest.raises(UserError, match="packed logits differ"):
        studied(settings | {"models": [str(tiny_model("roberta"))]})


def test_a_family(monkeypatch, tiny_model, encode, settings):
    model = initial_model(tiny_model("electra"), classes=2, seed=1, pad_id=0).eval()
    examples = encode(invented_rows(9), "electra")

    def as_it_runs():
        classifier = Classifier(model, Compute(torch.device("cpu")))
        logits = classifier.logits(classifier.inputs(examples, np.arange(9)))
        return classifier.is_packed, logits, list(prunable_weights(model))

    monkeypatch.delitem(FAMILIES, "electra")
    was_packed, stock_logits, found_by_shape = as_it_runs()
    monkeypatch.setitem(FAMILIES, "electra", ELECTRA)
    is_packed, logits, prunable = as_it_runs()
    assert (was_packed, is_packed, prunable) == (False, True, found_by_shape)
    torch.testing.assert_close(logits, stock_logits)

    electra = {"models": [str(tiny_model("electra"))], "training": {"epochs": 1}}
    studied(edited(settings, electra), methods=["gradual"], ratios=[0.5])
    layers = pd.read_csv("results/tables/layers.csv")
    assert set(layers["matrix"]) == set(ELECTRA.matrices)


def test_prunable_weights_and_the_figure_of_layers_follow_a_family_s_paths(monkeypatch, tiny_model):
    model = initial_model(tiny_model("bert"), classes=2, seed=1, pad_id=0)
    for layer in model.base_model.encoder.layer:
        layer.asks = torch.nn.Linear(16, 16)
    assert matrix_kind("asks") == "asks"
    monkeypatch.setitem(FAMILIES, "bert", replace(BERT, paths=BERT.paths._replace(query="asks")))
    names = " ".join(prunable_weights(model))
    assert ("asks" in names, "query" in names, matrix_kind("asks")) == (True, False, "query")


@dataclass(frozen=True)
class HalfAsWide(Reshaped):
    """A toy start, which is only resized."""

    @property
    def hashed(self):
        return super().hashed | {"neurons": self.sparsity}

    def reshape(self, model, teacher, calibration):
        shape = Shape.of(teacher)
        layers = [layer | {"neurons": layer["neurons"] // 2} for layer in shape.layers]
        return Smaller(replace(shape, layers=layers).given_to(model))


def test_a_method_that_reshapes(add_method, finished_settings):
    def halved(search):
        return search.reshaped_in_turn("halved", HalfAsWide)

    add_method(Method("halved", "Halved", halved, reshapes=True))
    study = studied(finished_settings, methods=["halved"], ratios=[0.25])
    run = run_of(study, "halved", 0.25)
    assert study.summary(run)["sparsity"] == 0.25
    assert set(pd.read_csv("results/tables/shapes.csv")["neurons"]) == {16}
    command("export", study.folder(run), "out")
    assert "25% of its encoder cut out" in Path("out/README.md").read_text()


def test_an_export_format(monkeypatch, finished, settings):
    def to_uint8(_model, _run, weights):
        quantize_dynamic(weights, weights, weight_type=QuantType.QUInt8)

    module = SimpleNamespace(**vars(onnx_int8) | {"write": to_uint8})
    monkeypatch.setitem(sys.modules, "winning_tickets.export.formats.uint8", module)
    record = Format("uint8", "ONNX uint8", "model.onnx", "v", ONNX)
    monkeypatch.setitem(EXPORT_FORMATS, "uint8", record)
    monkeypatch.delitem(EXPORT_FORMATS, "onnx_int8")
    study = copied(finished, pruning={"methods": [], "controls": []})
    latency = study.only_dataset.analyses.latency
    publish_parts(make(study, *latency.shipped, latency), "deployment")
    row = pd.read_csv("results/tables/deployment.csv").query("format == 'uint8'").iloc[0]
    assert row["score"] > 0.9
    assert "ONNX uint8" in Path("results/figures/accuracy_vs_latency.svg").read_text()
    assert "positive" in command("predict", study.results / row["export"], "-", input="so good")


def test_a_table(monkeypatch, finished, settings):
    def tabulate(dataset):
        return pd.DataFrame({"run": [run.name for run in dataset.runs.values()]})

    def printed(table):
        return PrintedTable.of({"Run": table["run"]}, "The runs' names.")

    module = SimpleNamespace(tabulate=tabulate, printed=printed)
    monkeypatch.setitem(sys.modules, "winning_tickets.report.exhibits.mine", module)
    mine = Exhibit("mine", "Mine", "baselines", lambda d: [*d.runs.values()], figure=False)
    monkeypatch.setattr(exhibits, "EXHIBITS", [*exhibits.EXHIBITS, mine])
    publish_parts(copied(finished), "baselines")
    assert "| one\\_shot-0.8 |" in Path("results/tables/mine.md").read_text()
