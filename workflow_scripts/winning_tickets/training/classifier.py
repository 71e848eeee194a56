"""Running a model on batches, in parts where one is too large for the GPU."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from winning_tickets.errors import UserError
from winning_tickets.training.batches import packed_inputs, padded_inputs, prediction_batches
from winning_tickets.training.compute import Compute, Tensors, is_out_of_memory
from winning_tickets.training.examples import Examples, Rows
from winning_tickets.training.packed import PackedModel, can_pack

log = logging.getLogger(__name__)
T = TypeVar("T")


class Classifier:
    def __init__(self, model: Any, compute: Compute) -> None:
        self.model = model
        self._compute = compute
        self.is_packed = can_pack(model.config)
        self._packed = PackedModel(model, compute.compiled) if self.is_packed else None
        # The most tokens, padding included, to try at once. Lowered whenever memory runs out.
        self.capacity = float("inf")
        # Lets go of GPU memory that only buys speed, and says whether there was any.
        self.release_spare_memory: Callable[[], bool] = lambda: False

    def inputs(self, examples: Examples, rows: Rows) -> Tensors:
        if self._packed:
            few_shapes = self._compute.graphs or self._compute.compiled
            arrays = packed_inputs(examples, rows, few_shapes)
        else:
            arrays = padded_inputs(examples, rows)
        return self._compute.send({**arrays, "labels": examples.labels[rows]})

    def logits(self, inputs: Tensors) -> Tensor:
        with self._compute.autocast():
            if self._packed:
                return self._packed(inputs).float()
            output = self.model(inputs["input_ids"], attention_mask=inputs["attention_mask"])
        logits: Tensor = output.logits
        return logits.float()

    def logits_and_hidden(self, inputs: Tensors) -> tuple[Tensor, list[Tensor]]:
        """With what each layer puts out, as (tokens, size)."""
        with self._compute.autocast():
            if self._packed:
                hidden = list(self._packed.hidden_states(inputs))
                logits = self._packed.head(hidden[-1])
            else:
                real = inputs["attention_mask"]
                output = self.model(
                    inputs["input_ids"], attention_mask=real, output_hidden_states=True
                )
                logits, hidden = output.logits, [h[real.bool()] for h in _layer_outputs(output)]
        return logits.float(), [state.float() for state in hidden]

    @torch.no_grad()
    def predict(self, examples: Examples, batch_size: int, tick: Callable[[], None]) -> Tensor:
        """Logits in the order of the rows. `tick` is called after each batch."""

        def join(parts: list[Rows]) -> Tensor:
            return torch.cat([self.logits(self.inputs(examples, part)) for part in parts])

        self.model.eval()
        batches = prediction_batches(examples, batch_size)
        logits = []
        for batch in batches:
            logits.append(self.in_parts(join, examples, batch))
            tick()
        return torch.cat(logits).cpu()[np.argsort(np.concatenate(batches))]

    def in_parts(self, work: Callable[[list[Rows]], T], examples: Examples, batch: Rows) -> T:
        """Call `work` on the batch in ever smaller parts, until they fit."""
        width = int(examples.lengths[batch].max())
        while True:
            size = max(1, int(min(len(batch), self.capacity / width)))
            try:
                return work([batch[start : start + size] for start in range(0, len(batch), size)])
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # After the handler, since the traceback holds the failed attempt's tensors until then.
            if not self.release_spare_memory():
                self._halve_capacity(size, width)
            torch.cuda.empty_cache()

    def _halve_capacity(self, texts: int, width: int) -> None:
        if texts == 1:
            raise UserError(
                f"The GPU has no room for even one text of {width} tokens. "
                "Ask for a larger GPU, or lower training.max_length."
            )
        self.capacity = (texts + 1) // 2 * width
        log.warning("Out of GPU memory. Batches now go in parts of %d tokens", self.capacity)


def _layer_outputs(output: Any) -> list[Tensor]:
    """Each stack's first state is that of its embeddings."""
    if "hidden_states" in output:
        return [*output.hidden_states[1:]]
    return [*output.encoder_hidden_states[1:], *output.decoder_hidden_states[1:]]
