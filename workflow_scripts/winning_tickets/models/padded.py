"""The layout of a tokenizer's padded batch, which is what ONNX traces."""

from typing import Any

import torch
from torch import Tensor, nn

from winning_tickets.devices.compute import Tensors
from winning_tickets.models.families import family_of
from winning_tickets.models.forward import ForwardPass, Layout
from winning_tickets.models.layers import Layer, known_family


def _embed(model: Any, batch: Tensors) -> Tensor:
    tokens, segments = batch["input_ids"], batch.get("token_type_ids")
    positions = torch.arange(tokens.shape[1])[None]
    return known_family(model).embed(model.base_model, tokens, positions, segments)


def _attend_from(layer: Layer, asking: Tensor, hidden: Tensor, batch: Tensors) -> Tensor:
    key, value = layer.key(hidden), layer.value(hidden)
    return layer.attend(batch["real"], layer.query(asking), key, value)


PADDED = Layout(
    _embed,
    first_tokens=lambda hidden, _: hidden[:, :1],
    attend=lambda layer, hidden, batch: _attend_from(layer, hidden, hidden, batch),
    attend_from_first=_attend_from,
)


class PaddedModel(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensors) -> Tensor:
        if family_of(self.model.config):
            batch = inputs | {"real": inputs["attention_mask"].bool()}
            return ForwardPass(self.model, PADDED)(batch)
        logits: Tensor = self.model(**inputs).logits
        return logits
