"""Pruning methods and controls, as the runs that each asks for.

The paper's two algorithms differ only in which run's weights are ranked.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from winning_tickets.study.config import Pruning
from winning_tickets.study.stages import MaskRecipe, Run
from winning_tickets.study.values import SPARSITY_DIGITS


class Variant(NamedTuple):
    method: str
    rewind: float | None
    run: Run


def variants(parent: Run, pruning: Pruning) -> Iterator[Variant]:
    """All that is compared with `parent`. A run stands after those that it needs."""
    for method, rewind in _with_rewinds(pruning.ticket_methods, pruning):
        if method == pruning.ticket_methods[0] and 0 < rewind < 1:
            yield Variant("rewind_point", rewind, replace(parent, stop=rewind))
        yield from (
            Variant(method, rewind, run) for run in _tickets(method, parent, pruning, rewind)
        )
    if "gradual" in pruning.methods:
        yield from (Variant("gradual", None, run) for run in gradual(parent, pruning))
    for control, rewind in _with_rewinds(pruning.mask_controls, pruning):
        for ticket in _tickets(pruning.ticket_methods[0], parent, pruning, rewind):
            yield Variant(control, rewind, CONTROLS[control](ticket, pruning))
    if "scratch" in pruning.controls:
        yield Variant("scratch", None, replace(parent, start="fresh"))


def one_shot(start: Run, pruning: Pruning) -> Iterator[Run]:
    """Algorithm 1: every ticket ranks the weights that the dense parent trained."""
    for sparsity in _distinct(pruning.ratios):
        yield replace(start, mask=_by_magnitude(start.parent, sparsity, pruning))


def iterative(start: Run, pruning: Pruning) -> Iterator[Run]:
    """Algorithm 2: every round ranks the weights that the round before it trained."""
    sparsities = pruning.ratios
    if schedule := pruning.iterative:
        sparsities = [1 - (1 - schedule.rate) ** (done + 1) for done in range(schedule.rounds)]
    run = start.parent
    for sparsity in _distinct(sparsities):
        run = replace(start, mask=_by_magnitude(run, sparsity, pruning))
        yield run


def gradual(parent: Run, pruning: Pruning) -> Iterator[Run]:
    """The trained parent loses weights bit by bit, and learns to imitate what it was."""
    settings = pruning.gradual
    for sparsity in _distinct(pruning.ratios):
        yield replace(
            parent,
            training=settings.training(parent.training),
            mask=_by_magnitude(parent, sparsity, pruning),
            start="source",
            ramp=settings.ramp,
        )


def random_mask(ticket: Run, pruning: Pruning) -> Run:
    mask = MaskRecipe(ticket, ticket.sparsity, "random", pruning.embeddings or None)
    return replace(ticket, mask=mask, start=_unpruned_start(ticket))


def reinit(ticket: Run, _pruning: Pruning) -> Run:
    return replace(ticket, start="fresh")


def pretrained_mask(ticket: Run, pruning: Pruning) -> Run:
    mask = _by_magnitude(None, ticket.sparsity, pruning)
    return replace(ticket, mask=mask, start=_unpruned_start(ticket))


def _unpruned_start(ticket: Run) -> Run | None:
    """A later iterative round starts from pruned weights, whose zeros another mask would keep."""
    return ticket.parent if ticket.start == "source" else ticket.continues


def _tickets(method: str, parent: Run, pruning: Pruning, rewind: float) -> Iterator[Run]:
    start: Run | Literal["source"] | None
    start = None if rewind == 0 else "source" if rewind == 1 else replace(parent, stop=rewind)
    return TICKET_METHODS[method](replace(parent, start=start), pruning)


def _by_magnitude(source: Run | None, sparsity: float, pruning: Pruning) -> MaskRecipe:
    return MaskRecipe(source, sparsity, pruning.ranking, pruning.embeddings or None)


def _with_rewinds(names: list[str], pruning: Pruning) -> list[tuple[str, float]]:
    return [(name, rewind) for name in names for rewind in _distinct(pruning.rewind)]


def _distinct(shares: list[float]) -> list[float]:
    # Rounded, since 1 - (1 - 0.3) is not 0.3.
    return sorted({round(share, SPARSITY_DIGITS) for share in shares})


# Each puts masks on `start`, which is the parent's training from the rewound weights.
TICKET_METHODS: dict[str, Callable[[Run, Pruning], Iterator[Run]]] = {
    "one_shot": one_shot,
    "iterative": iterative,
}
CONTROLS: dict[str, Callable[[Run, Pruning], Run]] = {
    "random_mask": random_mask,
    "reinit": reinit,
    "pretrained_mask": pretrained_mask,
}
METHODS = [*TICKET_METHODS, "gradual"]
