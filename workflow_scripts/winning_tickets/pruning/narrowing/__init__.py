"""Narrowing: a model loses dimensions of its hidden states and of each head, and then units.

    find the directions of the parent's states that both vary and matter      (`directions.py`)
    project the embeddings onto them, and let each matrix read those states   (`rewriting.py`)
    until the target size is reached:
        refit each output matrix and norm towards the parent's states         (`refitting.py`)
        cut the heads and neurons that matter least                           (`../cutting.py`)

Units are scored in the narrow model, which is cheaper, and shows what they are still worth there.
"""

import logging
import math
from dataclasses import replace
from typing import Any

from torch import Tensor

from winning_tickets.models.calibration import Calibration
from winning_tickets.models.layers import Sublayer, sublayers_of
from winning_tickets.models.projection import Projection
from winning_tickets.models.shapes import Shape, keep_units
from winning_tickets.pruning.cutting import keep_best, unit_scores, weights_in
from winning_tickets.pruning.narrowing.directions import find_projection
from winning_tickets.pruning.narrowing.refitting import Targets, refit
from winning_tickets.pruning.narrowing.rewriting import rewritten

log = logging.getLogger(__name__)

# Two heads of this size keep more of the score than one of 64, or than four of 16.
_LARGEST_HEAD = 32
_LEFT_BY_A_STAGE = 0.7
# In fp32, they take 2 GB.
_MOST_TARGETS = 5e8


def narrowed(
    wide: Any, parent: Any, sparsity: float, width: int | None, calibration: Calibration
) -> tuple[Any, Projection]:
    """A new model, which has lost at least this share of the parent's weights."""
    shape = narrow_shape(Shape.of(wide), width or default_width(Shape.of(parent), sparsity))
    log.info("Narrowing to a width of %d, with heads of %d", shape.width, shape.head_size)
    calibration = _thinned(calibration, shape.width * len(sublayers_of(parent)))
    projection = find_projection(parent, shape.width, calibration)
    targets = Targets.of(parent, projection, calibration)
    model = rewritten(wide, shape, targets, calibration)
    refit(model, targets, calibration)

    parts, whole = sublayers_of(model), weights_in(sublayers_of(parent))
    target, budget = (1 - sparsity) * whole, None
    while budget != target:
        budget = max(target, _LEFT_BY_A_STAGE * weights_in(parts))
        log.info("Cutting out %.1f%% of the layers' weights", 100 * (1 - budget / whole))
        scores = unit_scores(model, calibration.batches[::2], calibration.task)
        if budget == target:
            # Plain transformers needs a layer's heads to fit into the width, which costs no score.
            for n in range(0, len(parts), 2):
                scores[n] = _keep_at_most(parts[n], scores[n], shape.width // shape.head_size)
        keep_best(parts, scores, budget, needs_a_head=parts[0].weights_per_unit <= target)
        refit(model, targets, calibration)
    return model, projection


def default_width(parent: Shape, sparsity: float) -> int:
    """The width and the number of units shrink alike, so that a layer keeps its proportions."""
    head_size = min(parent.head_size, _LARGEST_HEAD)
    return head_size * max(1, round((1 - sparsity) ** 0.5 * parent.width / head_size))


def narrow_shape(wide: Shape, width: int) -> Shape:
    """With as many heads as before, of a size that divides the width."""
    width, sizes = min(width, wide.width), range(1, min(wide.head_size, _LARGEST_HEAD) + 1)
    return replace(wide, width=width, head_size=max(size for size in sizes if not width % size))


def _thinned(calibration: Calibration, values_for_a_token: int) -> Calibration:
    """Few enough batches for their targets to stay in memory."""
    values = values_for_a_token * sum(len(batch["tokens"]) for batch in calibration.batches)
    return calibration._replace(batches=calibration.batches[:: math.ceil(values / _MOST_TARGETS)])


def _keep_at_most(sublayer: Sublayer, scores: Tensor, units: int) -> Tensor:
    """Returns the scores of the units that stay."""
    kept = scores.argsort(descending=True, stable=True).argsort() < units
    keep_units(sublayer, kept)
    return scores[kept]
