"""Steps of the forward pass on a batch from `packed_inputs`, which has its texts end to end."""

from itertools import count, takewhile
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from winning_tickets.devices.compute import Tensors
from winning_tickets.models.inputs import rounded_up
from winning_tickets.models.layers import Layer, known_family


def embed(model: Any, batch: Tensors) -> Tensor:
    segments = batch["segments"][None] if "segments" in batch else None
    tokens, positions = batch["tokens"][None], batch["positions"][None]
    return known_family(model).embed(model.base_model, tokens, positions, segments)[0]


def with_fillers(batch: Tensors) -> Tensors:
    """With tokens at the end to which no text attends, up to one of four sizes in an octave."""
    tokens = len(batch["tokens"])
    places = torch.arange(rounded_up(tokens, digits=3, least_step=64)) % tokens
    by_token = batch.keys() & {"tokens", "positions", "segments", "cells", "band_cells"}
    # Without padding a batch has no `cells`, since they are its tokens in order.
    return {"cells": places} | batch | {name: batch[name][places] for name in by_token}


def first_tokens(hidden: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to (texts, size)."""
    return hidden.index_select(0, batch["grid"][:, 0])


def attend(layer: Layer, hidden: Tensor, batch: Tensors) -> Tensor:
    projected = _project(hidden, layer.query, layer.key, layer.value)
    if "band_cells" in batch:
        return _attend_in_bands(layer, projected, batch)
    projected = _by_text(projected, batch)
    attended = layer.attend(batch.get("real"), *projected.chunk(3, dim=-1)).flatten(0, 1)
    return attended.index_select(0, batch["cells"]) if "cells" in batch else attended


def attend_from_first(layer: Layer, first: Tensor, hidden: Tensor, batch: Tensors) -> Tensor:
    key, value = _by_text(_project(hidden, layer.key, layer.value), batch).chunk(2, dim=-1)
    return layer.attend(batch.get("real"), layer.query(first)[:, None], key, value)[:, 0]


def _attend_in_bands(layer: Layer, projected: Tensor, batch: Tensors) -> Tensor:
    numbers = takewhile(lambda number: f"grid{number}" in batch, count())
    grids, reals = zip(*((batch[f"grid{n}"], batch[f"real{n}"]) for n in numbers), strict=True)
    # One look-up serves all bands, since each would get a gradient as large as `projected`.
    cells = projected.index_select(0, torch.cat([grid.flatten() for grid in grids]))
    attended = [
        layer.attend(real, *band.view(*real.shape, -1).chunk(3, dim=-1)).flatten(0, 1)
        for band, real in zip(cells.split([real.numel() for real in reals]), reals, strict=True)
    ]
    return torch.cat(attended).index_select(0, batch["band_cells"])


def _project(hidden: Tensor, *parts: nn.Linear) -> Tensor:
    """Apply several linear layers in one matrix product."""
    return linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))


def _by_text(tokens: Tensor, batch: Tensors) -> Tensor:
    """(tokens, size) to the padded (texts, width, size), which only attention needs."""
    if "cells" in batch:
        tokens = tokens.index_select(0, batch["grid"].flatten())
    return tokens.view(*batch["grid"].shape, -1)
