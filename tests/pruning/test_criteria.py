"""The built-in criteria, each against a plain reading of its definition."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import invented_rows
from winning_tickets.errors import UserError
from winning_tickets.models.loading import initial_model
from winning_tickets.pruning.criteria import CRITERIA, Context, movement, taylor, wanda
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.scoring import checked_scores
from winning_tickets.pruning.selection import select
from winning_tickets.pruning.trained_on_rows import TrainedOnRows
from winning_tickets.tasks import SINGLE_LABEL

NAME = "bert.encoder.layer.0.intermediate.dense.weight"


@pytest.fixture
def context_of(tiny_model, encode):
    def context_of(family="bert", embeddings=False):
        examples = encode(invented_rows(40), family)
        initial = initial_model(tiny_model(family), 2, 1, examples.vocabulary.pad_id).eval()
        model, generator = deepcopy(initial), torch.Generator().manual_seed(0)
        weights = prunable_weights(model, embeddings)
        for weight in weights.values():
            weight.data += 0.05 * torch.randn(weight.shape, generator=generator)
        before = {name: initial.get_parameter(name).detach() for name in weights}
        return Context(weights, _trained=TrainedOnRows(model, before, examples, SINGLE_LABEL, 1))

    return context_of


def test_taylor_is_the_loss_s_change_by_finite_differences(context_of):
    context = context_of()
    context.model.double()
    scores, weight = taylor(context)[NAME], context.weights[NAME].data
    for place in [(0, 0), (3, 7), (31, 15)]:
        expected, value = 0, weight[place].item()
        for batch in context.batches():
            losses = []
            for factor in (1 + 1e-5, 1 - 1e-5):
                weight[place] = factor * value
                losses.append(context.model(**batch).loss.item())
            weight[place] = value
            expected += abs(losses[0] - losses[1]) / 2e-5
        assert scores[place].item() == pytest.approx(expected, rel=1e-3, abs=1e-10)


def test_movement_is_the_sum_of_sanh_et_al_under_gradient_descent(context_of):
    context, rate = context_of(), 1e-3
    context.model.double()
    weight = context.weights[NAME]
    start, summed = weight.detach().clone(), 0
    for batch in [*context.batches()] * 5:
        (gradient,) = torch.autograd.grad(context.loss(batch), weight)
        summed -= weight.detach() * gradient
        weight.data -= rate * gradient
    context.initial_weights[NAME] = start
    torch.testing.assert_close(movement(context)[NAME] / (2 * rate), summed, rtol=1e-2, atol=1e-7)


@pytest.mark.parametrize("ranking", ["global", "layer"])
def test_wanda_prunes_each_row_by_weight_times_the_norm_of_its_input(ranking, context_of):
    context, tokens = context_of(), []
    layer = context.model.get_submodule(NAME.removesuffix(".weight"))
    hook = layer.register_forward_pre_hook(lambda _, inputs: tokens.append(inputs[0][0].detach()))
    # One text at a time, so that there is no padding.
    for batch in context.batches():
        for ids, real in zip(batch["input_ids"], batch["attention_mask"], strict=True):
            context.model(ids[real.bool()][None])
    hook.remove()
    importance = layer.weight.abs() * torch.cat(tokens).norm(dim=0)
    expected = importance <= importance.median(dim=1, keepdim=True).values

    assert torch.equal(select(wanda(context), 0.5, ranking).pruned[NAME], expected)


def test_wanda_refuses_what_is_no_linear_layer(context_of):
    with pytest.raises(UserError, match=r"only linear layers, and bert\.embeddings"):
        wanda(context_of(embeddings=True))


@pytest.mark.parametrize("family", ["roberta", "distilbert", "albert", "deberta-v2", "llama", "t5"])
def test_every_criterion_scores_other_architectures_each_in_its_own_way(family, context_of):
    masks = [
        select(checked_scores(c, context_of(family)), 0.5, "global") for c in CRITERIA.values()
    ]
    flat = [torch.cat([m.flatten() for m in mask.pruned.values()]) for mask in masks]
    assert len(torch.stack(flat).unique(dim=0)) == len(CRITERIA)


def test_batches_repeat_and_take_as_many_rows_as_asked(context_of):
    context = context_of()
    first, again = ([batch["input_ids"].tolist() for batch in context.batches()] for _ in "12")
    assert (first == again, list(map(len, first))) == (True, [32, 8])
    assert [len(batch["labels"]) for batch in context.batches(5)] == [5]


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 2.0, np.inf]), min_size=12, max_size=12))
def test_what_was_pruned_stays_pruned_whatever_the_scores(values):
    scores = torch.tensor(values)
    previous = Mask({"w": torch.arange(12) >= 9})
    scores[10] = np.nan
    checked = checked_scores(lambda _: {"w": scores}, Context({"w": torch.ones(12)}), previous)
    pruned = select(checked, 0.5, "global", previous).pruned["w"]
    assert (pruned[9:].all(), pruned.sum()) == (True, 6)


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_large_whole_numbers_keep_their_order(kind):
    ranks = kind([2**40 + 1, 2**40, 2**40 + 3, 2**40 + 2])
    checked = checked_scores(lambda _: {"w": ranks}, Context({"w": torch.ones(4)}))
    assert select(checked, 0.25, "global").pruned["w"].tolist() == [False, True, False, False]
