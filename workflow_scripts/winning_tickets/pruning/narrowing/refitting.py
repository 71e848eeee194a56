"""Fitting a narrow model's output matrices and norms, in turn, to the parent's projected states."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, linear, pad

from winning_tickets.models import packed
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.layers import Sublayer, known_family
from winning_tickets.models.projection import Projection
from winning_tickets.pruning.least_squares import regress
from winning_tickets.pruning.narrowing.directions import BALLAST
from winning_tickets.pruning.refitting import features_in

_RIDGE = 0.003
# Where the residual says next to nothing of the target, the update must not grow without bound.
_LEAST_GAIN = 0.2

ByBatch = Sequence[Tensor]


class Targets(NamedTuple):
    """The parent on the calibration's batches."""

    # Each of `ForwardPass.sublayer_states`, projected.
    states: list[ByBatch]
    logits: Tensor

    @classmethod
    @torch.no_grad()
    def of(cls, parent: Any, projection: Projection, calibration: Calibration) -> Self:
        forward, by_batch, logits = ForwardPass(parent), [], []
        for batch in calibration.batches:
            with calibration.compute.autocast():
                states = list(forward.sublayer_states(batch))
            logits.append(forward.head(states[-1].float()))
            by_batch.append([projection(state, n) for n, state in enumerate(states)])
        return cls(list(zip(*by_batch, strict=True)), torch.cat(logits))

    def for_rows_of(self, states: ByBatch, index: int, calibration: Calibration) -> ByBatch:
        """A model whose last heads are in an earlier layer keeps only first tokens sooner."""
        targets = self.states[index]
        if len(states[-1]) == len(targets[-1]):
            return targets
        return list(map(packed.first_tokens, targets, calibration.batches))


@torch.no_grad()
def refit(model: Any, targets: Targets, calibration: Calibration) -> None:
    forward = ForwardPass(model)
    states: ByBatch = list(map(forward.embed, calibration.batches))
    for n, block in enumerate(forward.blocks, start=1):
        read = list(map(block.read, states, calibration.batches))
        residuals = [residual for residual, _ in read]
        wanted = targets.for_rows_of(residuals, n, calibration)
        outputs = _fit_sublayer(block.sublayer, residuals, features_in(read), wanted)
        states = outputs.split([len(residual) for residual in residuals])
    output = model.get_submodule(known_family(model).head_matrices[1])
    assign(output, *fit([head_features(model, torch.cat([*states]))], [targets.logits]))


def _fit_sublayer(
    sublayer: Sublayer, residuals: ByBatch, features: ByBatch, targets: ByBatch
) -> Tensor:
    """Returns its new outputs.

    A target is about a gain times the residual, plus a product of the features. The norm ignores
    scale, so that product is divided by the gain. One regression on both gives the two.
    """
    both = [torch.cat(pair, dim=1) for pair in zip(targets, residuals, strict=True)]
    weight, bias = fit(features, both)
    explained = torch.cat([linear(own, weight, bias) for own in features])
    of_target, of_residual = (torch.cat(both) - explained).chunk(2, dim=1)
    gain = (of_target * of_residual).sum() / of_residual.square().sum().clamp(min=1e-12)

    def update(for_both: Tensor, dim: int = 0) -> Tensor:
        for_target, for_residual = for_both.chunk(2, dim)
        return for_target / gain.clamp(min=_LEAST_GAIN) - for_residual

    sums = torch.cat([*residuals]) + update(explained, dim=1)
    assign(sublayer.output, update(weight), update(bias) + ballast_for(sums))
    return fit_norm(sublayer.norm, sums + ballast_for(sums), torch.cat([*targets]))


def ballast_for(sums: Tensor) -> Tensor:
    signs = pad(torch.tensor([1.0, -1.0]), (sums.shape[1] - BALLAST, 0)).to(sums)
    return signs * sums.square().sum(dim=1).mean().sqrt()


def fit_norm(norm: Any, sums: Tensor, targets: Tensor) -> Tensor:
    """Returns its new outputs."""
    normed = layer_norm(sums, sums.shape[1:], eps=norm.eps)
    slope = ((normed - normed.mean(0)) * targets).mean(0) / normed.var(0).clamp(min=1e-6)
    shift = targets.mean(0) - slope * normed.mean(0)
    assign(norm, slope, shift)
    return slope * normed + shift


def head_features(model: Any, first_tokens: Tensor) -> Tensor:
    """What the head's last matrix reads."""
    family, read = known_family(model), []
    output = model.get_submodule(family.head_matrices[1])
    with output.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0])):
        family.head(model, first_tokens)
    return torch.cat(read)


def fit(features: ByBatch, targets: ByBatch) -> tuple[Tensor, Tensor]:
    """A weight and a bias. The targets' mean is not penalised, since a score's may be large."""
    mean = torch.stack([own.sum(0) for own in targets]).sum(0) / sum(map(len, targets))
    weight, bias = regress(zip(features, (own - mean for own in targets), strict=True), _RIDGE)
    return weight, bias + mean


def assign(module: Any, weight: Tensor, bias: Tensor) -> None:
    module.weight.copy_(weight)
    module.bias.copy_(bias)
