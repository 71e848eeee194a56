"""Training only those rows of the word embeddings that the data uses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from winning_tickets.models.examples import Examples


class UsedRows:
    """Shrinks a model's word embeddings in place to the rows of the tokens that `splits` use.

    The other rows get no gradient, so AdamW would only apply weight decay to them.
    """

    def __init__(self, model: Any, splits: Iterable[Examples]) -> None:
        embedding: nn.Embedding = model.get_input_embeddings()
        self._name = next(n for n, weight in model.named_parameters() if weight is embedding.weight)
        self._full_table = embedding.weight.detach()

        used = np.zeros(len(self._full_table), bool)
        for examples in splits:
            used[examples.tokens] = used[examples.vocabulary.pad_id] = True
        if embedding.padding_idx is not None:
            used[embedding.padding_idx] = True
            embedding.padding_idx = int(used[: embedding.padding_idx].sum())
        self._used = torch.from_numpy(used)

        embedding.weight = nn.Parameter(self._full_table[self._used])
        # An unused token maps to an index out of range, so that looking it up raises an error.
        rows = torch.where(self._used, self._used.cumsum(0) - 1, len(used))
        embedding.register_buffer("row_of_token", rows, persistent=False)
        embedding.register_forward_pre_hook(lambda module, ids: module.row_of_token[ids[0]])

    def with_all_rows(self, weights: dict[str, Tensor], decay: float) -> dict[str, Tensor]:
        """`weights` with the full embedding table. Unused rows are scaled by the factor `decay`."""
        table = self._full_table * decay
        table[self._used] = weights[self._name]
        return weights | {self._name: table}
