"""The runs of the instability analysis of Frankle et al. (2020).

In "Linear Mode Connectivity and the Lottery Ticket Hypothesis", a network is stable if two
trainings of it, which differ only in their noise, end in one valley of the loss.

    for each parent, ticket and random mask:
        twin    = train(its start, its mask) in another order of batches
        path    = score((1 - alpha) * run + alpha * twin) for alpha from 0 to 1
        barrier = mean(the two ends) - min(path)
"""

from dataclasses import replace

from winning_tickets.artifacts.run import COPIED, Run
from winning_tickets.plan.series import Point
from winning_tickets.pruning.search import Role

_SEEDS = 2**32


def has_twin(point: Point) -> bool:
    is_ticket = point.role is Role.PRUNING and point.method.finds_tickets
    is_compared = is_ticket or point.role is Role.PARENT or point.method.name == "random_mask"
    return is_compared and point.run.trains


def twin_of(run: Run) -> Run:
    """The seed still draws the head. The batches and the dropout are those of the next seed."""
    # A GPU that scored the weights again might round its way to another mask.
    mask = run.mask and replace(run.mask, source=run, ranking=COPIED, criterion=None)
    return replace(run, name=f"twin-{run.name}", mask=mask, order_seed=(run.seed + 1) % _SEEDS)
