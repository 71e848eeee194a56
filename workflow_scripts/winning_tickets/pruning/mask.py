"""A mask says which weights are pruned."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from winning_tickets.pruning.mask_file import read_bits, read_shapes, write_mask


@dataclass(frozen=True)
class Mask:
    """For each prunable matrix, by name, True where the weight is pruned."""

    pruned: dict[str, Tensor]

    @classmethod
    def keeping(cls, weights: Mapping[str, Tensor]) -> Self:
        """The mask that prunes none of these weights."""
        return cls({name: torch.zeros_like(w, dtype=torch.bool) for name, w in weights.items()})

    def save(self, path: Path) -> None:
        write_mask(path, {name: ~pruned.cpu().numpy() for name, pruned in self.pruned.items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        pruned = {}
        for name, shape in read_shapes(path).items():
            kept = np.unpackbits(read_bits(path, name), count=math.prod(shape))
            pruned[name] = torch.from_numpy(kept == 0).reshape(shape)
        return cls(pruned)


def count_zeros(weights: Mapping[str, Tensor]) -> int:
    return sum(int((weight == 0).sum()) for weight in weights.values())
