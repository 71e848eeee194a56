from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModelForSequenceClassification

from winning_tickets.devices.compute import Compute
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Vocabulary
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.inputs import packed_inputs, padded_inputs
from winning_tickets.models.layers import dropout
from winning_tickets.models.packed import with_fillers

FAMILIES = ["bert", "roberta", "distilbert"]
send = Compute(torch.device("cpu")).send


def packed_model(model, compiled=False):
    return ForwardPass(model, compiled)


@pytest.fixture(scope="module", params=FAMILIES)
def model(request, tiny_model):
    """With room for long texts, and with weights large enough for every part to matter."""
    config = AutoConfig.from_pretrained(tiny_model(request.param), max_position_embeddings=514)
    model = AutoModelForSequenceClassification.from_config(config).double().eval()
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.data.uniform_(-0.5, 0.5, generator=generator)
    return model


def texts_of(model, lengths):
    lengths, rows = np.array(lengths), np.arange(len(lengths))
    tokens = np.random.RandomState(0).randint(5, 20, lengths.sum()).astype(np.int32)
    vocabulary = Vocabulary("", model.config.pad_token_id, pad_left=False)
    return Examples(rows, rows % 2, lengths.cumsum() - lengths, lengths, tokens, vocabulary), rows


def with_gradients(model, logits):
    weights = torch.linspace(-1, 1, logits.numel(), dtype=logits.dtype).view_as(logits)
    return logits, torch.autograd.grad((logits * weights).sum(), list(model.parameters()))


def assert_as_stock(packed, model, lengths, few_shapes):
    batch = texts_of(model, lengths)
    torch.testing.assert_close(
        with_gradients(model, packed(send(packed_inputs(*batch, few_shapes)))),
        with_gradients(model, model(**send(padded_inputs(*batch))).logits),
    )


@pytest.mark.parametrize("few_shapes", [False, True])
@pytest.mark.parametrize("lengths", [[7], [5, 5, 5], [9, 2, 30, 1, 17], [512, 3, 400]], ids=str)
def test_logits_and_gradients_are_the_stock_padded_model_s(lengths, few_shapes, model):
    assert_as_stock(packed_model(model), model, lengths, few_shapes)


@pytest.mark.parametrize("lengths", [[7], [32, 32], [9, 2, 30, 1, 17], [300, 3, 4]], ids=str)
def test_fillers_change_no_state_or_gradient_of_a_student(lengths, model):
    def outputs(keeps_kernels):
        compute = Compute(torch.device("cpu"), keeps_kernels=keeps_kernels)
        classifier = Classifier(model, compute, mixes_lengths=True)
        logits, hidden = classifier.logits_and_hidden(classifier.inputs(*texts_of(model, lengths)))
        return with_gradients(model, torch.cat([part.flatten() for part in (logits, *hidden)]))

    torch.testing.assert_close(outputs(True), outputs(False))


def test_fillers_leave_few_sizes_and_add_little():
    counts = np.arange(1, 2049)
    sizes = np.array([len(with_fillers({"tokens": torch.zeros(n)})["tokens"]) for n in counts])
    assert len(set(sizes)) == 16
    assert (counts <= sizes).all()
    assert (sizes < np.maximum(counts + 64, 1.25 * counts)).all()


@given(lengths=st.lists(st.integers(1, 40), min_size=2, max_size=8), few_shapes=st.booleans())
def test_a_text_s_logits_do_not_depend_on_its_neighbours(lengths, few_shapes, model):
    examples, rows = texts_of(model, lengths)
    packed = packed_model(model)
    together = packed(send(packed_inputs(examples, rows[::-1], few_shapes))).flip(0)
    alone = [packed(send(packed_inputs(examples, rows[[row]]))) for row in rows]
    torch.testing.assert_close(together, torch.cat(alone))


def test_every_dropout_of_the_stock_model_is_used(model):
    inputs = send(packed_inputs(*texts_of(model, [9, 4, 6])))
    without = packed_model(model)(inputs)
    torch.manual_seed(0)
    for module in (m for m in model.modules() if isinstance(m, torch.nn.Dropout)):
        usual, module.p = module.p, 0.5
        module.train()
        assert not torch.equal(packed_model(model)(inputs), without)
        module.eval().p = usual


def test_dropout_on_a_cpu_drops_its_share_everywhere_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(100_001, 4), torch.nn.Dropout(0.1))
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert dropped.mean(dim=0).tolist() == pytest.approx([1] * 4, abs=0.005)


def test_a_layer_compiles_in_one_piece_for_any_shape(model, monkeypatch):
    # Traced as for a GPU, but run without the minutes that generating code takes.
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager", fullgraph=True))
    packed = packed_model(model, compiled=True)
    assert_as_stock(packed, model, [9, 2, 30], few_shapes=True)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_as_stock(packed, model, [40, 11, 3, 50, 7], few_shapes=True)


@given(lengths=st.lists(st.integers(1, 128), min_size=1, max_size=320))
def test_no_token_is_padding_and_few_shapes_add_a_sixteenth_at_most(lengths, model):
    batch = texts_of(model, lengths)
    assert len(packed_inputs(*batch)["tokens"]) == sum(lengths)
    assert 1 <= len(packed_inputs(*batch, few_shapes=True)["tokens"]) / sum(lengths) <= 17 / 16


def test_a_whole_run_compiles_once(tiny_model, monkeypatch):
    def backend(graph, _inputs):
        graphs.append(graph)
        return graph.forward

    graphs = []
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    torch.compiler.reset()
    config = AutoConfig.from_pretrained(tiny_model("bert"), num_hidden_layers=4)
    model = AutoModelForSequenceClassification.from_config(config)
    packed = packed_model(model, compiled=True)
    # The first has as many texts as tokens in each, and the last is the rest of an epoch.
    batches = [[8] * 8, [9, 2, 30], [40, 11, 3, 50, 7], [5]]
    for is_training, lengths in product([True, False, True], batches):
        model.train(is_training)
        with torch.set_grad_enabled(is_training):
            packed(send(packed_inputs(*texts_of(model, lengths), few_shapes=True)))
    assert len(graphs) == 1
