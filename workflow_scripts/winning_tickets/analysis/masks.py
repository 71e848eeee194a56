"""Where masks keep weights, and how far two of them agree."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winning_tickets.files import Json
from winning_tickets.pruning.mask_file import read_bits, read_shapes


def count_masks(files: Mapping[str, Path], pairs: Iterable[tuple[str, str]]) -> Json:
    """Counts the weights that each mask keeps in each matrix, and that each pair has in common."""
    shapes = read_shapes(next(iter(files.values())))
    kept: dict[str, list[int]] = {mask: [] for mask in files}
    shared = dict.fromkeys(pairs, 0)
    # A matrix at a time, so that hundreds of masks fit in memory.
    for matrix in shapes:
        bits = {mask: read_bits(path, matrix) for mask, path in files.items()}
        for mask in files:
            kept[mask].append(_popcount(bits[mask]))
        for one, other in shared:
            shared[one, other] += _popcount(bits[one] & bits[other])
    return {
        "weights": {matrix: math.prod(shape) for matrix, shape in shapes.items()},
        "kept": kept,
        "shared": {_pair_key(*pair): count for pair, count in shared.items()},
    }


def overlap(counts: Json, one: str, other: str) -> tuple[float, float]:
    """The Jaccard index of the weights that two masks keep, and the index that chance gives.

    Chance is two random masks with the same sparsity in each matrix as these.
    """
    weights = np.array(list(counts["weights"].values()), float)
    kept, other_kept = (np.array(counts["kept"][mask], float) for mask in (one, other))
    shared = kept.sum() if one == other else counts["shared"][_pair_key(one, other)]
    by_chance, total = (kept * other_kept / weights).sum(), kept.sum() + other_kept.sum()
    return shared / (total - shared), by_chance / (total - by_chance)


def _pair_key(one: str, other: str) -> str:
    return " ".join(sorted([one, other]))


def _popcount(bits: NDArray[Any]) -> int:
    # Counting bits is several times faster in 64-bit words than in bytes.
    return int(np.bitwise_count(bits if len(bits) % 8 else bits.view(np.uint64)).sum())
