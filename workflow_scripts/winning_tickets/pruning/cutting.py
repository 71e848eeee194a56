"""Structured pruning: cutting heads, neurons and layers out of a model before it trains.

    until the target size is reached:
        score each unit: the sum over texts of (d margin / d gate)^2, for a gate on its output
        keep the units with the highest score for each weight that they cost
        refit each sublayer's output matrix towards the parent's       (`refitting.py`)

The score is the diagonal of the Fisher information in Kwon et al. (2022), "A Fast Post-Training
Pruning Framework for Transformers", but of the margin and not of the loss. So it needs no labels,
and does not vanish for the texts that the model is sure of.
"""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from winning_tickets.devices.compute import Tensors
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.layers import Sublayer, layers_of, sublayers_of
from winning_tickets.models.shapes import keep_first_layers, keep_units
from winning_tickets.pruning.refitting import refit
from winning_tickets.tasks import SingleLabel, Task

log = logging.getLogger(__name__)

# Scores hold only near the model that they were taken on, so it is cut in stages. The first leaves
# half of the parent's weights, and each later one this share of what was left.
_LEFT_BY_FIRST_STAGE, _LEFT_BY_A_STAGE = 0.5, 0.7


def cut_units(model: Any, parent: Any, sparsity: float, calibration: Calibration) -> Any:
    """Changes `model` in place, until it has lost this share of the parent's weights."""
    whole = weights_in(sublayers_of(parent))
    target = (1 - sparsity) * whole
    has_room_for_a_head = sublayers_of(parent)[0].weights_per_unit <= round(target)
    for budget in _stages(weights_in(sublayers_of(model)), target, whole):
        if weights_in(sublayers_of(model)) <= budget:
            continue
        log.info("Cutting out %.1f%% of the layers' weights", 100 * (1 - budget / whole))
        scores = unit_scores(model, calibration.batches[::2], calibration.task)
        keep_best(sublayers_of(model), scores, budget, needs_a_head=has_room_for_a_head)
        refit(model, parent, calibration.batches, calibration.compute)
    return model


def drop_top_layers(model: Any, parent: Any, sparsity: float, calibration: Calibration) -> Any:
    """Keeps the lowest layers whole, and of the next one the best units that still fit."""
    budget = (1 - sparsity) * weights_in(sublayers_of(parent))
    sizes = [weights_in([layer.attention, layer.feed_forward]) for layer in layers_of(model)]
    whole_layers = int((np.cumsum(sizes)[:-1] < round(budget)).sum())
    keep_first_layers(model, whole_layers + 1)
    scores = unit_scores(model, calibration.batches[::2], calibration.task)
    keep_best(sublayers_of(model)[-2:], scores[-2:], budget - sum(sizes[:whole_layers]))
    return model


def unit_scores(model: Any, batches: list[Tensors], task: Task) -> list[Tensor]:
    """For each sublayer, how much each of its units matters."""
    sublayers, forward = sublayers_of(model), ForwardPass(model)
    scores = [torch.zeros(part.units, device=model.device) for part in sublayers]
    if not weights_in(sublayers):
        return [score.cpu() for score in scores]
    features: dict[int, Tensor] = {}
    hooks = [
        part.output.register_forward_pre_hook(
            lambda _, inputs, index=index: features.__setitem__(index, inputs[0])
        )
        for index, part in enumerate(sublayers)
    ]
    for batch in batches:
        of_texts = margins(forward(batch), task)
        gradients = torch.autograd.grad(of_texts.sum(), list(features.values()))
        text_of_token = text_of_tokens(batch)
        for (index, values), gradient in zip(features.items(), gradients, strict=True):
            # The gradient by a gate that multiplies a unit's features, for each token and unit.
            by_gate = (values.detach() * gradient).unflatten(1, (len(scores[index]), -1)).sum(2)
            if len(by_gate) > len(of_texts):
                by_text = by_gate.new_zeros(len(of_texts), by_gate.shape[1])
                by_gate = by_text.index_add_(0, text_of_token, by_gate)
            scores[index] += by_gate.square().sum(0)
    for hook in hooks:
        hook.remove()
    return [score.cpu() for score in scores]


def text_of_tokens(batch: Tensors) -> Tensor:
    return (batch["positions"] == 0).cumsum(0) - 1


def margins(logits: Tensor, task: Task) -> Tensor:
    """How far each text is from another prediction. Without rival classes, its highest output."""
    if isinstance(task, SingleLabel):
        best, second = logits.topk(2).values.unbind(1)
        return best - second
    return logits.amax(dim=1)


def _stages(left: float, target: float, whole: float) -> Iterator[float]:
    while left > target:
        left = max(target, min(_LEFT_BY_FIRST_STAGE * whole, _LEFT_BY_A_STAGE * left))
        yield left


def keep_best(
    sublayers: list[Sublayer], scores: list[Tensor], budget: float, needs_a_head: bool = False
) -> None:
    """A head that no longer fits is passed over, so that neurons use up the budget."""
    costs = [part.weights_per_unit for part in sublayers for _ in range(part.units)]
    worth = torch.cat(scores) / torch.tensor(costs)
    order = worth.argsort(descending=True, stable=True).tolist()
    if needs_a_head:
        # Without any attention, the classifier sees no word. So the best head goes first.
        is_head = [n % 2 == 0 for n, part in enumerate(sublayers) for _ in range(part.units)]
        best = next((unit for unit in order if is_head[unit]), None)
        order.sort(key=lambda unit: unit != best)
    kept = torch.zeros(len(costs), dtype=torch.bool)
    left = round(budget)
    for unit in order:
        if costs[unit] <= left:
            kept[unit], left = True, left - costs[unit]
    for part, own in zip(sublayers, kept.split([part.units for part in sublayers]), strict=True):
        keep_units(part, own)


def weights_in(sublayers: list[Sublayer]) -> int:
    return sum(part.units * part.weights_per_unit for part in sublayers)
