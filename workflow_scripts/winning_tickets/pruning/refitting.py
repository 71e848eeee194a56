"""After a cut, what is left of each sublayer makes up for what went.

Sublayer by sublayer, the output matrix and its bias are fitted by ridge regression, so that the
sum before the norm comes near the parent's. That also corrects the errors of earlier sublayers.
"""

from typing import Any

import torch
from torch import Tensor

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models import packed
from winning_tickets.models.forward import ForwardPass
from winning_tickets.pruning.least_squares import regress

# The penalty on changing a weight.
_RIDGE = 0.01


@torch.no_grad()
def refit(model: Any, parent: Any, batches: list[Tensors], compute: Compute) -> None:
    own, parents = ForwardPass(model), ForwardPass(parent)
    states = list(map(own.embed, batches))
    # The parent's pass is most of the cost, and its rounding averages out over the rows.
    with compute.autocast():
        parent_states = list(map(parents.embed, batches))
    for block, parent_block in zip(own.blocks, parents.blocks, strict=True):
        sublayer, output = block.sublayer, block.sublayer.output
        inputs = [block.read(state, batch) for state, batch in zip(states, batches, strict=True)]
        errors = []
        for n, (batch, (residual, features)) in enumerate(zip(batches, inputs, strict=True)):
            with compute.autocast():
                target = parent_block.sublayer.sum(*parent_block.read(parent_states[n], batch))
                parent_states[n] = parent_block.sublayer.norm(target)
            if len(target) > len(residual):
                target = packed.first_tokens(target, batch)
            errors.append(target.float() - sublayer.sum(residual, features))
        weight, bias = regress(zip(features_in(inputs), errors, strict=True), _RIDGE)
        output.weight.add_(weight)
        output.bias.add_(bias)
        # The list is emptied on the way, so that two sublayers' features are never held at once.
        states = [sublayer.norm(sublayer.sum(*inputs.pop(0))) for _ in batches]


def features_in(read: list[tuple[Tensor, Tensor | None]]) -> list[Tensor]:
    """Of what a block has read of each batch. A sublayer without units has no columns."""
    return [residual[:, :0] if features is None else features for residual, features in read]
