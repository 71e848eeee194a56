"""Calling a criterion, and refusing scores from which a mask would come out wrong."""

from collections.abc import Mapping

import torch
from torch import Tensor

from winning_tickets.errors import UserError
from winning_tickets.pruning.criteria import Context, Criterion, Scores
from winning_tickets.pruning.mask import Mask


def checked_scores(criterion: Criterion, context: Context, previous: Mask | None = None) -> Scores:
    """`previous` has the weights that are pruned already, whose scores do not count."""
    # The criterion may change the mapping that it is given.
    weights, who = dict(context.weights), getattr(criterion, "__name__", "The criterion")
    scores = criterion(context)
    if not isinstance(scores, Mapping):
        raise UserError(
            f"{who} returns {type(scores).__name__}. "
            "Return a dict with a tensor of scores for each name in context.weights."
        )
    if missing := [name for name in weights if name not in scores]:
        unknown = [f" It returns {key!r}, which is none." for key in scores if key not in weights]
        raise UserError(
            f"{who} must give a score for each weight of {missing[0]}, under that name. "
            f"Use the names in context.weights.{''.join(unknown[:1])}"
        )
    pruned = previous.pruned if previous else {}
    return {
        name: _checked(scores[name], weight, pruned.get(name), who, name)
        for name, weight in weights.items()
    }


def _checked(given: object, weight: Tensor, pruned: Tensor | None, who: str, name: str) -> Tensor:
    try:
        score = torch.as_tensor(given).detach().to(weight.device)
    except (TypeError, ValueError, RuntimeError):
        raise UserError(f"{who} gives {type(given).__name__} for {name}, not a tensor.") from None
    if score.shape != weight.shape:
        raise UserError(
            f"{who} must give a score for each weight of {name}, which has the shape "
            f"{tuple(weight.shape)}. It gives the shape {tuple(score.shape)}."
        )
    # float32 would merge large integers, such as ranks.
    score = score.float() if score.itemsize <= 2 or score.dtype == torch.float32 else score.double()
    if pruned is not None:
        score = score.masked_fill(pruned.to(score.device), 0)
    # Weights that are NaN themselves have diverged, which the training loop reports.
    if score.isnan().any() and weight.isfinite().all():
        raise UserError(
            f"{who} gives NaN as a score in {name}. Look for 0 / 0, or for the root or the "
            "logarithm of a negative number."
        )
    # Minus infinity is kept for the weights that are pruned already, which must go first.
    return score.clamp(min=torch.finfo(score.dtype).min).contiguous()
