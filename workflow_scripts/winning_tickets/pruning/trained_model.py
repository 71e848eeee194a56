"""A trained model with its training rows, as a criterion is given them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from transformers import PreTrainedModel

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.examples import Examples, in_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.tasks import SingleLabel, Task

# Fixed, so that scores do not depend on `training.batch_size`, and any GPU has room.
_TEXTS_IN_A_BATCH = 32


@dataclass(frozen=True)
class TrainedOnRows:
    model: PreTrainedModel
    initial_weights: Mapping[str, Tensor]
    train: Examples
    task: Task
    seed: int
    class_weights: Tensor | None = None

    def batches(self, rows: int | None) -> Iterator[Tensors]:
        drawn = np.random.RandomState(self.seed).permutation(len(self.train))[:rows]
        label_type = np.int64 if isinstance(self.task, SingleLabel) else np.float32
        for batch in in_batches(drawn, _TEXTS_IN_A_BATCH):
            labels = {"labels": self.train.labels[batch].astype(label_type)}
            yield Compute(self.model.device).send({**padded_inputs(self.train, batch), **labels})

    def loss(self, batch: Tensors) -> Tensor:
        inputs = {name: tensor for name, tensor in batch.items() if name != "labels"}
        logits = self.model(**inputs).logits
        return self.task.loss(logits, batch["labels"], self.class_weights) / len(logits)
