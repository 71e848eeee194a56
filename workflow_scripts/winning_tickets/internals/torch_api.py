"""What we use of torch beyond its documented API."""

from collections.abc import Mapping

import torch
from torch import Tensor

# Operations on lists of tensors, which launch one GPU kernel for a whole list.
foreach_add_ = torch._foreach_add_
foreach_copy_ = torch._foreach_copy_
foreach_mul_ = torch._foreach_mul_
foreach_sub = torch._foreach_sub


def mean_squared_gradients(
    adamw: torch.optim.Optimizer, weights: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """AdamW's second moments, of those weights that have had a gradient."""
    states = {name: adamw.state.get(weight) for name, weight in weights.items()}
    return {name: state["exp_avg_sq"] for name, state in states.items() if state}
