"""A trained model with its training rows, as a criterion is given them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from torch import Tensor
from transformers import PreTrainedModel

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.models.capacity import Capacity
from winning_tickets.models.examples import Examples, Rows, in_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.pruning.criteria import TEXTS_IN_A_BATCH, TOKENS_IN_A_PART
from winning_tickets.tasks import SingleLabel, Task

T = TypeVar("T")


@dataclass(frozen=True)
class TrainedOnRows:
    model: PreTrainedModel
    pretrained_weights: Mapping[str, Tensor]
    train: Examples
    task: Task
    seed: int
    class_weights: Tensor | None = None
    capacity: Capacity = field(default_factory=lambda: Capacity(TOKENS_IN_A_PART))

    @cached_property
    def initial_weights(self) -> dict[str, Tensor]:
        """Copied only for a criterion that asks, which may then change them."""
        weights, device = self.pretrained_weights, self.model.device
        return {name: weight.detach().to(device, copy=True) for name, weight in weights.items()}

    def batches(self, rows: int | None) -> Iterator[Tensors]:
        drawn = np.random.RandomState(self.seed).permutation(len(self.train))[:rows]
        label_type = np.int64 if isinstance(self.task, SingleLabel) else np.float32
        for batch in in_batches(drawn, TEXTS_IN_A_BATCH):
            labels = {"labels": self.train.labels[batch].astype(label_type)}
            yield Compute(self.model.device).send({**padded_inputs(self.train, batch), **labels})

    def in_parts(self, work: Callable[[list[Tensors]], T], batch: Tensors) -> T:
        def on_rows(parts: list[Rows]) -> T:
            spans = (slice(part[0], part[-1] + 1) for part in parts)
            return work([{name: rows[span] for name, rows in batch.items()} for span in spans])

        texts, width = batch["input_ids"].shape
        return self.capacity.fit(on_rows, [np.arange(texts)], np.full(texts, width))

    def loss(self, batch: Tensors) -> Tensor:
        inputs = {name: tensor for name, tensor in batch.items() if name != "labels"}
        logits = self.model(**inputs).logits
        return self.task.loss(logits, batch["labels"], self.class_weights) / len(logits)
