"""Two doubts about a dense parent: that words alone do as well, and that it was still learning."""

import math
from collections.abc import Sequence
from statistics import fmean

import pandas as pd

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.analyses import BagOfWords
from winning_tickets.artifacts.file_names import HISTORY
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.store import Store
from winning_tickets.files import require

_LEAST_RISE = 0.005
# Over the root of the rows, a 95% bound on the luck of two epochs that differ on 9% of them.
_LUCK = 0.5


def lead_over_bag_of_words(store: Store, parents: Sequence[Run], bag: BagOfWords) -> Difference:
    """On the test rows."""
    own = [answers(store.folder(parent), "test") for parent in parents]
    # A given model may list a text's labels in another order.
    theirs = answers(store.folder(bag), "test").assign(label=own[0]["label"])
    return compare(own, [theirs] * len(own), store.task_of(parents[0]))


def rise_in_last_epoch(store: Store, parents: Sequence[Run]) -> float | None:
    """The seeds' mean rise in the validation score over the best epoch before, if it is clear."""
    rises = []
    for parent in (parent for parent in parents if parent.training.epochs > 1):
        history = upgrades.history(pd.read_csv(require(store.folder(parent), HISTORY)))
        *before, last = history["validation_score"]
        rises.append(last - max(before))
    if not rises:
        return None
    rows = len(rises) * store.summary(parents[0])["validation"]["rows"]
    return fmean(rises) if fmean(rises) > max(_LEAST_RISE, _LUCK / math.sqrt(rows)) else None
