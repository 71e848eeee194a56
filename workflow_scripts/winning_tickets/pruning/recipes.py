"""Making the mask that a run trains under, from what an earlier run has stored."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from transformers import set_seed

from winning_tickets.artifacts.file_names import MASK
from winning_tickets.artifacts.run import SHUFFLED, MaskRecipe, OwnCriterion
from winning_tickets.files import require
from winning_tickets.pruning.criteria import Context, Criterion, Scores
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.own_criteria import loaded
from winning_tickets.pruning.scoring import checked_scores
from winning_tickets.pruning.selection import RANKINGS, select

log = logging.getLogger(__name__)


def make_mask(recipe: MaskRecipe, results: Path, seed: int, context: Callable[[], Context]) -> Mask:
    """`context` loads the model to be scored, which only a recipe with a criterion needs."""
    source = recipe.source
    previous = Mask.load(require(results / source.folder, MASK)) if source and source.mask else None
    if recipe.criterion is None:
        assert source
        assert source.mask
        assert previous
        if recipe.ranking != SHUFFLED:
            return previous
        # The ticket gives the seed, so that the controls of two tickets are independent.
        return RANKINGS[source.mask.ranking].shuffle(previous, int(source.fingerprint, 16))
    scores = scores_by(recipe.criterion, context(), previous, results, seed)
    if all(score.min() == score.max() for score in scores.values()):
        log.warning("Warning: all scores within each matrix are equal, so the first weights go")
    return select(scores, recipe.sparsity, recipe.ranking, previous)


def scores_by(
    criterion: Criterion | OwnCriterion,
    context: Context,
    previous: Mask | None,
    results: Path,
    seed: int,
) -> Scores:
    """On the CPU. The seed makes a criterion that draws random numbers repeatable."""
    set_seed(seed)
    loading = (
        loaded(criterion, results)
        if isinstance(criterion, OwnCriterion)
        else nullcontext(criterion)
    )
    with loading as function:
        scores = checked_scores(function, context, previous)
    return {name: score.cpu() for name, score in scores.items()}
