"""Running a model on batches, in parts where one is too large for the GPU."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from winning_tickets.errors import UserError
from winning_tickets.training.batches import model_inputs, prediction_batches
from winning_tickets.training.device import autocast
from winning_tickets.training.examples import Examples, Rows

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass
class Classifier:
    model: nn.Module
    device: torch.device
    # The most tokens, padding included, to try at once. Lowered whenever memory runs out.
    capacity: float = float("inf")

    def backward(self, examples: Examples, batch: Rows) -> Tensor:
        """Set the gradients of the batch's mean loss, and return its summed loss."""

        def accumulate(parts: list[Rows]) -> Tensor:
            self.model.zero_grad()
            losses = []
            for part in parts:
                labels = torch.from_numpy(examples.labels[part]).to(self.device)
                loss = cross_entropy(self._logits(examples, part), labels, reduction="sum")
                (loss / len(batch)).backward()
                losses.append(loss.detach())
            return torch.stack(losses).sum()

        return self._in_parts(accumulate, examples, batch)

    @torch.no_grad()
    def predict(self, examples: Examples, batch_size: int, tick: Callable[[], None]) -> Tensor:
        """Logits in the order of the rows. `tick` is called after each batch."""

        def join(parts: list[Rows]) -> Tensor:
            return torch.cat([self._logits(examples, part) for part in parts])

        self.model.eval()
        batches = prediction_batches(examples, batch_size)
        logits = []
        for batch in batches:
            logits.append(self._in_parts(join, examples, batch))
            tick()
        return torch.cat(logits).cpu()[np.argsort(np.concatenate(batches))]

    def _logits(self, examples: Examples, rows: Rows) -> Tensor:
        with autocast(self.device):
            logits: Tensor = self.model(**model_inputs(examples, rows, self.device)).logits
        return logits.float()

    def _in_parts(self, work: Callable[[list[Rows]], T], examples: Examples, batch: Rows) -> T:
        width = int(examples.lengths[batch].max())
        while True:
            size = max(1, int(min(len(batch), self.capacity / width)))
            try:
                return work([batch[start : start + size] for start in range(0, len(batch), size)])
            except torch.OutOfMemoryError:
                if size == 1:
                    raise UserError(
                        f"The GPU has no room for even one text of {width} tokens. "
                        "Ask for a larger GPU, or lower training.max_length."
                    ) from None
                self.capacity = (size + 1) // 2 * width
                log.warning(
                    "Out of GPU memory. Batches now go in parts of %d tokens", self.capacity
                )
