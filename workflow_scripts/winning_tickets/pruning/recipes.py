"""From a run's recipe to its mask, by way of what its source run stored."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import safe_open
from torch import Tensor

from winning_tickets.files import require
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.ranking import BY_MAGNITUDE, shuffled
from winning_tickets.study.stages import MASK, WEIGHTS, MaskRecipe


def make_mask(recipe: MaskRecipe, results: Path, pretrained: Mapping[str, Tensor]) -> Mask:
    """`pretrained` has the prunable weights."""
    if recipe.source is None:
        return BY_MAGNITUDE[recipe.ranking](pretrained, recipe.sparsity)
    folder = results / recipe.source.folder
    if recipe.ranking == "random":
        # Seeded by the ticket, so that the controls of two tickets are independent.
        return shuffled(Mask.load(require(folder, MASK)), seed=int(recipe.source.fingerprint, 16))
    previous = Mask.load(require(folder, MASK)) if recipe.source.mask else None
    with safe_open(require(folder, WEIGHTS), "pt") as file:
        trained = {name: file.get_tensor(name) for name in pretrained}
    return BY_MAGNITUDE[recipe.ranking](trained, recipe.sparsity, previous)
