"""A batch of examples as a model's inputs."""

import numpy as np
from numpy.typing import NDArray

from winning_tickets.devices.compute import Arrays
from winning_tickets.models.examples import Examples, Rows


def padded_inputs(examples: Examples, rows: Rows) -> Arrays:
    """For a stock model: a row for each text, padded to the longest."""
    lengths = examples.lengths[rows, None]  # (texts, 1)
    width = lengths.max()
    positions = np.arange(width) - (width - lengths if examples.vocabulary.pad_left else 0)
    real = (positions >= 0) & (positions < lengths)  # (texts, width)
    places = examples.starts[rows, None] + positions
    tokens = examples.tokens.take(places, mode="clip")
    inputs = {
        "input_ids": np.where(real, tokens, examples.vocabulary.pad_id),
        "attention_mask": real,
    }
    if examples.segments is not None:
        inputs["token_type_ids"] = real * examples.segments.take(places, mode="clip")
    return {name: array.astype(np.int64) for name, array in inputs.items()}


def packed_inputs(examples: Examples, rows: Rows, few_shapes: bool = False) -> Arrays:
    """The texts end to end, as `tokens`, their `positions` and, for pairs, their `segments`.

    Attention needs them as a padded grid of (texts, width). `grid` is the index of each cell's
    token, `real` says which cells have one, and `cells` is the index of each token's cell. The
    last two are left out if no cell is padding.

    CUDA graphs and compiled code want `few_shapes`. Then the width is rounded up, and filler
    tokens are added at the end, to which no text attends.
    """
    lengths = examples.lengths[rows]
    total, width = int(lengths.sum()), int(lengths.max())
    room, width = (
        (rounded_up(total, digits=5), -(-width // 8) * 8) if few_shapes else (total, width)
    )
    real = np.arange(width) < lengths[:, None]
    texts, positions = real.nonzero()
    places = examples.starts[rows][texts] + positions
    per_token = {"tokens": examples.tokens[places].astype(np.int64), "positions": positions}
    if examples.segments is not None:
        per_token["segments"] = examples.segments[places].astype(np.int64)
    per_cell = {"grid": np.where(real, real.cumsum().reshape(real.shape) - 1, 0)}
    if few_shapes or not real.all():
        per_token["cells"], per_cell["real"] = np.flatnonzero(real), real
    return {name: np.resize(array, room) for name, array in per_token.items()} | per_cell


def attention_bands(lengths: NDArray[np.int64], pairs_worth_a_band: int) -> Arrays:
    """Narrower grids for a packed batch's attention, each of texts of like length.

    A band has a `grid` and a `real` of its own. `band_cells` is the index of each token's cell in
    all bands together. There are none if the batch's one grid wastes little.
    """
    bands = of_like_cost(lengths**2, pairs_worth_a_band)
    if len(bands) == 1:
        return {}
    starts, cells = lengths.cumsum() - lengths, np.empty(lengths.sum(), np.int64)
    arrays, cells_before = {"band_cells": cells}, 0
    for number, texts in enumerate(bands):
        positions = np.arange(lengths[texts].max())
        real = positions < lengths[texts, None]
        grid = np.where(real, starts[texts, None] + positions, 0)
        cells[grid[real]] = cells_before + np.flatnonzero(real)
        cells_before += real.size
        arrays |= {f"grid{number}": grid, f"real{number}": real}
    return arrays


def of_like_cost(costs: NDArray[np.int64], least_saving: int) -> list[Rows]:
    """Groups the indices of texts, each of which costs as much as the costliest in its group."""

    def divided(texts: Rows) -> list[Rows]:
        # What the cheapest 1, 2, ... texts would save in a group of their own.
        savings = np.arange(1, len(texts) + 1) * (costs[texts[-1]] - costs[texts])
        if savings.max() <= least_saving:
            return [texts]
        end = savings.argmax() + 1
        return divided(texts[:end]) + divided(texts[end:])

    return divided(np.argsort(costs, kind="stable"))


def rounded_up(count: int, digits: int, least_step: int = 1) -> int:
    """To so many significant binary digits. Five add a sixteenth at most."""
    step = max(least_step, 1 << max(0, count.bit_length() - digits))
    return -(-count // step) * step
