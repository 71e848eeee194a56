"""A mask says which weights are pruned."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
import torch
from safetensors import safe_open
from torch import Tensor

from winning_tickets.files import write_bytes


@dataclass(frozen=True)
class Mask:
    """For each prunable matrix, by name, True where the weight is pruned."""

    pruned: dict[str, Tensor]

    def save(self, path: Path) -> None:
        """One bit a weight, 1 where it is kept."""
        bits = {name: np.packbits(~pruned.cpu().numpy()) for name, pruned in self.pruned.items()}
        shapes = {name: list(pruned.shape) for name, pruned in self.pruned.items()}
        write_bytes(path, safetensors.numpy.save(bits, metadata={"shapes": json.dumps(shapes)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        with safe_open(path, "numpy") as file:
            pruned = {}
            for name, shape in json.loads(file.metadata()["shapes"]).items():
                kept = np.unpackbits(file.get_tensor(name), count=math.prod(shape))
                pruned[name] = torch.from_numpy(kept == 0).reshape(shape)
        return cls(pruned)


def count_zeros(weights: Mapping[str, Tensor]) -> int:
    return sum(int((weight == 0).sum()) for weight in weights.values())
