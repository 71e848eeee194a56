"""Running a model on batches, in parts where one is too large for the GPU."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.internals.transformers_api import reads_last_token
from winning_tickets.models.capacity import Capacity
from winning_tickets.models.examples import Examples, Rows, in_order_of_rows, prediction_batches
from winning_tickets.models.families import family_of
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.inputs import (
    attention_bands,
    of_like_cost,
    packed_inputs,
    padded_inputs,
)
from winning_tickets.models.packed import with_fillers

T = TypeVar("T")

# Prediction keeps nothing for a backward pass, so its batches can be this many times larger.
_PREDICTION_BATCH_FACTOR = 4
# The padding that must be saved to repay one more pass through a stock model, or one more call of
# attention in each layer. On a GPU these are calculated from the time that launching kernels takes.
_TOKENS_WORTH_A_PART = {"cpu": 150, "cuda": 6000}
_PAIRS_WORTH_A_BAND = {"cpu": 2000, "cuda": 2_000_000}


class Classifier:
    def __init__(self, model: Any, compute: Compute, mixes_lengths: bool = False) -> None:
        """With `mixes_lengths`, it avoids padding a batch's short texts to its long ones."""
        self.model, self._mixes_lengths = model, mixes_lengths
        self._compute = compute
        family = family_of(model.config)
        self.is_packed = family is not None
        self._packed = ForwardPass(model, compute.compiled) if family else None
        self._reads_last_token = reads_last_token(model)
        self._few_shapes = compute.graphs or compute.compiled
        self.capacity = Capacity()

    def inputs(self, examples: Examples, rows: Rows) -> Tensors:
        if self._packed:
            arrays = packed_inputs(examples, rows, self._few_shapes)
            if self._mixes_lengths and not self._few_shapes:
                worth = _PAIRS_WORTH_A_BAND[self._compute.device.type]
                arrays = {**arrays, **attention_bands(examples.lengths[rows], worth)}
        else:
            arrays = padded_inputs(examples, rows)
        return self._compute.send({**arrays, "labels": examples.labels[rows]})

    def logits(self, inputs: Tensors) -> Tensor:
        with self._compute.autocast():
            if self._packed and self._fills_batches:
                return self._packed_states(inputs)[0].float()
            if self._packed:
                return self._packed(inputs).float()
            output = self.model(**_without_labels(inputs))
        logits: Tensor = output.logits
        return logits.float()

    def logits_and_hidden(self, inputs: Tensors) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each layer's output as (tokens, size), without padding.

        The last layer's has one token for each text: the one that the head reads. The rows of
        filler tokens are zero, since a CUDA graph needs a fixed shape and cannot drop them.
        """
        with self._compute.autocast():
            logits, hidden = (
                self._packed_states(inputs) if self._packed else self._stock_states(inputs)
            )
        return logits.float(), [state.float() for state in hidden]

    @property
    def _fills_batches(self) -> bool:
        return self._compute.keeps_kernels and torch.is_grad_enabled()

    def _packed_states(self, inputs: Tensors) -> tuple[Tensor, list[Tensor]]:
        assert self._packed
        if self._fills_batches:
            *inner, last = self._packed.hidden_states(with_fillers(inputs))
            inner = [state[: len(inputs["tokens"])] for state in inner]
            return self._packed.head(last), [*inner, last]
        *inner, last = self._packed.hidden_states(inputs)
        if self._few_shapes:
            places = torch.arange(len(inputs["tokens"]), device=last.device)
            is_filler = places[:, None] >= inputs["real"].sum()
            inner = [state.masked_fill(is_filler, 0) for state in inner]
        return self._packed.head(last), [*inner, last]

    def _stock_states(self, inputs: Tensors) -> tuple[Tensor, list[Tensor]]:
        real = inputs["attention_mask"]
        output = self.model(**_without_labels(inputs), output_hidden_states=True)
        *inner, last = (state[real.bool()] for state in _layer_outputs(output))
        lengths = real.sum(dim=1)
        ends = lengths.cumsum(dim=0)
        read_by_head = ends - 1 if self._reads_last_token else ends - lengths
        return output.logits, [*inner, last[read_by_head]]

    @torch.no_grad()
    def predict(self, examples: Examples, batch_size: int, tick: Callable[[], None]) -> Tensor:
        """Logits in the order of the rows. `tick` is called after each batch."""

        def join(parts: list[Rows]) -> Tensor:
            return torch.cat([self.logits(self.inputs(examples, part)) for part in parts])

        self.model.eval()
        size = _PREDICTION_BATCH_FACTOR * batch_size
        batches = prediction_batches(examples, size, may_pad=self.is_packed)
        logits = []
        for batch in batches:
            logits.append(self.in_parts(join, examples, batch))
            tick()
        found = torch.cat(logits).cpu()[in_order_of_rows(batches)]
        overflowed = ~found.isfinite().all(dim=1)
        if self._compute.precision == "fp16" and overflowed.any():
            in_fp32 = Classifier(self.model, Compute(self._compute.device))
            again = examples.take(overflowed.nonzero()[:, 0].numpy())
            found[overflowed] = in_fp32.predict(again, batch_size, tick)
        return found

    def in_parts(self, work: Callable[[list[Rows]], T], examples: Examples, batch: Rows) -> T:
        """Call `work` on the batch in parts of like length, and in smaller ones until they fit."""
        parts = [batch]
        if self._mixes_lengths and not self._packed:
            worth = _TOKENS_WORTH_A_PART[self._compute.device.type]
            parts = [batch[part] for part in of_like_cost(examples.lengths[batch], worth)]
        return self.capacity.fit(work, parts, examples.lengths)


def _without_labels(inputs: Tensors) -> Tensors:
    return {name: tensor for name, tensor in inputs.items() if name != "labels"}


def _layer_outputs(output: Any) -> list[Tensor]:
    """transformers puts the embeddings' output first, which is no layer's."""
    if "hidden_states" in output:
        return [*output.hidden_states[1:]]
    return [*output.encoder_hidden_states[1:], *output.decoder_hidden_states[1:]]
