"""Criteria: how much each weight matters. The weights with the highest scores stay."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from winning_tickets.errors import UserError

# The planner imports this module, and must start without the seconds that torch's import takes.
if TYPE_CHECKING:
    from torch import Tensor

Scores = Mapping[str, "Tensor"]


@dataclass(frozen=True)
class Context:
    """What a criterion may look at, by the name of each prunable matrix."""

    weights: Mapping[str, "Tensor"]
    # AdamW's running mean of each squared gradient, in a run that prunes while it trains. It is
    # empty before the first step.
    squared_gradients: Mapping[str, "Tensor"] | None = None


Criterion = Callable[[Context], Scores]


def magnitude(context: Context) -> Scores:
    return {name: weight.abs() for name, weight in context.weights.items()}


def weight_times_gradient(context: Context) -> Scores:
    """|weight| times the root mean square of its gradient, which estimates its effect on the loss.

    The small constant makes this rank by magnitude for as long as there is no gradient.
    """
    if context.squared_gradients is None:
        raise UserError("weight_times_gradient needs a run with a ramp, which has gradients.")
    return {
        name: weight.abs() * (context.squared_gradients.get(name, 0) ** 0.5 + 1e-12)
        for name, weight in context.weights.items()
    }


def checked_scores(criterion: Criterion, context: Context) -> Scores:
    """Refuses scores from which a mask would get the wrong sparsity."""
    scores = criterion(context)
    for name, weight in context.weights.items():
        if name not in scores or scores[name].shape != weight.shape:
            raise UserError(f"{criterion.__name__} must give a score for each weight of {name}.")
        # Weights that are NaN themselves have diverged, which the training loop reports.
        if scores[name].isnan().any() and weight.isfinite().all():
            raise UserError(f"{criterion.__name__} gives NaN as a score in {name}.")
    return {name: scores[name] for name in context.weights}
