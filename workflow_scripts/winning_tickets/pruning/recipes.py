"""From a run's recipe to its mask, by way of what its source run stored."""

from pathlib import Path

from safetensors import safe_open

from winning_tickets.files import require
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.ranking import global_magnitude, layer_magnitude, shuffled
from winning_tickets.study.stages import MASK, WEIGHTS, MaskRecipe

_BY_MAGNITUDE = {"global": global_magnitude, "layer": layer_magnitude}


def make_mask(recipe: MaskRecipe, source_folder: Path, prunable: list[str]) -> Mask:
    if recipe.ranking == "random":
        # Seeded by the ticket, so that the controls of two tickets are independent.
        return shuffled(
            Mask.load(require(source_folder, MASK)), seed=int(recipe.source.fingerprint, 16)
        )
    previous = Mask.load(require(source_folder, MASK)) if recipe.source.mask else None
    with safe_open(require(source_folder, WEIGHTS), "pt") as file:
        trained = {name: file.get_tensor(name) for name in prunable}
    return _BY_MAGNITUDE[recipe.ranking](trained, recipe.sparsity, previous)
