"""Narrow models against their parents, and against plain transformers."""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from tests.support.exercise import TASK
from tests.support.samples import CUT_FAMILIES
from winning_tickets.devices.compute import Compute
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.layers import layers_of, sublayers_of
from winning_tickets.models.shapes import Shape, fill_with_zeros
from winning_tickets.pruning.cutting import weights_in
from winning_tickets.pruning.least_squares import balanced_truncation
from winning_tickets.pruning.narrowing import default_width, narrow_shape, narrowed
from winning_tickets.pruning.narrowing.rewriting import _with_narrow_heads

CPU = Compute(torch.device("cpu"))
BERT_BASE = Shape(768, 64, [])


def logits_of(model, examples):
    return Classifier(model, CPU).predict(examples, 16, lambda: None)


def narrow(wide, parent, examples, sparsity, width):
    return narrowed(wide, parent, sparsity, width, Calibration.drawn_from(examples, 0, TASK, CPU))[
        0
    ]


def test_directions_that_are_large_but_unread_go_first():
    varies, matters = torch.tensor([100.0, 1, 1, 0]).diag(), torch.tensor([0.0, 1, 4, 9]).diag()
    encode, decode = balanced_truncation(varies, matters, 2)
    torch.testing.assert_close(decode.T @ encode, torch.tensor([0.0, 1, 1, 0]).diag())


@torch.no_grad()
def test_heads_that_use_half_their_size_attend_as_before(untrained):
    layer = layers_of(untrained()[0])[0]
    for matrix in (layer.key, layer.value):
        matrix.weight.view(2, 8, 16)[:, 4:] = matrix.weight.view(2, 8, 16)[:, :4] / 2
    states = 1 + torch.randn(40, 16, generator=torch.Generator().manual_seed(0))

    def attention(queries, keys, size):
        queries, keys = (own.view(40, 2, size).transpose(0, 1) for own in (queries, keys))
        return (queries @ keys.mT / size**0.5).softmax(-1)

    queries, keys, _ = (states @ w.T + b for w, b in _with_narrow_heads(layer, 4, states))
    expected = attention(layer.query(states), layer.key(states), 8)
    torch.testing.assert_close(attention(queries, keys, 4), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("family", CUT_FAMILIES)
def test_before_any_training_it_follows_a_parent_that_uses_half_its_width(family, untrained):
    parent, examples = untrained(family, rows=300)
    for name, parameter in parent.base_model.named_parameters():
        if re.search(r"norm\.(weight|bias)|embeddings_project", name, re.IGNORECASE):
            parameter.data[8:] = 0
    known, new = examples.take(np.arange(250)), examples.take(np.arange(250, 300))
    before = deepcopy(parent.state_dict())
    model = narrow(parent, parent, known, 0, 16)
    margins = (logits_of(one, new).diff()[:, 0] for one in (model, parent))
    assert np.corrcoef(*margins)[0, 1] > 0.85
    torch.testing.assert_close(parent.state_dict(), before, atol=0, rtol=0)


@pytest.mark.parametrize("family", CUT_FAMILIES)
def test_each_model_of_a_chain_is_small_enough_and_runs_in_transformers(
    family, untrained, tmp_path
):
    parent, examples = untrained(family, rows=40)
    model, whole = parent, weights_in(sublayers_of(parent))
    for sparsity, width in [(0.1, 16), (0.5, 12), (0.8, 8), (0.9, 8), (0.999, 8)]:
        model = narrow(model, parent, examples, sparsity, width)
        assert weights_in(sublayers_of(model)) <= round((1 - sparsity) * whole)
        assert model.get_input_embeddings().embedding_dim == (8 if family == "electra" else width)
        fill_with_zeros(filled := deepcopy(model))
        filled.save_pretrained(tmp_path / str(sparsity))
        stock = AutoModelForSequenceClassification.from_pretrained(tmp_path / str(sparsity))
        found = stock(**CPU.send(padded_inputs(examples, np.arange(40)))).logits
        torch.testing.assert_close(found, logits_of(model, examples), atol=1e-4, rtol=0)


def test_the_width_and_the_heads_follow_from_the_ratio():
    widths = [default_width(BERT_BASE, ratio) for ratio in (0.01, 0.75, 0.94, 0.97, 0.9999)]
    assert widths == [768, 384, 192, 128, 32]
    assert narrow_shape(BERT_BASE, 104) == replace(BERT_BASE, width=104, head_size=26)
