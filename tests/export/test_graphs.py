"""The graphs that are written node by node, against the stock forward pass."""

import numpy as np
import pytest
import torch

from tests.support.graphs import in_int8, in_onnx
from tests.support.samples import CUT_FAMILIES
from winning_tickets.export.graphs import encoder, encoder_int8
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.layers import layers_of


@torch.no_grad()
def stock_logits(model, inputs):
    return model(**{name: torch.from_numpy(array) for name, array in inputs.items()}).logits.numpy()


def all_rows(examples):
    return padded_inputs(examples, np.arange(len(examples)))


@pytest.mark.parametrize("activation", encoder._ACTIVATIONS)
def test_each_activation_is_that_of_transformers(activation, untrained):
    model, examples = untrained()
    model.config.hidden_act = activation
    (other := type(model)(model.config).eval()).load_state_dict(model.state_dict())
    inputs = all_rows(examples)
    np.testing.assert_allclose(in_onnx(other, inputs), stock_logits(other, inputs), atol=2e-6)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_segments_and_a_pad_id_within_a_text(family, untrained):
    model, examples = untrained(family)
    inputs = all_rows(examples)
    inputs["input_ids"][:, 2] = examples.vocabulary.pad_id
    inputs["token_type_ids"] = inputs["attention_mask"] * (inputs["attention_mask"].cumsum(1) > 3)
    expected = stock_logits(model, inputs)
    np.testing.assert_allclose(in_onnx(model, inputs), expected, atol=1e-5)
    np.testing.assert_allclose(in_int8(model, examples, inputs), expected, atol=0.05)


@pytest.mark.parametrize("family", CUT_FAMILIES)
def test_in_int8_neither_batch_nor_padding_moves_a_logit(family, untrained):
    model, examples = untrained(family)
    alone = [in_int8(model, examples, padded_inputs(examples, np.array([n]))) for n in range(6)]
    batch = all_rows(examples)
    assert not batch["attention_mask"].all()
    for sides in [(0, 0), (0, 9), (5, 0)]:
        padded = {name: np.pad(array, [(0, 0), sides]) for name, array in batch.items()}
        np.testing.assert_array_equal(in_int8(model, examples, padded), np.concatenate(alone))


@torch.no_grad()
def test_a_neuron_that_fires_strongly_does_not_drown_the_others(untrained, monkeypatch):
    model, examples = untrained(rows=30)
    for layer in layers_of(model):
        layer.feed_forward_in.bias[0] = 300
        layer.feed_forward_out.weight[:, 0] /= 300
    inputs, peaks = all_rows(examples), encoder_int8._peaks_of_neurons

    def error():
        return np.abs(in_int8(model, examples, inputs) - stock_logits(model, inputs)).mean()

    smoothed = error()
    monkeypatch.setattr(
        encoder_int8,
        "_peaks_of_neurons",
        lambda *given: {matrix: 0 * own + 1 for matrix, own in peaks(*given).items()},
    )
    assert smoothed < error() / 3
