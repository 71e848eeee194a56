import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils import prune

from tests.support.references import by_magnitude
from tests.support.samples import FAMILIES
from winning_tickets.models.loading import initial_model
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.selection import shuffled


def tied_weights(seed):
    generator = torch.Generator().manual_seed(seed)
    shapes = {"a": (7, 5), "b": (3, 3, 3)}
    return {k: torch.randint(-2, 3, s, generator=generator).float() for k, s in shapes.items()}


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors.values()])


@pytest.mark.parametrize("sparsity", [0.3, 0.9])
@pytest.mark.parametrize("rank", ["global", "layer"])
def test_masks_equal_those_of_torch(rank, sparsity, tiny_model):
    model = initial_model(tiny_model("bert"), classes=2, seed=0, pad_id=0)
    ours = by_magnitude(prunable_weights(model), sparsity, ranking=rank)

    layers = {name: model.get_submodule(name.removesuffix(".weight")) for name in ours.pruned}
    if rank == "global":
        parameters = [(layer, "weight") for layer in layers.values()]
        prune.global_unstructured(parameters, prune.L1Unstructured, amount=sparsity)
    else:
        for layer in layers.values():
            prune.l1_unstructured(layer, "weight", amount=sparsity)
    for name, layer in layers.items():
        assert torch.equal(ours.pruned[name], layer.weight_mask == 0)


@given(seed=st.integers(0, 1000), sparsity=st.floats(0, 1))
def test_exactly_the_asked_number_goes_despite_ties(seed, sparsity):
    weights = tied_weights(seed)
    pruned, sizes = flat(by_magnitude(weights, sparsity).pruned), flat(weights).abs()
    assert pruned.sum() == round(sparsity * len(pruned))
    assert max(sizes[pruned], default=0) <= min(sizes[~pruned], default=2)


@pytest.mark.parametrize("rank", ["global", "layer"])
@given(seed=st.integers(0, 1000), first=st.floats(0, 0.5), more=st.floats(0, 0.5))
def test_what_was_pruned_stays_pruned(rank, seed, first, more):
    before = by_magnitude(tied_weights(seed), first, ranking=rank)
    after = by_magnitude(tied_weights(seed + 1), first + more, before, ranking=rank)
    assert flat(after.pruned)[flat(before.pruned)].all()


@pytest.mark.gpu
def test_a_gpu_prunes_the_same_weights():
    weights = tied_weights(0)
    on_gpu = by_magnitude({name: weight.cuda() for name, weight in weights.items()}, 0.5)
    assert torch.equal(flat(on_gpu.pruned).cpu(), flat(by_magnitude(weights, 0.5).pruned))


def test_a_random_mask_keeps_the_sparsity_of_each_matrix():
    mask = by_magnitude(tied_weights(0), 0.5)
    random = shuffled(mask, seed=1)
    assert all(random.pruned[name].sum() == mask.pruned[name].sum() for name in mask.pruned)
    assert not torch.equal(flat(random.pruned), flat(mask.pruned))
    assert torch.equal(flat(random.pruned), flat(shuffled(mask, seed=1).pruned))


def test_a_mask_is_stored_at_one_bit_a_weight(tmp_path):
    mask = by_magnitude({"odd": torch.rand(301, 299), "small": torch.rand(3, 1, 3)}, 0.5)
    mask.save(tmp_path / "mask")
    torch.testing.assert_close(Mask.load(tmp_path / "mask").pruned, mask.pruned)
    assert (tmp_path / "mask").stat().st_size < 301 * 299 / 8 + 500


@pytest.mark.parametrize("family", FAMILIES)
def test_all_matrices_of_the_encoder_are_prunable_and_nothing_else(family, tiny_model):
    model = initial_model(tiny_model(family), classes=2, seed=0, pad_id=0)
    # Query, key, value and output; XLNet projects positions too. Then the feed-forward pair.
    attention = (5 if family == "xlnet" else 4) * 16 * 16
    assert len(flat(prunable_weights(model))) == 2 * (attention + 2 * 16 * 32)
