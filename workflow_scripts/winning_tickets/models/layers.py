"""The layers of a model whose family has a record, and what they compute.

A layer may have fewer heads and neurons than its config says, or none: its matrices decide.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from winning_tickets.models.families import Family, family_of


class Sublayer(NamedTuple):
    """Attention or feed-forward: norm(input + output(features)). Its units are heads or neurons."""

    # The matrices that make the features. A unit has `unit_size` rows in each.
    inputs: tuple[nn.Linear, ...]
    output: nn.Linear
    dropout: nn.Dropout
    norm: Callable[[Tensor], Tensor]
    unit_size: int

    def sum(self, residual: Tensor, features: Tensor | None) -> Tensor:
        """The input of the norm. A sublayer without units adds only its bias."""
        update = self.output.bias if features is None else self.output(features)
        return residual + dropout(update, self.dropout)

    @property
    def units(self) -> int:
        return self.output.in_features // self.unit_size

    @property
    def weights_per_unit(self) -> int:
        return (len(self.inputs) + 1) * self.unit_size * self.output.out_features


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
    head_size: int

    @property
    def heads(self) -> int:
        return self.query.out_features // self.head_size

    @property
    def attention(self) -> Sublayer:
        inputs = self.query, self.key, self.value
        after = self.attention_output, self.attention_output_dropout, self.attention_norm
        return Sublayer(inputs, *after, self.head_size)

    @property
    def feed_forward(self) -> Sublayer:
        after = self.feed_forward_out, self.feed_forward_dropout, self.feed_forward_norm
        return Sublayer((self.feed_forward_in,), *after, 1)

    def by_head(self, features: Tensor) -> Tensor:
        """(texts, tokens, features) to (texts, heads, tokens, head size)."""
        return torch.unflatten(features, -1, (self.heads, self.head_size)).transpose(1, 2)

    def attend(self, real: Tensor | None, *query_key_value: Tensor) -> Tensor:
        """Each is (texts, tokens, features). `real` says which tokens are no padding."""
        query, key, value = map(self.by_head, query_key_value)
        attention = scaled_dot_product_attention if query.is_cuda else _attention_in_fp32
        attended = attention(
            query,
            key,
            value,
            attn_mask=None if real is None else real[:, None, None],
            dropout_p=self.attention_dropout.p if self.attention_dropout.training else 0.0,
        )
        return attended.transpose(1, 2).flatten(2)


def _attention_in_fp32(*query_key_value: Tensor, **options: Any) -> Tensor:
    """On a CPU, its backward pass takes two to seven times as long in bf16."""
    dtype = torch.promote_types(query_key_value[0].dtype, torch.float32)
    query, key, value = (part.to(dtype) for part in query_key_value)
    with torch.autocast("cpu", enabled=False):
        return scaled_dot_product_attention(query, key, value, **options)


def known_family(model: Any) -> Family:
    family = family_of(model.config)
    assert family, "Only models with a record get here."
    return family


def layer_list(model: Any) -> nn.ModuleList:
    layers: nn.ModuleList = model.base_model.get_submodule(known_family(model).layers)
    return layers


def layers_of(model: Any) -> list[Layer]:
    head_size = model.config.hidden_size // model.config.num_attention_heads

    def modules_of(layer: nn.Module) -> dict[str, Any]:
        paths = known_family(model).paths._asdict().items()
        return {name: attrgetter(path)(layer) if path else nn.Dropout(0) for name, path in paths}

    return [Layer(**modules_of(layer), head_size=head_size) for layer in layer_list(model)]


def sublayers_of(model: Any) -> list[Sublayer]:
    return [part for layer in layers_of(model) for part in (layer.attention, layer.feed_forward)]


def dropout(values: Tensor, module: nn.Dropout) -> Tensor:
    """Dropout that draws 16 random bits for each value on a CPU.

    torch's own draws 64, which takes an eighth of the time of a training step.
    """
    if (
        values.is_cuda
        or torch.compiler.is_compiling()
        or not (module.training and 0 < module.p < 0.99)
    ):
        dropped: Tensor = module(values)
        return dropped
    bits = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
    kept = draws >= round(module.p * 2**16) - 2**15
    return values * kept.to(values.dtype) / (1 - module.p)
