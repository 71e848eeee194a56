"""The pruning methods. Each function describes the runs that its algorithm takes.

In the pseudocode, w0 are the pretrained weights, and `train(w, mask)` fine-tunes w with the
pruned weights held at zero. `prune(scores, s)` is the mask that removes the lowest-scoring
fraction s of the weights. The dense parent is `train(w0)`. `score(w)` is one of
`criteria.py`, by default the magnitude |w|.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.starts import TrainedWeights
from winning_tickets.pruning.criteria import weight_times_gradient
from winning_tickets.pruning.cuts import Cut, Narrowed
from winning_tickets.pruning.schedules import at_narrow_ratios, by_rounds, cubic
from winning_tickets.pruning.search import Look, Method, Search


def one_shot(search: Search) -> Iterator[Run]:
    """One-shot magnitude pruning with rewinding.

    Frankle and Carbin (2019), "The Lottery Ticket Hypothesis". It is Algorithm 1 of Băcuieți,
    "The Quest for Winning Tickets".

        for each sparsity s:
            mask   = prune(score(parent), s)
            ticket = train(w0, mask)
    """
    for sparsity in search.sparsities:
        yield search.retrain("one_shot", search.mask(search.parent, sparsity))


def iterative(search: Search) -> Iterator[Run]:
    """Iterative magnitude pruning (IMP): each round scores what the round before it trained.

    From the same paper, and Algorithm 2 of Băcuieți. Chen et al. (2020), "The Lottery Ticket
    Hypothesis for Pre-trained BERT Networks", rewind to the pretrained weights as is done here.

        ticket = parent
        for each sparsity s, in rising order:
            mask   = prune(score(ticket), s)
            ticket = train(w0, mask)
    """
    ticket = search.parent
    for sparsity in search.sparsities:
        # The first round is a one-shot ticket. Under that name, both methods share its folder.
        name = "one_shot" if ticket is search.parent else "iterative"
        ticket = search.retrain(name, search.mask(ticket, sparsity))
        yield ticket


def gradual(search: Search) -> Iterator[Run]:
    """Gradual pruning with knowledge distillation. Nothing is rewound, so it finds no ticket.

    The schedule is that of Zhu and Gupta (2017), "To prune, or not to prune". `ramp.py` carries
    out the pruning, and `training/distillation.py` has the loss.

        for each sparsity s:
            w = parent
            for each step t:
                now and then: mask = prune(|w| * rms(gradient), s * cubic(t / ramp))
                update w under the mask, to imitate the parent's outputs and hidden states
    """
    parent, settings = search.parent, search.pruning.gradual
    for sparsity in search.sparsities:
        yield replace(
            parent,
            name=f"gradual-{sparsity:g}",
            section="pruning.gradual",
            training=settings.training(parent.training),
            mask=search.mask(parent, sparsity),
            start=TrainedWeights(parent),
            ramp=settings.ramp,
            schedule=cubic,
            learns_from=search.teacher,
        )


def structured(search: Search) -> Iterator[Run]:
    """Structured pruning with knowledge distillation. The matrices really shrink.

    `cutting.py` chooses the heads and neurons. A sublayer that loses all of them is skipped.

        w = parent
        for each sparsity s, in rising order:
            w = refit(cut(w, s))
            update w, apart from its embeddings, to imitate the parent's outputs and hidden states
    """
    return search.reshaped_in_turn("structured", Cut)


def narrow(search: Search) -> Iterator[Run]:
    """Structured pruning that also narrows the hidden states, and so the embeddings.

    `narrowing/` makes the smaller model. It has lost so much that it needs many more texts than
    most tasks have, so `training/student_texts.py` makes them up.

        w = parent
        for each sparsity s, in rising order:
            P = the directions of the parent's states that matter, as many as the width for s
            w = refit(cut(project(w, P), s))
            update w, apart from its embeddings, to imitate the parent's outputs and P(its states)
    """
    start = partial(Narrowed, width=search.pruning.narrow.width)
    return search.reshaped_in_turn("narrow", start, section="narrow")


# The colours are Okabe and Ito's, and Tol's, which colour-blind readers can tell apart.
METHODS = [
    Method(
        "one_shot",
        "One-shot",
        one_shot,
        rewinds=True,
        look=Look("#0072B2", "o", "-", 5),
        summary="removes the lowest-scoring weights of the fine-tuned model at once, and "
        "fine-tunes the rest again",
    ),
    Method(
        "iterative",
        "Iterative",
        iterative,
        sparsities=by_rounds,
        rewinds=True,
        look=Look("#D55E00", "s", "-", 4),
        summary="removes the lowest-scoring weights in rounds, and fine-tunes the rest again after "
        "each round",
    ),
    Method(
        "gradual",
        "Gradual",
        gradual,
        criterion=weight_times_gradient,
        look=Look("#CC79A7", "D"),
        summary="removes weights little by little, while the model trains to imitate the dense one "
        "(knowledge distillation)",
    ),
    Method(
        "structured",
        "Structured",
        structured,
        reshapes=True,
        look=Look("#882255", "h", "-", 5),
        summary="cuts out whole attention heads and neurons, and trains the smaller model to "
        "imitate the dense one (knowledge distillation)",
    ),
    Method(
        "narrow",
        "Narrow",
        narrow,
        sparsities=at_narrow_ratios,
        reshapes=True,
        look=Look("#332288", "p", "-", 5.5),
        summary="narrows the hidden states and embeddings, cuts out heads and neurons, and trains "
        "the smaller model to imitate the dense one (knowledge distillation)",
    ),
]
