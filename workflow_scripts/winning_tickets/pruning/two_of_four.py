"""2:4 sparsity: two of every four weights along a row stay (Mishra et al. 2021).

It is the pattern that the sparse tensor cores of NVIDIA's GPUs take. A row has one output's
weights, so the four belong to neighbouring inputs.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from winning_tickets.pruning.criteria import Scores
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights


def with_two_of_four_spared(scores: Scores) -> Scores:
    """The two highest of every four become infinite, so that pruning half leaves just those."""
    spared = {}
    for name, score in scores.items():
        # A criterion's own infinity must not tie with ours.
        fours = _in_fours(score).clamp(max=torch.finfo(score.dtype).max)
        highest = fours.argsort(dim=-1, stable=True)[..., 2:]
        spared[name] = fours.scatter(-1, highest, math.inf).flatten(-2)
    return spared


def shuffled_in_fours(mask: Mask, seed: int) -> Mask:
    """A random mask with the pattern: each of the six ways to keep two is equally likely."""
    random, shuffled = np.random.default_rng(seed), {}
    for name, pruned in mask.pruned.items():
        fours = random.permuted(_in_fours(pruned).numpy(), axis=-1)
        shuffled[name] = torch.from_numpy(fours).flatten(-2)
    return Mask(shuffled)


def obstacle(model: PreTrainedModel) -> str | None:
    """Why the model's layers cannot have the pattern, if they cannot."""
    for name, weight in prunable_weights(model).items():
        # The rows of other layers, such as GPT-2's, run along the outputs.
        if not isinstance(model.get_submodule(name.rpartition(".")[0]), nn.Linear):
            return f"Its matrix {name} is in no linear layer."
        if weight.shape[-1] % 4:
            return f"A row of its matrix {name} has {weight.shape[-1]} weights."
    return None


def _in_fours(matrix: Tensor) -> Tensor:
    return torch.unflatten(matrix, -1, (-1, 4))
