"""Timing that other work on the machine does not distort.

It counts the time for which the calling thread has a core. On the wall clock, a long call waits for
other programs in every round and a short one seldom does, which inflates the speed-up.
Several threads also wait for each other, so they get the wall clock, and need a quiet machine.
"""

import logging
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from winning_tickets.training.budgets import TIMED_ROUNDS

log = logging.getLogger(__name__)

Key = TypeVar("Key", bound=Hashable)


class Work(NamedTuple):
    """One round of it."""

    calls: Sequence[Callable[[], object]]
    texts: int


class Timing(NamedTuple):
    """For a text: in the median round, the fastest and the slowest."""

    milliseconds: float
    milliseconds_low: float
    milliseconds_high: float


def time_in_turns(cases: Mapping[Key, Work], threads: int = 1) -> dict[Key, Timing]:
    """They take turns, so that what load still does to clocks and caches hits all alike."""
    clock = time.thread_time if threads == 1 else time.perf_counter
    rounds: dict[Key, list[float]] = {key: [] for key in cases}
    for turn in range(TIMED_ROUNDS):
        log.info("Timing, round %d of %d", turn + 1, TIMED_ROUNDS)
        for key, (calls, texts) in cases.items():
            # The case before it has pushed its weights out of the caches.
            calls[0]()
            start = clock()
            for call in calls:
                call()
            rounds[key].append(1000 * (clock() - start) / texts)
    return {key: Timing(float(np.median(own)), min(own), max(own)) for key, own in rounds.items()}
