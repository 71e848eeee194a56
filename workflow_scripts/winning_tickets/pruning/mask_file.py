"""A mask on disk: one bit a weight, 1 where it is kept. Reading it needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import safe_open

from winning_tickets.files import write_bytes


def write_mask(path: Path, kept: Mapping[str, NDArray[np.bool]]) -> None:
    bits = {name: np.packbits(matrix) for name, matrix in kept.items()}
    shapes = {name: matrix.shape for name, matrix in kept.items()}
    write_bytes(path, safetensors.numpy.save(bits, metadata={"shapes": json.dumps(shapes)}))


def read_shapes(path: Path) -> dict[str, list[int]]:
    """Each matrix's shape, in the model's order of parameters."""
    with safe_open(path, "numpy") as file:
        shapes: dict[str, list[int]] = json.loads(file.metadata()["shapes"])
    return shapes


def read_bits(path: Path, name: str) -> NDArray[np.uint8]:
    with safe_open(path, "numpy") as file:
        bits: NDArray[np.uint8] = file.get_tensor(name)
    return bits
