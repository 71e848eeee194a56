"""What we use of torch beyond its documented API."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.fx.experimental import _config as shapes_config

# Operations on lists of tensors, which launch one GPU kernel for a whole list.
foreach_add_ = torch._foreach_add_
foreach_copy_ = torch._foreach_copy_
foreach_mul_ = torch._foreach_mul_
foreach_sub = torch._foreach_sub


def compile_for_any_shape(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    # Else two sizes that happen to be equal in the first batch are taken to be equal in all.
    shapes_config.use_duck_shape = False
    return torch.compile(function, dynamic=True)


def mean_squared_gradients(
    adamw: torch.optim.Optimizer, weights: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """AdamW's second moments, of those weights that have had a gradient."""
    states = {name: adamw.state.get(weight) for name, weight in weights.items()}
    return {name: state["exp_avg_sq"] for name, state in states.items() if state}
