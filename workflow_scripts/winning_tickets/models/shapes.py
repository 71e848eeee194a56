"""A model's shape, and changing it in its stock modules."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from safetensors.torch import load_file
from torch import Tensor, nn

from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.file_names import SHAPE
from winning_tickets.files import read_optional_json, write_json
from winning_tickets.models.families import family_of
from winning_tickets.models.layers import Sublayer, known_family, layer_list, layers_of


@dataclass(frozen=True)
class Shape:
    """It is stored beside a run's weights, whose sizes alone do not tell a head's."""

    width: int
    head_size: int
    # The "heads" and "neurons" of each layer.
    layers: list[dict[str, int]]

    @classmethod
    def of(cls, model: Any) -> Self:
        layers = layers_of(model)
        units = [{"heads": layer.heads, "neurons": layer.feed_forward.units} for layer in layers]
        return cls(model.config.hidden_size, layers[0].head_size, units)

    def given_to(self, model: Any) -> Any:
        """That model or, for another width or head size, a new one. It is ready for weights."""
        own = Shape.of(model)
        if (own.width, own.head_size) != (self.width, self.head_size):
            for key in known_family(model).width_keys:
                setattr(model.config, key, min(getattr(model.config, key), self.width))
            model.config.num_attention_heads = self.width // self.head_size
            model = type(model)(model.config).train(model.training)
        keep_first_layers(model, len(self.layers))
        for layer, units in zip(layers_of(model), self.layers, strict=True):
            _resize(layer.attention, units["heads"])
            _resize(layer.feed_forward, units["neurons"])
        return model


def keep_units(sublayer: Sublayer, kept: Tensor) -> None:
    """Cuts out the heads or neurons for which `kept` is false."""
    features = kept.repeat_interleave(sublayer.unit_size).to(sublayer.output.weight.device)
    for matrix in sublayer.inputs:
        _replace(matrix, matrix.weight[features], matrix.bias[features])
    _replace(sublayer.output, sublayer.output.weight[:, features], sublayer.output.bias)


def keep_first_layers(model: Any, count: int) -> None:
    del layer_list(model)[count:]
    model.config.num_hidden_layers = count


def save_shape(model: Any, folder: Path) -> None:
    if family_of(model.config):
        write_json(folder / SHAPE, asdict(Shape.of(model)))


def with_weights(model: Any, path: Path) -> Any:
    """The model in the shape that is stored beside these weights, and with them."""
    weights = load_file(path)
    if family_of(model.config):
        stored = read_optional_json(path.with_name(SHAPE))
        model = Shape(**stored or upgrades.shape_in(weights, model)).given_to(model)
    model.load_state_dict(weights)
    return model


def fill_with_zeros(model: Any) -> None:
    """Gives a cut model a shape that a stock config can state, and the same outputs.

    A stock model's heads fill the hidden size, and its layers all have the same number of neurons.
    """
    shape = Shape.of(model)
    neurons = max(1, *(layer["neurons"] for layer in shape.layers))
    setattr(model.config, known_family(model).neurons_key, neurons)
    stock = {"heads": shape.width // shape.head_size, "neurons": neurons}
    replace(shape, layers=[stock] * len(shape.layers)).given_to(model)


def _resize(sublayer: Sublayer, units: int) -> None:
    """Drops its last units, or adds some that are zero."""
    output, pad = sublayer.output, nn.functional.pad
    if added := (units - sublayer.units) * sublayer.unit_size:
        for matrix in sublayer.inputs:
            _replace(matrix, pad(matrix.weight, (0, 0, 0, added)), pad(matrix.bias, (0, added)))
        _replace(output, pad(output.weight, (0, added)), output.bias)


def _replace(matrix: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    matrix.weight = nn.Parameter(weight.detach().contiguous())
    matrix.bias = nn.Parameter(bias.detach())
    matrix.out_features, matrix.in_features = weight.shape
