"""Batches of texts of like length, each padded only to its own longest."""

import numpy as np
import torch
from torch import Tensor

from winning_tickets.training.examples import Examples, Rows

# Sorting within pools, and not the whole split, gives a text new neighbours in each epoch.
_BATCHES_IN_A_POOL = 50


def training_batches(examples: Examples, batch_size: int, seed: int, epoch: int) -> list[Rows]:
    """A function of the seed and the epoch alone, so tickets and resumed runs repeat the order."""
    random = np.random.RandomState([seed, epoch])
    batches = [
        batch
        for pool in _chunks(random.permutation(len(examples)), batch_size * _BATCHES_IN_A_POOL)
        for batch in _chunks(pool[np.argsort(examples.lengths[pool], kind="stable")], batch_size)
    ]
    return [batches[i] for i in random.permutation(len(batches))]


def prediction_batches(examples: Examples, batch_size: int) -> list[Rows]:
    return _chunks(np.argsort(examples.lengths, kind="stable"), batch_size)


def model_inputs(examples: Examples, rows: Rows, device: torch.device) -> dict[str, Tensor]:
    lengths = examples.lengths[rows, None]  # (rows, 1)
    width = lengths.max()
    positions = np.arange(width) - (width - lengths if examples.vocabulary.pad_left else 0)
    real = (positions >= 0) & (positions < lengths)  # (rows, width)
    tokens = examples.tokens.take(examples.starts[rows, None] + positions, mode="clip")
    inputs = {
        "input_ids": np.where(real, tokens, examples.vocabulary.pad_id),
        "attention_mask": real,
    }
    return {name: torch.from_numpy(array).to(device, torch.long) for name, array in inputs.items()}


def _chunks(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
