"""The directions of the parent's hidden states that a narrower model keeps.

All layers share one set of directions, since each adds to the same residual stream.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from winning_tickets.devices.compute import Tensors
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.projection import Projection
from winning_tickets.pruning.cutting import margins, text_of_tokens
from winning_tickets.pruning.least_squares import balanced_truncation

# The last dimensions carry no state. They are constant before each norm and zero after it, and
# stand for the variance that was dropped. Without them, the norm blows up tokens that say little.
BALLAST = 2
# How much every direction counts as mattering, whatever the gradients say. 1 would be PCA.
_BLEND = 0.3


def find_projection(parent: Any, width: int, calibration: Calibration) -> Projection:
    means, varies, matters = _moments(parent, calibration)
    anywhere = torch.eye(len(matters), device=matters.device) / len(matters)
    blended = (1 - _BLEND) * matters + _BLEND * anywhere
    directions, _ = balanced_truncation((varies / _trace(varies)).mean(0), blended, width - BALLAST)
    # The projected states are about as large as a norm makes them.
    spread = (directions @ varies.mean(0) @ directions.T).diagonal().mean().sqrt()
    return Projection(means, pad(directions / spread, (0, 0, 0, BALLAST)))


def _moments(parent: Any, calibration: Calibration) -> tuple[Tensor, Tensor, Tensor]:
    """Each state's mean and covariance, and the second moments of the margin's gradient."""
    forward = ForwardPass(parent)
    totals: Any = 0, 0, 0, 0
    for batch in calibration.batches[::2]:
        with calibration.compute.autocast():
            states = list(forward.sublayer_states(batch))
            logits = forward.head(states[-1])
        gradients = torch.autograd.grad(margins(logits.float(), calibration.task).sum(), states)
        states = [state.detach().float() for state in states]
        found = (
            torch.tensor([len(state) for state in states]).to(logits.device),
            torch.stack([state.sum(0) for state in states]),
            torch.stack([state.T @ state for state in states]),
            sum(g.T @ g for g in (_alike_for_each_text(g.float(), batch) for g in gradients)),
        )
        totals = [total + own for total, own in zip(totals, found, strict=True)]
    rows, sums, squares, matters = totals
    means = sums / rows[:, None]
    varies = squares / rows[:, None, None] - means[:, :, None] * means[:, None]
    return means, varies, matters / _trace(matters)


def _alike_for_each_text(gradient: Tensor, batch: Tensors) -> Tensor:
    """Else the few texts near the boundary between classes would decide."""
    if len(gradient) == len(batch["grid"]):
        return normalize(gradient)
    texts = text_of_tokens(batch)
    squares = gradient.new_zeros(len(batch["grid"])).index_add_(0, texts, gradient.square().sum(1))
    return gradient / squares[texts, None].sqrt().clamp(min=1e-12)


def _trace(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=-2, dim2=-1).sum(-1)[..., None, None].clamp(min=1e-12)
