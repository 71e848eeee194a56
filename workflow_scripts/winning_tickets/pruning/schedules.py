"""Schedules: which sparsity comes when, from run to run and within one run."""

from collections.abc import Callable, Iterable

from winning_tickets.config.pruning import Pruning
from winning_tickets.config.values import SPARSITY_DIGITS

# From the fraction of a ramp's steps that has passed to the fraction of the target sparsity.
Schedule = Callable[[float], float]


def at_ratios(pruning: Pruning) -> list[float]:
    return rising(pruning.ratios)


def by_rounds(pruning: Pruning) -> list[float]:
    """Each round prunes `iterative.rate` of what remains. Without that setting, the ratios."""
    if not (settings := pruning.iterative):
        return at_ratios(pruning)
    return rising(1 - (1 - settings.rate) ** rounds for rounds in range(1, settings.rounds + 1))


def at_narrow_ratios(pruning: Pruning) -> list[float]:
    return rising(pruning.narrow.ratios or pruning.ratios)


def cubic(progress: float) -> float:
    """Prunes fast while redundant weights are plenty, and slowly towards the end."""
    return 1 - (1 - progress) ** 3


def rising(fractions: Iterable[float]) -> list[float]:
    """Sorted, and each once. They are rounded first, since 1 - (1 - 0.3) is not 0.3."""
    return sorted({round(fraction, SPARSITY_DIGITS) for fraction in fractions})
