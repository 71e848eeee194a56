"""A known family's forward pass in ONNX's standard operators, for a padded batch in fp32.

A trace of torch's pass spends more nodes on shapes than on arithmetic, and in a small model they
take as much time. Here every shape is a constant.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from onnx import TensorProto
from torch import Tensor, nn

from winning_tickets.export.graphs.graph import Graph
from winning_tickets.models.families import family_of
from winning_tickets.models.forward import Block, ForwardPass
from winning_tickets.models.layers import Layer, known_family

# By their names in transformers.
_ACTIVATIONS: dict[str, Callable[[Graph, str], str]] = {
    "gelu": lambda graph, x: graph.node("Gelu", x),
    "relu": lambda graph, x: graph.node("Relu", x),
    "tanh": lambda graph, x: graph.node("Tanh", x),
    **dict.fromkeys(
        ["silu", "swish"], lambda graph, x: graph.node("Mul", x, graph.node("Sigmoid", x))
    ),
    **dict.fromkeys(
        ["gelu_new", "gelu_fast", "gelu_pytorch_tanh"],
        lambda graph, x: graph.node("Gelu", x, approximate="tanh"),
    ),
}


def can_be_written(model: Any) -> bool:
    family = family_of(model.config)
    return family is not None and getattr(model.config, family.activation_key) in _ACTIVATIONS


class Encoder:
    """Each method adds nodes to the graph. Hidden states are (texts, tokens, width)."""

    def __init__(self, model: Any, graph: Graph, inputs: dict[str, str]) -> None:
        self._model, self._family = model, known_family(model)
        self._graph, self._node, self._inputs = graph, graph.node, inputs

    @torch.no_grad()
    def logits(self) -> str:
        hidden = self._embedded()
        for block in ForwardPass(self._model).blocks:
            hidden = self._through(block, hidden)
        inner, output = map(self._model.get_submodule, self._family.head_matrices)
        features = _ACTIVATIONS[self._family.head_activation](
            self._graph, self.linear(hidden, inner.weight, inner.bias)
        )
        return self._node("Flatten", self.linear(features, output.weight, output.bias))

    def linear(self, states: str, weight: Tensor, bias: Tensor) -> str:
        return self._node("Add", self._node("MatMul", states, weight.T), bias)

    def from_neurons(self, neurons: str, output: nn.Linear) -> str:
        return self.linear(neurons, output.weight, output.bias)

    def look_up(self, table: Tensor, ids: str) -> str:
        return self._node("Gather", table, ids)

    def attend(self, layer: Layer, asking: str, hidden: str) -> str:
        """`asking` is `hidden`, or its first tokens."""

        def by_head(states: str, matrix: nn.Linear, order: list[int], scale: float = 1) -> str:
            features = self.linear(states, scale * matrix.weight, scale * matrix.bias)
            heads = self._node("Reshape", features, [0, 0, layer.heads, layer.head_size])
            return self._node("Transpose", heads, perm=order)

        query = by_head(asking, layer.query, [0, 2, 1, 3], layer.head_size**-0.5)
        scores = self._node("MatMul", query, by_head(hidden, layer.key, [0, 2, 3, 1]))
        weights = self._node("Softmax", self._node("Add", scores, self._against_padding))
        attended = self._node("MatMul", weights, by_head(hidden, layer.value, [0, 2, 1, 3]))
        by_token = self._node("Transpose", attended, perm=[0, 2, 1, 3])
        return self._node("Reshape", by_token, [0, 0, layer.query.out_features])

    @cached_property
    def _against_padding(self) -> str:
        mask = self._node("Unsqueeze", self._inputs["attention_mask"], [1, 2])
        return self._node("Gather", torch.tensor([torch.finfo().min, 0]), mask)

    def _embedded(self) -> str:
        base, ids = self._model.base_model, self._inputs["input_ids"]
        tables = base.embeddings
        summed = self.look_up(tables.word_embeddings.weight, ids)
        positions = tables.position_embeddings.weight
        if segments := getattr(tables, "token_type_embeddings", None):
            if given := self._inputs.get("token_type_ids"):
                summed = self._node("Add", summed, self._node("Gather", segments.weight, given))
            else:
                positions = positions + segments.weight[0]
        hidden = self._normed(
            self._node("Add", summed, self._positions(positions)), tables.LayerNorm
        )
        if projecting := getattr(base, "embeddings_project", None):
            return self.linear(hidden, projecting.weight, projecting.bias)
        return hidden

    def _positions(self, table: Tensor) -> str:
        ids = self._inputs["input_ids"]
        if not self._family.counts_from_pad_id:
            return self._node("Slice", table, [0], self._node("Shape", ids, start=1))
        pad_id = self._model.base_model.embeddings.padding_idx
        counts = self._node(
            "Cast", self._node("Not", self._node("Equal", ids, pad_id)), to=TensorProto.INT64
        )
        return self._node(
            "Gather", table[pad_id:], self._node("Mul", self._node("CumSum", counts, 1), counts)
        )

    def _through(self, block: Block, hidden: str) -> str:
        layer, output, residual = block.layer, block.sublayer.output, hidden
        if block.keeps_first_tokens:
            residual = self._node("Slice", hidden, [0], [1], [1])
        update: Any = output.bias
        if block.sublayer.units and block.is_attention:
            update = self.linear(self.attend(layer, residual, hidden), output.weight, output.bias)
        elif block.sublayer.units:
            activation = _ACTIVATIONS[getattr(self._model.config, self._family.activation_key)]
            inner = self.linear(hidden, layer.feed_forward_in.weight, layer.feed_forward_in.bias)
            update = self.from_neurons(activation(self._graph, inner), output)
        return self._normed(self._node("Add", update, residual), block.sublayer.norm)

    def _normed(self, states: str, norm: Any) -> str:
        return self._node("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)
