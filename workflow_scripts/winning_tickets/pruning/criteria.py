"""Criteria: how much each weight matters. The weights with the highest scores stay."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

# The planner imports this module, and must start without the seconds that torch's import takes.
if TYPE_CHECKING:
    from torch import Tensor

Scores = Mapping[str, "Tensor"]


@dataclass(frozen=True)
class Context:
    """What a criterion may look at, by the name of each prunable matrix."""

    weights: Mapping[str, "Tensor"]
    # AdamW's running mean of each squared gradient. Only a run that prunes while it trains has
    # them, and only after its first step.
    squared_gradients: Mapping[str, "Tensor"] = field(default_factory=dict)


Criterion = Callable[[Context], Scores]


def magnitude(context: Context) -> Scores:
    return {name: weight.abs() for name, weight in context.weights.items()}


def weight_times_gradient(context: Context) -> Scores:
    """|weight| times the root mean square of its gradient, which estimates its effect on the loss.

    The small constant makes this rank by magnitude for as long as there is no gradient.
    """
    return {
        name: weight.abs() * (context.squared_gradients.get(name, 0) ** 0.5 + 1e-12)
        for name, weight in context.weights.items()
    }
