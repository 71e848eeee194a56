"""A forward pass without padding: a batch's texts are packed end to end.

It computes with the stock model's own modules, so the weights and their names stay as they are.
"""

from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

from winning_tickets.devices.compute import Tensors
from winning_tickets.models.families import Family, LayerPaths


class Layer(NamedTuple):
    """The modules that a family's `LayerPaths` point to."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_dropout: nn.Dropout
    attention_output: nn.Linear
    attention_output_dropout: nn.Dropout
    attention_norm: nn.LayerNorm
    feed_forward_in: nn.Linear
    activation: Callable[[Tensor], Tensor]
    feed_forward_out: nn.Linear
    feed_forward_dropout: nn.Dropout
    feed_forward_norm: nn.LayerNorm


class PackedModel:
    def __init__(self, model: Any, family: Family, compiled: bool = False) -> None:
        self._model, self._family = model, family
        self._heads = model.config.num_attention_heads
        layers = model.base_model.get_submodule(family.layers)
        self._layers = [_modules_of(layer, family.paths) for layer in layers]
        # One compilation serves all layers and all shapes.
        self._layer = torch.compile(_layer, dynamic=True) if compiled else _layer

    def __call__(self, batch: Tensors) -> Tensor:
        """The logits of a batch from `packed_inputs`."""
        (first_tokens,) = deque(self.hidden_states(batch), maxlen=1)
        return self.head(first_tokens)

    def hidden_states(self, batch: Tensors) -> Iterator[Tensor]:
        """Each layer's output. That of the last layer has only each text's first token."""
        base = self._model.base_model
        segments = batch["segments"][None] if "segments" in batch else None
        hidden = self._family.embed(
            base, batch["tokens"][None], batch["positions"][None], segments
        )[0]
        for layer in self._layers[:-1]:
            hidden = self._layer(layer, self._heads, hidden, batch)
            yield hidden
        yield _last_layer(self._layers[-1], self._heads, hidden, batch)

    def head(self, first_tokens: Tensor) -> Tensor:
        return self._family.head(self._model, first_tokens)


def _modules_of(layer: nn.Module, paths: LayerPaths) -> Layer:
    modules: dict[str, Any] = {
        name: attrgetter(path)(layer) if path else nn.Dropout(0)
        for name, path in paths._asdict().items()
    }
    return Layer(**modules)


def _layer(layer: Layer, heads: int, hidden: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (tokens, size)."""
    projected = _by_text(_project(hidden, layer.query, layer.key, layer.value), batch)
    attended = _attend(layer, heads, batch, *projected.chunk(3, dim=-1)).flatten(0, 1)
    if "cells" in batch:
        attended = attended.index_select(0, batch["cells"])
    return _after_attention(layer, hidden, attended)


def _last_layer(layer: Layer, heads: int, hidden: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (texts, size), since the head reads only each text's first token."""
    first_tokens = hidden.index_select(0, batch["grid"][:, 0])
    key, value = _by_text(_project(hidden, layer.key, layer.value), batch).chunk(2, dim=-1)
    attended = _attend(layer, heads, batch, layer.query(first_tokens)[:, None], key, value)
    return _after_attention(layer, first_tokens, attended[:, 0])


def _project(hidden: Tensor, *parts: nn.Linear) -> Tensor:
    """Apply several linear layers in one matrix product."""
    return linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))


def _by_text(tokens: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to the padded (texts, width, size), which only attention needs."""
    if "cells" in batch:
        tokens = tokens.index_select(0, batch["grid"].flatten())
    return tokens.view(*batch["grid"].shape, -1)


def _attend(layer: Layer, heads: int, batch: Tensors, *query_key_value: Tensor) -> Tensor:
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in query_key_value)
    attended = scaled_dot_product_attention(
        query,
        key,
        value,
        attn_mask=batch["real"][:, None, None] if "real" in batch else None,
        dropout_p=layer.attention_dropout.p if layer.attention_dropout.training else 0.0,
    )
    return attended.transpose(1, 2).flatten(2)


def _after_attention(layer: Layer, hidden: Tensor, attended: Tensor) -> Tensor:
    """The output projection and the feed-forward block, each with its residual and norm."""
    update = dropout(layer.attention_output(attended), layer.attention_output_dropout)
    hidden = layer.attention_norm(hidden + update)
    update = layer.feed_forward_out(layer.activation(layer.feed_forward_in(hidden)))
    output: Tensor = layer.feed_forward_norm(hidden + dropout(update, layer.feed_forward_dropout))
    return output


def dropout(values: Tensor, module: nn.Dropout) -> Tensor:
    """Dropout that draws 16 random bits for each value on a CPU.

    torch's own draws 64, which takes an eighth of the time of a training step.
    """
    if values.is_cuda or not (module.training and 0 < module.p < 0.99):
        dropped: Tensor = module(values)
        return dropped
    bits = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
    kept = draws >= round(module.p * 2**16) - 2**15
    return values * kept.to(values.dtype) / (1 - module.p)
