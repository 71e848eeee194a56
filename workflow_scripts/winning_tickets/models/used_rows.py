"""Training only those rows of the word embeddings that the data uses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from winning_tickets.models.examples import Examples


class UsedRows:
    """Takes the other rows out of a model. With no gradient, AdamW would only decay them."""

    def __init__(self, model: Any, splits: Iterable[Examples]) -> None:
        embedding: nn.Embedding = model.get_input_embeddings()
        self._name = next(n for n, p in model.named_parameters() if p is embedding.weight)
        self._whole = embedding.weight.detach()

        used = np.zeros(len(self._whole), bool)
        for examples in splits:
            used[examples.tokens] = used[examples.vocabulary.pad_id] = True
        if embedding.padding_idx is not None:
            used[embedding.padding_idx] = True
            embedding.padding_idx = int(used[: embedding.padding_idx].sum())
        self._used = torch.from_numpy(used)

        embedding.weight = nn.Parameter(self._whole[self._used])
        # An unused token gets a row past the end, so that it fails and does not pass for another.
        rows = torch.where(self._used, self._used.cumsum(0) - 1, len(used))
        embedding.register_buffer("row_of_token", rows, persistent=False)
        embedding.register_forward_pre_hook(lambda module, ids: module.row_of_token[ids[0]])

    def widened(self, weights: dict[str, Tensor], decay: float) -> dict[str, Tensor]:
        """The whole model's weights, given what weight decay has left of an untrained one."""
        whole = self._whole * decay
        whole[self._used] = weights[self._name]
        return weights | {self._name: whole}
