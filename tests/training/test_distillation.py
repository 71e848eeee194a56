"""The distillation loss against a plain reading of docs/method.md, one text at a time."""

import numpy as np
import pytest
import torch

from tests.support.samples import FAMILIES, OTHER_FAMILIES, invented_rows
from winning_tickets.devices.compute import Compute
from winning_tickets.models import families
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.loading import initial_model
from winning_tickets.tasks import SINGLE_LABEL
from winning_tickets.training.distillation import Lesson, distillation_loss

TEXTS = 11
BY_THE_LAST_TOKEN = {"xlnet", "gpt2", "llama", "bart", "t5"}


@pytest.fixture
def pair(tiny_model, encode):
    """A student that has strayed from its teacher, and texts of unequal length."""

    def pair(family):
        examples = encode(invented_rows(TEXTS), family)
        student, teacher = (
            initial_model(tiny_model(family), 2, 1, examples.vocabulary.pad_id).eval()
            for _ in range(2)
        )
        generator = torch.Generator().manual_seed(0)
        for name, weight in student.named_parameters():
            spread = 0.5 if weight.shape[0] == 2 else 0.005 if "embed" in name else 0.1
            weight.data += spread * torch.randn(weight.shape, generator=generator)
        return student, teacher, examples

    return pair


def plain_loss(student, teacher, examples, head_reads):
    def outputs(model):
        logits, layers = [], []
        for start, length in zip(examples.starts, examples.lengths, strict=True):
            ids = torch.tensor(examples.tokens[None, start : start + length]).long()
            output = model(ids, output_hidden_states=True)
            stacks = [value for key, value in output.items() if key.endswith("hidden_states")]
            if len(stacks) == 2:
                stacks = [output.encoder_hidden_states, output.decoder_hidden_states]
            *inner, last = (state[0] for stack in stacks for state in stack[1:])
            logits.append(output.logits[0])
            layers.append([*inner, last[[head_reads]]])
        return torch.stack(logits), [torch.cat(texts) for texts in zip(*layers, strict=True)]

    (logits, states), (teacher_logits, teacher_states) = outputs(student), outputs(teacher)
    p, q = (teacher_logits / 2).softmax(1), (logits / 2).softmax(1)
    divergence = (p * (p / q).log()).sum(1).mean()
    errors = [
        ((s - t) ** 2).sum() / (t**2).sum() for s, t in zip(states, teacher_states, strict=True)
    ]
    return 2**2 * divergence + 5 * sum(errors) / len(errors)


def assert_as_plain(student, teacher, examples, compute, head_reads=0):
    """The loss and its gradients. Returns the batch's inputs."""
    ours, theirs = Classifier(student, compute), Classifier(teacher, compute)
    inputs = ours.inputs(examples, np.arange(TEXTS))
    lesson = Lesson(*theirs.logits_and_hidden(inputs))
    losses = (
        distillation_loss(ours.logits_and_hidden(inputs), lesson, SINGLE_LABEL, 5) / TEXTS,
        plain_loss(student, teacher, examples, head_reads),
    )
    weights = list(student.parameters())
    found, expected = (
        (loss, torch.autograd.grad(loss, weights, materialize_grads=True)) for loss in losses
    )
    assert expected[0] > 0.01
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)
    return inputs


@pytest.mark.parametrize("family", [*FAMILIES, *OTHER_FAMILIES])
def test_every_family_has_the_one_loss(family, pair):
    head_reads = -1 if family in BY_THE_LAST_TOKEN else 0
    assert_as_plain(*pair(family), Compute(torch.device("cpu")), head_reads)


@pytest.mark.parametrize("family", list(families.FAMILIES))
def test_a_family_that_is_packed_has_the_same_loss_on_the_stock_path(family, pair, monkeypatch):
    monkeypatch.delitem(families.FAMILIES, family)
    assert "attention_mask" in assert_as_plain(*pair(family), Compute(torch.device("cpu")))


def test_the_filler_tokens_of_cuda_graphs_do_not_count(pair):
    student, teacher, examples = pair("roberta")
    inputs = assert_as_plain(student, teacher, examples, Compute(torch.device("cpu"), graphs=True))
    assert len(inputs["tokens"]) > examples.lengths.sum()
