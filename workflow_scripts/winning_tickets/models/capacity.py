"""Working on a batch in parts, where the whole is too large for the GPU."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from winning_tickets.devices.compute import is_out_of_memory
from winning_tickets.errors import UserError
from winning_tickets.models.examples import Rows, in_batches

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass
class Capacity:
    # The most tokens, padding included, to try at once. Lowered whenever memory runs out.
    tokens: float = float("inf")
    # Frees GPU memory that is held only for speed, and returns whether there was any.
    release_spare_memory: Callable[[], bool] = lambda: False

    def fit(
        self, work: Callable[[list[Rows]], T], parts: list[Rows], lengths: NDArray[np.int64]
    ) -> T:
        """Call `work` on the parts, and on smaller ones until they fit. They index `lengths`."""

        def divided(part: Rows) -> list[Rows]:
            size = max(1, int(min(len(part), self.tokens / lengths[part].max())))
            return in_batches(part, size)

        while True:
            fitting = [piece for part in parts for piece in divided(part)]
            try:
                return work(fitting)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Memory is freed outside `except`, whose traceback holds the failed attempt's tensors.
            if not self.release_spare_memory():
                divisible = [part for part in fitting if len(part) > 1] or fitting
                largest = max(divisible, key=lambda part: len(part) * lengths[part].max())
                self._halve(len(largest), int(lengths[largest].max()))
            torch.cuda.empty_cache()

    def _halve(self, texts: int, width: int) -> None:
        if texts == 1:
            raise UserError(
                f"The GPU has no room for even one text of {width} tokens. "
                "Ask for a larger GPU, or lower training.max_length."
            )
        self.tokens = (texts + 1) // 2 * width
        log.warning("Out of GPU memory. Batches now go in parts of %d tokens", self.tokens)
