"""The pattern 2:4, from scores to stored weights."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from torch.ao.pruning import WeightNormSparsifier
from transformers import BertConfig, BertModel

from tests.support.references import by_magnitude
from tests.support.studies import answer_of, edited, make, plan, prepare, publish_parts, run_of
from winning_tickets.errors import UserError
from winning_tickets.files import write_json
from winning_tickets.pruning.criteria import CRITERIA
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.two_of_four import obstacle, shuffled_in_fours

PATTERN = {"pruning": {"ranking": "2:4", "ratios": [0.5]}}


def by_four(pruned):
    return pruned.reshape(-1, 4).sum(dim=1)


def test_the_mask_equals_that_of_torch():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(32, 6))
    ours = by_magnitude({"w": model[0].weight}, 0.5, ranking="2:4")
    sparsifier = WeightNormSparsifier(1.0, sparse_block_shape=(1, 4), zeros_per_block=2)
    sparsifier.prepare(model, [{"tensor_fqn": "0.weight"}])
    sparsifier.step()
    assert torch.equal(ours.pruned["w"], model[0].weight == 0)


@given(seed=st.integers(0, 1000), first=st.floats(0, 0.5))
def test_a_mask_grows_into_the_pattern_despite_ties(seed, first):
    generator, values = torch.Generator().manual_seed(seed), torch.tensor([0, 1, 2, math.inf])
    early, late = ({"w": values[torch.randint(4, (5, 12), generator=generator)]} for _ in range(2))
    before = by_magnitude(early, first, ranking="2:4")
    after = by_magnitude(late, 0.5, before, ranking="2:4").pruned["w"]
    assert before.pruned["w"].sum() == round(first * 60)
    assert after[before.pruned["w"]].all()
    assert (by_four(after) == 2).all()


def test_the_random_mask_takes_all_six_ways_alike():
    mask = Mask({"w": torch.tensor([True, True, False, False]).repeat(100, 60)})
    ways, counts = (
        shuffled_in_fours(mask, 1).pruned["w"].view(-1, 4).unique(dim=0, return_counts=True)
    )
    assert by_four(ways).tolist() == [2] * 6
    assert counts.tolist() == pytest.approx([1000] * 6, abs=100)


def test_every_masked_run_has_the_pattern(settings):
    pruning = {"methods": ["one_shot", "iterative", "gradual"], "criteria": [*CRITERIA]}
    pruning |= {"controls": ["random_mask", "pretrained_mask"], "gradual": {"epochs": 1}}
    study = make(
        plan(settings | {"pruning": pruning | {"ranking": "2:4"}, "training": {"epochs": 1}})
    )
    masked = [run for run in study.runs.values() if run.mask]
    assert len(masked) == len(CRITERIA) + 3
    for run in masked:
        weights = load_file(study.folder(run) / "model.safetensors")
        for name in Mask.load(study.folder(run) / "mask.safetensors").pruned:
            assert (by_four(weights[name] == 0) == 2).all()
    masks = (run_of(study, method, 0.5) for method in ("one_shot", "random_mask"))
    assert len({(study.folder(run) / "mask.safetensors").read_bytes() for run in masks}) == 2


def test_the_results_name_the_pattern_and_claim_no_speed(settings):
    edits = {"seeds": [1, 2], "margin": 0.3, "pruning": {"controls": []}}
    study = make(plan(edited(edited(settings, PATTERN), edits)))
    publish_parts(study, "tickets")
    text, _ = answer_of(study, "tickets")
    assert "set to zero, two in every four" in text
    assert "Speed: No faster" in text
    assert "pruning.ratios" not in text
    for file in ("tables/main.md", "figures/accuracy_vs_sparsity.txt"):
        assert "(2:4)" in (study.results / file).read_text()


@pytest.mark.parametrize(
    "more",
    [{"ratios": [0.5, 0.8]}, {"iterative": {"rate": 0.2, "rounds": 2}}, {"embeddings": True}],
)
def test_another_sparsity_is_refused(more, settings):
    with pytest.raises(UserError, match=rf"pruning.{next(iter(more))}: .* only ratio is 0.5"):
        plan(edited(edited(settings, PATTERN), {"pruning": more}))


@pytest.mark.parametrize("family", ["gpt2", "xlnet"])
def test_a_model_whose_rows_are_not_inputs_is_refused_before_training(family, settings, tiny_model):
    study = plan(edited(settings, PATTERN | {"models": [str(tiny_model(family))]}))
    with pytest.raises(UserError, match=r"cannot have the pattern 2:4. .* in no linear layer"):
        make(study, *study.models.values())


def test_a_model_that_an_earlier_release_fetched_is_refused_by_its_job(settings, tiny_model):
    edits = {"models": [str(tiny_model("gpt2"))], "training": {"epochs": 1}}
    (model,) = prepare(study := plan(edited(settings, edits))).models.values()
    write_json(study.marker(model), study.summary(model) | {"obstacle_to_two_of_four": None})
    study = plan(edited(settings, edits | PATTERN))
    with pytest.raises(UserError, match="cannot have the pattern 2:4"):
        make(study, *study.runs.values())


def test_rows_must_divide_into_fours():
    config = BertConfig(hidden_size=6, num_attention_heads=1, num_hidden_layers=1, vocab_size=9)
    assert "has 6 weights" in obstacle(BertModel(config))
