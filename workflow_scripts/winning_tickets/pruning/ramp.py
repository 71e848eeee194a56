"""Pruning during training: the mask grows from nothing to the run's target sparsity."""

import torch
from transformers import PreTrainedModel

from winning_tickets.artifacts.run import Run
from winning_tickets.internals.torch_api import mean_squared_gradients
from winning_tickets.pruning.criteria import Context, magnitude
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.schedules import Schedule
from winning_tickets.pruning.scoring import checked_scores
from winning_tickets.pruning.selection import select

_PRUNINGS = 50


class Ramp:
    def __init__(self, run: Run, total_steps: int, model: PreTrainedModel) -> None:
        assert run.mask
        assert run.ramp
        assert run.schedule
        assert callable(run.mask.criterion)
        self._criterion, self._ranking = run.mask.criterion, run.mask.ranking
        self._matrices = prunable_weights(model)
        prunable = prunable_weights(model, run.prunes_embeddings)
        self._embeddings = {n: w for n, w in prunable.items() if n not in self._matrices}
        # Pruning starts when the warm-up ends, and leaves at least the last step to recover in.
        last = min(round(run.ramp * total_steps), total_steps - 1)
        first = min(round(run.training.warmup * total_steps), last)
        self.sparsities = sparsity_by_step(run.schedule, first, last, run.sparsity)

    @torch.no_grad()
    def grown(self, mask: Mask, step: int, optimizer: torch.optim.Optimizer) -> Mask | None:
        """The mask from this step on, or None at a step that prunes nothing."""
        if not (sparsity := self.sparsities.get(step)):
            return None
        context = Context(self._matrices, mean_squared_gradients(optimizer, self._matrices))
        groups = [checked_scores(self._criterion, context)]
        if self._embeddings:
            # Embeddings compete among themselves, by magnitude. The rows of words that no training
            # text has get no gradient, and would otherwise make up much of the sparsity.
            groups.append(magnitude(Context(self._embeddings)))
        pruned = dict(mask.pruned)
        for scores in groups:
            previous = Mask({name: mask.pruned[name] for name in scores})
            pruned |= select(scores, sparsity, self._ranking, previous).pruned
        return Mask(pruned)


def sparsity_by_step(schedule: Schedule, first: int, last: int, target: float) -> dict[int, float]:
    """Evenly spaced prunings after step `first`, of which the one at `last` reaches the target."""
    progress = (done / _PRUNINGS for done in range(1, _PRUNINGS + 1))
    return {round(first + p * (last - first)): target * schedule(p) for p in progress}
