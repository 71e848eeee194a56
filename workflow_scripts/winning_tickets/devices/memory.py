"""Working on a batch in parts, where the whole is too large for the GPU."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from winning_tickets.errors import UserError

log = logging.getLogger(__name__)
T = TypeVar("T")
Part = NDArray[np.int64]

# Beside torch's OutOfMemoryError, there are plain RuntimeErrors that say one of these.
_SIGNS = (
    "CUBLAS_STATUS_ALLOC_FAILED",
    "HIPBLAS_STATUS_ALLOC_FAILED",
    "CUDA error: out of memory",
    "HIP error: out of memory",
    # On a MIG slice, torch may fail to word its error (pytorch issue 112377).
    "NVML_SUCCESS == r INTERNAL ASSERT FAILED",
)


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in _SIGNS)


@dataclass
class Capacity:
    # The most tokens, padding included, to try at once. Lowered whenever memory runs out.
    tokens: float = float("inf")
    # Frees GPU memory that is held only for speed, and returns whether there was any.
    release_spare_memory: Callable[[], bool] = lambda: False

    def fit(self, work: Callable[[list[Part]], T], parts: list[Part], lengths: Part) -> T:
        """Call `work` on the parts, and on smaller ones until they fit. They index `lengths`."""

        def divided(part: Part) -> list[Part]:
            size = max(1, int(min(len(part), self.tokens / lengths[part].max())))
            return [part[start : start + size] for start in range(0, len(part), size)]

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
