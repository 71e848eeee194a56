"""Making the mask that a run trains under, from what an earlier run has stored."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import safe_open
from torch import Tensor

from winning_tickets.files import require
from winning_tickets.pruning.criteria import Context, checked_scores
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.selection import select, shuffled
from winning_tickets.stages.file_names import MASK, WEIGHTS
from winning_tickets.stages.run import MaskRecipe


def make_mask(recipe: MaskRecipe, results: Path, pretrained: Mapping[str, Tensor]) -> Mask:
    """`pretrained` has the pretrained model's prunable weights."""
    weights, previous = {name: weight.detach() for name, weight in pretrained.items()}, None
    if source := recipe.source:
        folder = results / source.folder
        previous = Mask.load(require(folder, MASK)) if source.mask else None
        if recipe.is_shuffled:
            assert previous
            # The ticket gives the seed, so that the controls of two tickets are independent.
            return shuffled(previous, seed=int(source.fingerprint, 16))
        with safe_open(require(folder, WEIGHTS), "pt") as file:
            weights = {name: file.get_tensor(name) for name in pretrained}
    assert recipe.criterion
    scores = checked_scores(recipe.criterion, Context(weights))
    return select(scores, recipe.sparsity, recipe.ranking, previous)
