"""Batches of texts of like length, and a batch as a model's inputs."""

import numpy as np

from winning_tickets.training.compute import Arrays
from winning_tickets.training.examples import Examples, Rows

# Sorting within pools, and not the whole split, gives a text new neighbours in each epoch.
_BATCHES_IN_A_POOL = 50
# Prediction keeps nothing for a backward pass, so it has room for more texts.
_PREDICTED_FOR_ONE_TRAINED = 4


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
    return _chunks(
        np.argsort(examples.lengths, kind="stable"), _PREDICTED_FOR_ONE_TRAINED * batch_size
    )


def padded_inputs(examples: Examples, rows: Rows) -> Arrays:
    """For a stock model."""
    lengths = examples.lengths[rows, None]  # (texts, 1)
    width = lengths.max()
    positions = np.arange(width) - (width - lengths if examples.vocabulary.pad_left else 0)
    real = (positions >= 0) & (positions < lengths)  # (texts, width)
    tokens = examples.tokens.take(examples.starts[rows, None] + positions, mode="clip")
    return {
        "input_ids": np.where(real, tokens, examples.vocabulary.pad_id).astype(np.int64),
        "attention_mask": real.astype(np.int64),
    }


def packed_inputs(examples: Examples, rows: Rows, few_shapes: bool = False) -> Arrays:
    """The texts end to end, as `tokens` and their `positions`.

    Attention sees them as a grid of (texts, width): `grid` is each cell's token, `real` whether it
    has one, and `cells` each token's cell. The last two are left out if the tokens fill the grid.
    For `few_shapes`, both the width and the tokens are filled up, with what no text attends to.
    """
    lengths = examples.lengths[rows]
    total, width = int(lengths.sum()), int(lengths.max())
    room, width = (_coarse(total), -(-width // 8) * 8) if few_shapes else (total, width)
    real = np.arange(width) < lengths[:, None]
    texts, positions = real.nonzero()
    tokens = examples.tokens[examples.starts[rows][texts] + positions].astype(np.int64)
    per_token = {"tokens": tokens, "positions": positions}
    per_cell = {"grid": np.where(real, real.cumsum().reshape(real.shape) - 1, 0)}
    if few_shapes or not real.all():
        per_token["cells"], per_cell["real"] = np.flatnonzero(real), real
    return {name: np.resize(array, room) for name, array in per_token.items()} | per_cell


def _coarse(count: int) -> int:
    """Rounded up to five binary digits, which adds a sixteenth at most."""
    step = 1 << max(0, count.bit_length() - 5)
    return -(-count // step) * step


def _chunks(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
