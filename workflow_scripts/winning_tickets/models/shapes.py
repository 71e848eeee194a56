"""Changing how many layers, heads and neurons a model has, in its stock modules."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from winning_tickets.models.families import family_of
from winning_tickets.models.layers import Sublayer, layer_list, layers_of, record_of, sublayers_of


def keep_units(sublayer: Sublayer, kept: Tensor) -> None:
    """Cuts out the heads or neurons for which `kept` is false."""
    features = kept.repeat_interleave(sublayer.unit_size).to(sublayer.output.weight.device)
    for matrix in sublayer.inputs:
        _replace(matrix, matrix.weight[features], matrix.bias[features])
    _replace(sublayer.output, sublayer.output.weight[:, features], sublayer.output.bias)


def keep_first_layers(model: Any, count: int) -> None:
    del layer_list(model)[count:]
    model.config.num_hidden_layers = count


def shape_of(model: Any) -> list[dict[str, int]]:
    return [
        {"heads": layer.heads, "neurons": layer.feed_forward.units} for layer in layers_of(model)
    ]


def load_weights(model: Any, path: Path) -> None:
    """Loads a run's weights. If that run was cut, the model is first cut to its shape."""
    weights = load_file(path)
    if family_of(model.config):
        names = {module: name for name, module in model.named_modules()}
        stored = [weights.get(f"{names[part.output]}.weight") for part in sublayers_of(model)]
        for sublayer, output in zip(sublayers_of(model), stored, strict=True):
            if output is not None and output.shape[1] != sublayer.output.in_features:
                keep_units(
                    sublayer, torch.arange(sublayer.units) < output.shape[1] // sublayer.unit_size
                )
        keep_first_layers(model, sum(output is not None for output in stored[::2]))
    model.load_state_dict(weights)


def fill_with_zeros(model: Any) -> None:
    """Gives a cut model a shape that a stock config can state, and the same outputs.

    A stock model's heads fill the hidden size, and its layers all have the same number of neurons.
    """
    layers = layers_of(model)
    neurons = max(1, *(layer.feed_forward.units for layer in layers))
    setattr(model.config, record_of(model).neurons_key, neurons)
    for layer in layers:
        _widen(layer.attention, model.config.hidden_size)
        _widen(layer.feed_forward, neurons)


def _widen(sublayer: Sublayer, features: int) -> None:
    output, pad = sublayer.output, nn.functional.pad
    added = features - output.in_features
    for matrix in sublayer.inputs:
        _replace(matrix, pad(matrix.weight, (0, 0, 0, added)), pad(matrix.bias, (0, added)))
    _replace(output, pad(output.weight, (0, added)), output.bias)


def _replace(matrix: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    matrix.weight = nn.Parameter(weight.detach().contiguous())
    matrix.bias = nn.Parameter(bias.detach())
    matrix.out_features, matrix.in_features = weight.shape
