"""BERT, RoBERTa and DistilBERT on texts that are packed end to end, with no padding.

This computes with a stock model's own modules, so its weights and their names stay as they are.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, relu, scaled_dot_product_attention
from transformers import PreTrainedConfig

from winning_tickets.training.compute import Tensors, dropout


class Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_dropout: nn.Dropout
    mix: nn.Linear
    mix_dropout: nn.Dropout
    mix_norm: nn.LayerNorm
    up: nn.Linear
    activation: Callable[[Tensor], Tensor]
    down: nn.Linear
    down_dropout: nn.Dropout
    down_norm: nn.LayerNorm


def can_pack(config: PreTrainedConfig) -> bool:
    is_encoder = not getattr(config, "is_decoder", False)
    return is_encoder and config.model_type in ("bert", "roberta", "distilbert")


class PackedModel:
    def __init__(self, model: Any, compiled: bool = False) -> None:
        self._model, self._family = model, model.config.model_type
        self._heads = model.config.num_attention_heads
        base = model.base_model
        if self._family == "distilbert":
            self._layers = [_distilbert_layer(layer) for layer in base.transformer.layer]
        else:
            self._layers = [_bert_layer(layer) for layer in base.encoder.layer]
        self._first_position = base.embeddings.padding_idx + 1 if self._family == "roberta" else 0
        # One compilation serves all layers and all shapes.
        self._layer = torch.compile(_layer, dynamic=True) if compiled else _layer

    def __call__(self, batch: Tensors) -> Tensor:
        """The logits of a batch from `packed_inputs`."""
        (firsts,) = deque(self.hidden_states(batch), maxlen=1)
        logits: Tensor = self.head(firsts)
        return logits

    def hidden_states(self, batch: Tensors) -> Iterator[Tensor]:
        """After each layer. The last has only each text's first token."""
        hidden = self._model.base_model.embeddings(
            input_ids=batch["tokens"][None],
            position_ids=batch["positions"][None] + self._first_position,
        )[0]
        for layer in self._layers[:-1]:
            hidden = self._layer(layer, self._heads, hidden, batch)
            yield hidden
        yield _last_layer(self._layers[-1], self._heads, hidden, batch)

    def head(self, firsts: Tensor) -> Any:
        model = self._model
        if self._family == "roberta":
            return model.classifier(firsts[:, None])
        if self._family == "bert":
            return model.classifier(model.dropout(model.base_model.pooler(firsts[:, None])))
        return model.classifier(model.dropout(relu(model.pre_classifier(firsts))))


def _layer(layer: Layer, heads: int, hidden: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (tokens, size)."""
    projected = _by_text(_project(hidden, layer.query, layer.key, layer.value), batch)
    attended = _attend(layer, heads, batch, *projected.chunk(3, dim=-1)).flatten(0, 1)
    if "cells" in batch:
        attended = attended.index_select(0, batch["cells"])
    return _finish(layer, hidden, attended)


def _last_layer(layer: Layer, heads: int, hidden: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (texts, size): the head reads only each text's first token."""
    firsts = hidden.index_select(0, batch["grid"][:, 0])
    key, value = _by_text(_project(hidden, layer.key, layer.value), batch).chunk(2, dim=-1)
    attended = _attend(layer, heads, batch, layer.query(firsts)[:, None], key, value)
    return _finish(layer, firsts, attended[:, 0])


def _project(hidden: Tensor, *parts: nn.Linear) -> Tensor:
    """In one matrix product."""
    return linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))


def _by_text(tokens: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (texts, width, size), which only attention needs."""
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


def _finish(layer: Layer, hidden: Tensor, attended: Tensor) -> Tensor:
    hidden = layer.mix_norm(hidden + dropout(layer.mix(attended), layer.mix_dropout))
    fed = layer.down(layer.activation(layer.up(hidden)))
    finished: Tensor = layer.down_norm(hidden + dropout(fed, layer.down_dropout))
    return finished


def _bert_layer(layer: Any) -> Layer:
    attention, mix, up, down = (
        *(layer.attention.self, layer.attention.output),
        *(layer.intermediate, layer.output),
    )
    return Layer(
        *(attention.query, attention.key, attention.value, attention.dropout),
        *(mix.dense, mix.dropout, mix.LayerNorm),
        *(up.dense, up.intermediate_act_fn),
        *(down.dense, down.dropout, down.LayerNorm),
    )


def _distilbert_layer(layer: Any) -> Layer:
    attention, ffn = layer.attention, layer.ffn
    return Layer(
        *(attention.q_lin, attention.k_lin, attention.v_lin, attention.dropout),
        *(attention.out_lin, nn.Dropout(0), layer.sa_layer_norm),
        *(ffn.lin1, ffn.activation),
        *(ffn.lin2, ffn.dropout, layer.output_layer_norm),
    )
