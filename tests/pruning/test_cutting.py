"""Cut models against the stock model with gates, which is the plain reading of a cut."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from tests.support.exercise import TASK
from tests.support.graphs import in_int8, in_onnx
from tests.support.samples import CUT_FAMILIES
from winning_tickets.devices.compute import Compute
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.layers import sublayers_of
from winning_tickets.models.loading import initial_model
from winning_tickets.models.shapes import (
    Shape,
    fill_with_zeros,
    keep_units,
    save_shape,
    with_weights,
)
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.pruning import cutting
from winning_tickets.pruning.cutting import cut_units, drop_top_layers, unit_scores
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.refitting import refit

CPU = torch.device("cpu")
# The chance that a unit stays, for the first attention, the first feed-forward, and so on.
SHAPES = {
    "some of each": (0.6, 0.5, 0.6, 0.3),
    "no first layer": (0, 0, 1, 0.5),
    "no last heads": (1, 0.5, 0, 0.5),
    "no neurons": (1, 0, 0.6, 0),
    "nothing": (0, 0, 0, 0),
}


def padded(examples, rows=None):
    rows = np.arange(len(examples)) if rows is None else np.array(rows)
    return Compute(CPU).send(padded_inputs(examples, rows))


def packed_logits(model, examples):
    return Classifier(model, Compute(CPU)).predict(examples, 4, lambda: None)


def gate(model, gates):
    for part, own in zip(sublayers_of(model), gates, strict=True):
        part.output.register_forward_pre_hook(
            lambda _, x, own=own, size=part.unit_size: x[0] * own.repeat_interleave(size)
        )


def calibration(examples):
    return Calibration.drawn_from(examples, 0, TASK, Compute(CPU))


def size_of(model):
    return sum(weight.numel() for weight in prunable_weights(model).values())


@pytest.mark.parametrize("chances", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("family", CUT_FAMILIES)
@torch.no_grad()
def test_every_form_of_a_cut_model_equals_the_gated_one(family, chances, untrained, tmp_path):
    (model, examples), draw = untrained(family), np.random.RandomState(4)
    gated, reloaded = deepcopy(model), deepcopy(model)
    parts = zip(sublayers_of(model), chances, strict=True)
    kept = [torch.from_numpy(draw.rand(part.units) < chance) for part, chance in parts]
    gate(gated, kept)
    expected = gated(**padded(examples)).logits
    for part, own in zip(sublayers_of(model), kept, strict=True):
        keep_units(part, own)

    torch.testing.assert_close(packed_logits(model, examples), expected)
    inputs = padded_inputs(examples, np.arange(len(examples)))
    np.testing.assert_allclose(in_onnx(model, inputs), expected, atol=1e-5)
    np.testing.assert_allclose(in_int8(model, examples, inputs), expected, atol=0.05)
    save_tensors(tmp_path / "cut.safetensors", model.state_dict())
    # Earlier releases stored no shape.
    assert Shape.of(with_weights(deepcopy(reloaded), tmp_path / "cut.safetensors")) == Shape.of(
        model
    )
    save_shape(model, tmp_path)
    assert Shape.of(with_weights(reloaded, tmp_path / "cut.safetensors")) == Shape.of(model)
    fill_with_zeros(reloaded)
    reloaded.save_pretrained(tmp_path / "filled")
    stock = AutoModelForSequenceClassification.from_pretrained(tmp_path / "filled")
    torch.testing.assert_close(stock(**padded(examples)).logits, expected)


@pytest.mark.parametrize("family", CUT_FAMILIES)
@torch.no_grad()
def test_a_narrower_model_loads_by_its_stored_shape(family, untrained, tmp_path):
    model, examples = untrained(family)
    shape = Shape(12, 4, [{"heads": 5, "neurons": 7}, {"heads": 1, "neurons": 0}])
    narrow = shape.given_to(deepcopy(model))
    for weight in narrow.parameters():
        weight.normal_()
    save_shape(narrow, tmp_path)
    save_tensors(tmp_path / "model.safetensors", narrow.state_dict())
    loaded = with_weights(model, tmp_path / "model.safetensors")
    assert Shape.of(loaded) == shape
    torch.testing.assert_close(packed_logits(loaded, examples), packed_logits(narrow, examples))


def test_a_score_is_the_sum_over_texts_of_the_squared_gradient_by_a_gate(untrained):
    model, examples = untrained()
    scores = unit_scores(model, calibration(examples).batches, TASK)
    gates = [torch.ones(part.units, requires_grad=True) for part in sublayers_of(model)]
    gate(model, gates)
    expected = [0] * len(gates)
    for row in range(len(examples)):
        first, second = model(**padded(examples, [row])).logits[0]
        gradients = torch.autograd.grad(first - second, gates)
        expected = [sum_ + own**2 for sum_, own in zip(expected, gradients, strict=True)]
    torch.testing.assert_close(scores, expected, rtol=1e-3, atol=1e-9)


def test_refitting_lets_a_twin_stand_in_for_a_neuron_that_went(untrained):
    parent, examples = untrained(rows=200)
    for part in sublayers_of(parent)[1::2]:
        for parameter in part.inputs[0].parameters():
            parameter.data[16:] = parameter.data[:16]
    model, expected = deepcopy(parent), packed_logits(parent, examples)
    for part in sublayers_of(model)[1::2]:
        keep_units(part, torch.arange(32) < 16)
    before = (packed_logits(model, examples) - expected).abs().mean()
    refit(model, parent, calibration(examples).batches, Compute(CPU))
    assert (packed_logits(model, examples) - expected).abs().mean() < before / 20


@pytest.mark.parametrize("cut", [cut_units, drop_top_layers])
def test_each_ratio_is_reached_to_within_a_neuron(cut, untrained):
    parent, examples = untrained(rows=40)
    model = deepcopy(parent)
    for sparsity in (0.1, 0.5, 0.62, 0.9, 0.999):
        cut(model, parent, sparsity, calibration(examples))
        assert 0 <= (1 - sparsity) * size_of(parent) - size_of(model) < 2 * 16
        if cut is drop_top_layers and sparsity <= 0.5:
            assert Shape.of(model).layers[0] == Shape.of(parent).layers[0]
            assert len(Shape.of(model).layers) == (2 if sparsity < 0.5 else 1)


def test_units_that_do_nothing_go_first(untrained):
    parent, examples = untrained(rows=40)
    for part in sublayers_of(parent)[:2]:
        part.output.weight.data[:, :8] = 0
    model = deepcopy(parent)
    idle = 4 * 8 * 16 + 8 * 2 * 16
    cut_units(model, parent, idle / size_of(parent), calibration(examples))
    assert Shape.of(model).layers == [{"heads": 1, "neurons": 24}, {"heads": 2, "neurons": 32}]
    torch.testing.assert_close(packed_logits(model, examples), packed_logits(parent, examples))


def test_the_best_head_stays_where_neurons_alone_would_fill_the_budget(tiny_model):
    model = initial_model(tiny_model("bert"), classes=2, seed=1, pad_id=0)
    parts = sublayers_of(model)
    scores = [torch.full([part.units], float(n % 2)) for n, part in enumerate(parts)]
    scores[2][1] = 1e-6
    cutting.keep_best(parts, scores, 1.5 * parts[0].weights_per_unit, needs_a_head=True)
    assert [layer["heads"] for layer in Shape.of(model).layers] == [0, 1]
