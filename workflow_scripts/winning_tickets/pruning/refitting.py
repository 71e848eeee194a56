"""After a cut, what is left of each sublayer makes up for what went.

Sublayer by sublayer, the output matrix and its bias are fitted by ridge regression, so that the
sum before the norm comes near the parent's. That also corrects the errors of earlier sublayers.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.layers import Sublayer, project, record_of, sublayers_of
from winning_tickets.models.packed import PackedModel, attend, attend_from_first, first_tokens

# The penalty on changing a weight, as a share of the mean feature's sum of squares.
_RIDGE = 0.01


class _Pause(NamedTuple):
    """A forward pass that has stopped just before a sublayer's output matrix."""

    residual: Tensor
    features: Tensor | None

    def sum(self, sublayer: Sublayer) -> Tensor:
        return self.residual + project(sublayer.output, self.features)


@torch.no_grad()
def refit(model: Any, parent: Any, batches: list[Tensors], compute: Compute) -> None:
    passes, parent_passes = ([_paused(m, batch) for batch in batches] for m in (model, parent))
    for sublayer, of_parent in zip(sublayers_of(model), sublayers_of(parent), strict=True):
        output = sublayer.output
        # The normal equations, with a last feature of ones for the bias.
        size = output.in_features + 1
        gram = output.weight.new_zeros(size, size)
        moments = output.weight.new_zeros(size, output.out_features)
        for batch, own, parents in zip(batches, passes, parent_passes, strict=True):
            # The parent's pass is most of the cost, and its rounding averages out over the rows.
            with compute.autocast():
                target = next(parents).sum(of_parent).float()
            pause = next(own)
            if len(target) > len(pause.residual):
                target = first_tokens(target, batch)
            features = target[:, :0] if pause.features is None else pause.features
            features = pad(features, (0, 1), value=1)
            gram.addmm_(features.T, features)
            moments.addmm_(features.T, target - pause.sum(sublayer))
        gram.diagonal().add_(_RIDGE * gram.diagonal().mean())
        change = torch.linalg.solve(gram.cpu().double(), moments.cpu().double()).to(gram)
        output.weight.add_(change[:-1].T)
        output.bias.add_(change[-1])


def _paused(model: Any, batch: Tensors) -> Iterator[_Pause]:
    """Each sublayer's output is computed when the pass goes on, so with its refitted matrix."""
    packed = PackedModel(model, record_of(model))
    hidden = packed.embed(batch)
    for index, layer in enumerate(packed.layers):
        if index == packed.last_with_heads:
            first = first_tokens(hidden, batch)
            pause = _Pause(first, attend_from_first(layer, first, hidden, batch))
        else:
            pause = _Pause(hidden, attend(layer, hidden, batch))
        yield pause
        hidden = layer.attention_norm(pause.sum(layer.attention))
        yield (pause := _Pause(hidden, layer.neurons(hidden)))
        hidden = layer.feed_forward_norm(pause.sum(layer.feed_forward))
