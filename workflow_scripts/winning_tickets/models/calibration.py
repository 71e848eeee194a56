"""The sample of training rows from which a model is made smaller, before it trains."""

import math
from typing import NamedTuple, Self

import numpy as np

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.examples import Examples, in_batches
from winning_tickets.models.inputs import packed_inputs
from winning_tickets.tasks import Task

_MOST_TEXTS, _MOST_TOKENS = 1400, 100_000
_TOKENS_IN_A_BATCH = 4096


class Calibration(NamedTuple):
    # Packed, on the device, and from the shortest texts to the longest.
    batches: list[Tensors]
    task: Task
    compute: Compute

    @classmethod
    def drawn_from(cls, train: Examples, seed: int, task: Task, compute: Compute) -> Self:
        rows = np.random.RandomState(seed).permutation(len(train))[:_MOST_TEXTS]
        rows = rows[train.lengths[rows].cumsum() <= _MOST_TOKENS]
        rows = rows[np.argsort(train.lengths[rows], kind="stable")]
        parts = in_batches(rows, math.ceil(_TOKENS_IN_A_BATCH / train.lengths[rows].max()))
        return cls([compute.send(packed_inputs(train, part)) for part in parts], task, compute)
