"""Pruning methods and controls, as the runs that each asks for.

The paper's two algorithms differ only in which run's weights are ranked.
"""

from collections.abc import Callable, Iterator

from winning_tickets.study.config import SPARSITY_DIGITS, Pruning
from winning_tickets.study.stages import Run


def one_shot(parent: Run, pruning: Pruning) -> Iterator[Run]:
    """Algorithm 1: every ticket ranks the weights that the dense parent trained."""
    for sparsity in _ratios(pruning):
        yield parent.pruned(sparsity, pruning.ranking)


def iterative(parent: Run, pruning: Pruning) -> Iterator[Run]:
    """Algorithm 2: every round ranks the weights that the round before it trained."""
    sparsities = _ratios(pruning)
    if schedule := pruning.iterative:
        sparsities = [1 - (1 - schedule.rate) ** (done + 1) for done in range(schedule.rounds)]
    run = parent
    for sparsity in sparsities:
        run = run.pruned(sparsity, pruning.ranking)
        yield run


def random_mask(ticket: Run) -> Run:
    return ticket.pruned(ticket.sparsity, "random")


def _ratios(pruning: Pruning) -> list[float]:
    return sorted({round(ratio, SPARSITY_DIGITS) for ratio in pruning.ratios})


METHODS: dict[str, Callable[[Run, Pruning], Iterator[Run]]] = {
    "one_shot": one_shot,
    "iterative": iterative,
}
CONTROLS: dict[str, Callable[[Run], Run]] = {"random_mask": random_mask}
