"""An exported model, loaded as its users load it, and how near it is to its run."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from winning_tickets.devices.compute import Arrays
from winning_tickets.models.examples import Examples, in_order_of_rows, prediction_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.tasks import Array


class Runtime(ABC):
    """It runs on the CPU, with as many threads as torch has when it is loaded."""

    @abstractmethod
    def logits(self, inputs: Arrays) -> Array:
        """Of a padded batch."""

    def predict(self, examples: Examples, batch_size: int) -> Array:
        """Logits in the order of the rows. No text is padded."""
        batches = prediction_batches(examples, batch_size, may_pad=False)
        logits = [self.logits(padded_inputs(examples, rows)) for rows in batches]
        return np.concatenate(logits)[in_order_of_rows(batches)].astype(float)


class Agreement(NamedTuple):
    """Of a lossy export's predictions on validation rows."""

    rows: int
    correlation: float
    # None in regression.
    changed: int | None

    def __str__(self) -> str:
        rows = f"{self.rows:,} validation rows"
        if self.changed is None:
            return f"On {rows}, its scores correlate with the run's by {self.correlation:.4f}."
        return f"On {rows}, it changes {self.changed:,} of the run's predictions."
