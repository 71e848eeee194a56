"""What a run costs: the arithmetic for one text, and all the training that led to it."""

import math

from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.store import Store
from winning_tickets.files import Json
from winning_tickets.plan.model_sizes import size_of


def flops(store: Store, run: Run) -> float:
    """Of the layers, for a test text of the mean length. A weight that is zero counts for nothing.

    NaN if the run's tokens or its pretrained model have been deleted.
    """
    size = size_of(run.tokens.model, store.results)
    if not (size and store.has(run.tokens, run.tokens.model)):
        return math.nan
    metrics, counts = store.summary(run), store.summary(run.tokens)
    tokens = counts["tokens"]["test"] / counts["rows"]["test"]
    weights = store.summary(run.tokens.model)["prunable_parameters"] * _share_left(run, metrics)
    attention_width = size.layers * size.width
    if run.is_reshaped:
        head_size = metrics.get("head_size") or size.width // metrics["uncut_layers"][0]["heads"]
        attention_width = head_size * sum(layer["heads"] for layer in metrics["layers"])
    # Each token meets each weight, and in attention each token twice: by its key and by its value.
    products = tokens * weights * size.uses_of_a_weight + 2 * tokens**2 * attention_width
    return float(2 * products // 1)


def _share_left(run: Run, metrics: Json) -> float:
    """Of the layers' matrices, since embeddings are only looked up."""
    key = "sparsity_of_layers" if run.prunes_embeddings else "sparsity"
    return float(1 - metrics.get(key, math.nan))


def total_steps(store: Store, run: Run) -> float:
    """Its own, and once each those of all runs before it. NaN if one of them has been deleted."""
    runs, waiting = {run}, [run]
    while waiting:
        earlier = set(waiting.pop().earlier_runs) - runs
        runs |= earlier
        waiting += earlier
    return sum(store.summary(one)["steps"] for one in runs) if store.has(*runs) else math.nan
