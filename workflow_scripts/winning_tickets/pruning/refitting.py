"""After a cut, what is left of each sublayer makes up for what went.

Sublayer by sublayer, the output matrix and its bias are fitted by ridge regression, so that the
sum before the norm comes near the parent's. That also corrects the errors of earlier sublayers.
"""

from typing import Any

import torch
from torch.nn.functional import pad

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.packed import PACKED

# The penalty on changing a weight, as a share of the mean feature's sum of squares.
_RIDGE = 0.01


@torch.no_grad()
def refit(model: Any, parent: Any, batches: list[Tensors], compute: Compute) -> None:
    own, parents = ForwardPass(model, PACKED), ForwardPass(parent, PACKED)
    states = list(map(own.embed, batches))
    # The parent's pass is most of the cost, and its rounding averages out over the rows.
    with compute.autocast():
        parent_states = list(map(parents.embed, batches))
    for block, parent_block in zip(own.blocks, parents.blocks, strict=True):
        sublayer, output = block.sublayer, block.sublayer.output
        # The normal equations, with a last feature of ones for the bias.
        size = output.in_features + 1
        gram = output.weight.new_zeros(size, size)
        moments = output.weight.new_zeros(size, output.out_features)
        inputs = [block.read(state, batch) for state, batch in zip(states, batches, strict=True)]
        for n, (batch, (residual, features)) in enumerate(zip(batches, inputs, strict=True)):
            with compute.autocast():
                target = parent_block.sublayer.sum(*parent_block.read(parent_states[n], batch))
                parent_states[n] = parent_block.sublayer.norm(target)
            if len(target) > len(residual):
                target = PACKED.first_tokens(target, batch)
            with_ones = pad(residual[:, :0] if features is None else features, (0, 1), value=1)
            gram.addmm_(with_ones.T, with_ones)
            moments.addmm_(with_ones.T, target.float() - sublayer.sum(residual, features))
        gram.diagonal().add_(_RIDGE * gram.diagonal().mean())
        change = torch.linalg.solve(gram.cpu().double(), moments.cpu().double()).to(gram)
        output.weight.add_(change[:-1].T)
        output.bias.add_(change[-1])
        # The list is emptied on the way, so that two sublayers' features are never held at once.
        states = [sublayer.norm(sublayer.sum(*inputs.pop(0))) for _ in batches]
