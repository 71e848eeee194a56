"""Magnitude pruning in one call, for users' scripts: a criterion and a selection together."""

from collections.abc import Mapping

from torch import Tensor

from winning_tickets.pruning.criteria import Context, magnitude
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.selection import select
from winning_tickets.pruning.selection import shuffled as shuffled


def global_magnitude(
    weights: Mapping[str, Tensor], sparsity: float, previous: Mask | None = None
) -> Mask:
    return select(magnitude(Context(weights)), sparsity, "global", previous)


def layer_magnitude(
    weights: Mapping[str, Tensor], sparsity: float, previous: Mask | None = None
) -> Mask:
    return select(magnitude(Context(weights)), sparsity, "layer", previous)


BY_MAGNITUDE = {"global": global_magnitude, "layer": layer_magnitude}
