"""A model as a function from a tokenizer's padded batch to logits, which is what ONNX traces."""

from typing import Any

import torch
from torch import Tensor, nn

from winning_tickets.models.families import family_of
from winning_tickets.models.layers import last_with_heads, layers_of


class PaddedModel(nn.Module):
    """Unlike a stock model, it takes cut layers, and leaves out what the head never reads."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        if not (family := family_of(self.model.config)):
            logits: Tensor = self.model(**inputs).logits
            return logits
        tokens, real = inputs["input_ids"], inputs["attention_mask"].bool()
        positions = torch.arange(tokens.shape[1])[None]
        hidden = family.embed(
            self.model.base_model, tokens, positions, inputs.get("token_type_ids")
        )
        layers = layers_of(self.model)
        for index, layer in enumerate(layers):
            all_tokens, attended = hidden, None
            if index == last_with_heads(layers):
                hidden = hidden[:, :1]
            if layer.heads:
                key, value = layer.key(all_tokens), layer.value(all_tokens)
                attended = layer.attend(real, layer.query(hidden), key, value)
            hidden = layer.after_attention(hidden, attended)
        return family.head(self.model, hidden[:, 0])
