"""A forward pass without padding: a batch's texts are packed end to end.

It computes with the stock model's own modules, so the weights and their names stay as they are.
"""

from collections import deque
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from winning_tickets.devices.compute import Tensors
from winning_tickets.internals.torch_api import compile_for_any_shape
from winning_tickets.models.families import Family
from winning_tickets.models.layers import Layer, last_with_heads, layers_of


class PackedModel:
    def __init__(self, model: Any, family: Family, compiled: bool = False) -> None:
        self._model, self._family = model, family
        self.layers = layers_of(model)
        self.last_with_heads = last_with_heads(self.layers)
        self._compiled_layer = compile_for_any_shape(_layer) if compiled else None

    def __call__(self, batch: Tensors) -> Tensor:
        """The logits of a batch from `packed_inputs`."""
        (last,) = deque(self.hidden_states(batch), maxlen=1)
        return self.head(last)

    def embed(self, batch: Tensors) -> Tensor:
        segments = batch["segments"][None] if "segments" in batch else None
        return self._family.embed(
            self._model.base_model, batch["tokens"][None], batch["positions"][None], segments
        )[0]

    def hidden_states(self, batch: Tensors) -> Iterator[Tensor]:
        """Each layer's output up to the last with heads, then the final first tokens."""
        hidden, apply = self.embed(batch), _layer
        # One compilation serves all layers and shapes. A pass without gradients, a batch of one
        # text and an input that is a view would each need their own.
        if self._compiled_layer and torch.is_grad_enabled() and len(batch["grid"]) > 1:
            hidden, apply = hidden.clone(), self._compiled_layer
        for layer in self.layers[: self.last_with_heads]:
            hidden = apply(layer, hidden, batch)
            yield hidden
        layer, *without_heads = self.layers[self.last_with_heads :]
        first = first_tokens(hidden, batch)
        first = layer.after_attention(first, attend_from_first(layer, first, hidden, batch))
        for layer in without_heads:
            first = layer.after_attention(first, None)
        yield first

    def head(self, first: Tensor) -> Tensor:
        return self._family.head(self._model, first)

    def last_attention(self, one_text: Tensors) -> Tensor:
        """How much the first token attends to each token in the last heads: (heads, tokens)."""
        *_, hidden, _ = self.embed(one_text), *self.hidden_states(one_text)
        layer = self.layers[self.last_with_heads]
        query, key = (
            layer.by_head(layer.query(hidden[None, :1])),
            layer.by_head(layer.key(hidden[None])),
        )
        weights: Tensor = (query @ key.mT / layer.head_size**0.5).softmax(dim=-1)
        return weights[0, :, 0]


def first_tokens(hidden: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (texts, size)."""
    return hidden.index_select(0, batch["grid"][:, 0])


def attend(layer: Layer, hidden: Tensor, batch: Tensors) -> Tensor | None:
    """The heads' features for every token."""
    if not layer.heads:
        return None
    projected = _project(hidden, layer.query, layer.key, layer.value)
    if "band_cells" in batch:
        return _attend_in_bands(layer, projected, batch)
    projected = _by_text(projected, batch)
    attended = layer.attend(batch.get("real"), *projected.chunk(3, dim=-1)).flatten(0, 1)
    return attended.index_select(0, batch["cells"]) if "cells" in batch else attended


def attend_from_first(layer: Layer, first: Tensor, hidden: Tensor, batch: Tensors) -> Tensor | None:
    """The heads' features for each text's first token."""
    if not layer.heads:
        return None
    key, value = _by_text(_project(hidden, layer.key, layer.value), batch).chunk(2, dim=-1)
    return layer.attend(batch.get("real"), layer.query(first)[:, None], key, value)[:, 0]


def _attend_in_bands(layer: Layer, projected: Tensor, batch: Tensors) -> Tensor:
    numbers = takewhile(lambda number: f"grid{number}" in batch, count())
    grids, reals = zip(*((batch[f"grid{n}"], batch[f"real{n}"]) for n in numbers), strict=True)
    # One look-up serves all bands, since each would get a gradient as large as `projected`.
    cells = projected.index_select(0, torch.cat([grid.flatten() for grid in grids]))
    attended = [
        layer.attend(real, *band.view(*real.shape, -1).chunk(3, dim=-1)).flatten(0, 1)
        for band, real in zip(cells.split([real.numel() for real in reals]), reals, strict=True)
    ]
    return torch.cat(attended).index_select(0, batch["band_cells"])


def _layer(layer: Layer, hidden: Tensor, batch: Tensors) -> Tensor:
    return layer.after_attention(hidden, attend(layer, hidden, batch))


def _project(hidden: Tensor, *parts: nn.Linear) -> Tensor:
    """Apply several linear layers in one matrix product."""
    return linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))


def _by_text(tokens: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to the padded (texts, width, size), which only attention needs."""
    if "cells" in batch:
        tokens = tokens.index_select(0, batch["grid"].flatten())
    return tokens.view(*batch["grid"].shape, -1)
