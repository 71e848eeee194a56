"""The controls. Each changes one thing about a ticket, to show whether that thing matters."""

from collections.abc import Iterator
from dataclasses import replace

from winning_tickets.artifacts.run import COPIED, SHUFFLED, MaskRecipe, Run
from winning_tickets.artifacts.starts import FreshWeights, TrainedWeights
from winning_tickets.pruning.criteria import magnitude
from winning_tickets.pruning.cuts import CutFromTheTop
from winning_tickets.pruning.search import Look, Method, Role, Search


def random_mask(search: Search) -> Iterator[Run]:
    """Does it matter which weights stay? The ticket's mask is shuffled within each matrix."""
    for ticket in search.runs:
        mask = replace(search.mask(ticket, ticket.sparsity), ranking=SHUFFLED, criterion=None)
        yield _under_another_mask(ticket, mask, "random_mask", search)


def pretrained_mask(search: Search) -> Iterator[Run]:
    """Did the search need any training? The mask removes the smallest pretrained weights."""
    by_magnitude = replace(search, criterion=magnitude)
    for ticket in search.runs:
        mask = by_magnitude.mask(None, ticket.sparsity)
        yield _under_another_mask(ticket, mask, "pretrained_mask", by_magnitude)


def reinit(search: Search) -> Iterator[Run]:
    """Do the initial values matter? The ticket's mask is trained from new random weights."""
    for ticket in search.runs:
        yield replace(ticket, name=f"reinit-{ticket.sparsity:g}", start=FreshWeights())


def scratch(search: Search) -> Iterator[Run]:
    """What is pre-training worth? The dense model is trained from new random weights."""
    yield replace(search.parent, name="scratch", start=FreshWeights())


def fewer_layers(search: Search) -> Iterator[Run]:
    """Is a structured model better than a shallow one? The same size is cut off the top."""
    return search.reshaped_in_turn("fewer_layers", CutFromTheTop)


def transferred(search: Search, elsewhere: Search) -> Iterator[Run]:
    """Is a mask particular to its task? Another data set's ticket gives the mask for this one's.

    This is the transfer experiment of Chen et al. (2020).
    """
    for ticket, foreign in zip(search.runs, elsewhere.runs, strict=True):
        mask = replace(search.mask(foreign, ticket.sparsity), ranking=COPIED, criterion=None)
        yield _under_another_mask(ticket, mask, "transfer", search)


def _under_another_mask(ticket: Run, mask: MaskRecipe, name: str, search: Search) -> Run:
    # Without rewinding, a ticket starts from the round before it. Those weights hold that round's
    # zeros, which this mask would keep, so the control starts from the dense parent.
    start = TrainedWeights(search.parent) if search.rewind == 1 else ticket.start
    return replace(ticket, name=search.name(name, ticket.sparsity), mask=mask, start=start)


CONTROLS = [
    Method(
        "random_mask",
        "Random mask",
        random_mask,
        Role.CONTROL,
        rewinds=True,
        copies_sparsity_by_matrix=True,
        look=Look("#009E73", "^", "--"),
        summary="trains like a ticket, but keeps randomly chosen weights, as many in each matrix",
    ),
    Method(
        "reinit",
        "Fresh weights",
        reinit,
        Role.CONTROL,
        rewinds=True,
        copies_mask=True,
        look=Look("#E69F00", "v", "--"),
        summary="trains a ticket's mask from new random weights, in place of the pretrained ones",
    ),
    Method(
        "pretrained_mask",
        "Pretrained mask",
        pretrained_mask,
        Role.CONTROL,
        rewinds=True,
        look=Look("#56B4E9", "P", "--"),
        summary="trains like a ticket, but removes the smallest weights of the pretrained model",
    ),
    Method(
        "scratch",
        "From scratch",
        scratch,
        Role.CONTROL,
        look=Look("#999999", "+", "-."),
        summary="trains the whole model from random weights, with no pre-training",
    ),
    Method(
        "fewer_layers",
        "Fewer layers",
        fewer_layers,
        Role.CONTROL,
        control_of="structured",
        reshapes=True,
        look=Look("#999933", "<", "--"),
        summary="drops the top layers, down to the size of structured pruning, and is distilled",
    ),
]
