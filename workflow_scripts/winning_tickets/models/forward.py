"""The forward pass of a model whose family has a record: one walk over its sublayers.

It computes with the stock model's own modules, so the weights and their names stay as they are.
Unlike the stock pass, it takes cut layers, and leaves out padding and what the head never reads.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from winning_tickets.devices.compute import Tensors
from winning_tickets.internals.torch_api import compile_for_any_shape
from winning_tickets.models import packed
from winning_tickets.models.layers import Layer, Sublayer, known_family, layers_of


class Block(NamedTuple):
    """A sublayer at its place in the pass."""

    layer: Layer
    is_attention: bool
    # From the last heads on, only a text's first token matters, since the head reads no other.
    keeps_first_tokens: bool = False

    @property
    def sublayer(self) -> Sublayer:
        return self.layer.attention if self.is_attention else self.layer.feed_forward

    def __call__(self, hidden: Tensor, batch: Tensors) -> Tensor:
        return self.sublayer.norm(self.sublayer.sum(*self.read(hidden, batch)))

    def read(self, hidden: Tensor, batch: Tensors) -> tuple[Tensor, Tensor | None]:
        """The residual, and the features that the output matrix takes. None if it has no units."""
        layer = self.layer
        residual = packed.first_tokens(hidden, batch) if self.keeps_first_tokens else hidden
        if not self.sublayer.units:
            return residual, None
        if not self.is_attention:
            return residual, layer.activation(layer.feed_forward_in(hidden))
        if self.keeps_first_tokens:
            return residual, packed.attend_from_first(layer, residual, hidden, batch)
        return residual, packed.attend(layer, hidden, batch)


def _through(blocks: tuple[Block, ...], hidden: Tensor, batch: Tensors) -> Tensor:
    for block in blocks:
        hidden = block(hidden, batch)
    return hidden


class ForwardPass:
    def __init__(self, model: Any, compiled: bool = False) -> None:
        self._model, layers = model, layers_of(model)
        self._last_with_heads = max((n for n, layer in enumerate(layers) if layer.heads), default=0)
        self.blocks = tuple(
            block
            for n, layer in enumerate(layers)
            for block in (
                Block(layer, True, keeps_first_tokens=n == self._last_with_heads),
                Block(layer, False),
            )
        )
        self._compiled = compile_for_any_shape(_through) if compiled else None

    def __call__(self, batch: Tensors) -> Tensor:
        (last,) = deque(self.hidden_states(batch), maxlen=1)
        return self.head(last)

    def embed(self, batch: Tensors) -> Tensor:
        return packed.embed(self._model, batch)

    def hidden_states(self, batch: Tensors) -> Iterator[Tensor]:
        """Each layer's output up to the last with heads, then the final first tokens."""
        hidden, through_a_layer = self.embed(batch), _through
        # One compilation serves all layers and shapes. A pass without gradients, a batch of one
        # text and an input that is a view would each need their own.
        if self._compiled and torch.is_grad_enabled() and len(batch["grid"]) > 1:
            hidden, through_a_layer = hidden.clone(), self._compiled
        for n in range(self._last_with_heads):
            yield (hidden := through_a_layer(self.blocks[2 * n : 2 * n + 2], hidden, batch))
        yield _through(self.blocks[2 * self._last_with_heads :], hidden, batch)

    def sublayer_states(self, batch: Tensors) -> Iterator[Tensor]:
        """The embeddings' output, and then every sublayer's."""
        yield (hidden := self.embed(batch))
        for block in self.blocks:
            yield (hidden := block(hidden, batch))

    def head(self, first: Tensor) -> Tensor:
        return known_family(self._model).head(self._model, first)

    def last_attention(self, one_text: Tensors) -> Tensor:
        """How much the first token attends to each token in the last heads: (heads, tokens)."""
        *_, hidden, _ = self.embed(one_text), *self.hidden_states(one_text)
        layer = self.blocks[2 * self._last_with_heads].layer
        query = layer.by_head(layer.query(hidden[None, :1]))
        key = layer.by_head(layer.key(hidden[None]))
        weights: Tensor = (query @ key.mT / layer.head_size**0.5).softmax(dim=-1)
        return weights[0, :, 0]
