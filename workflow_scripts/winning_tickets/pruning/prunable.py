"""Which weights may be pruned."""

import re

from torch import nn
from transformers import PreTrainedModel

from winning_tickets.models.families import family_of


def prunable_weights(model: PreTrainedModel, embeddings: bool = False) -> dict[str, nn.Parameter]:
    """The encoder's attention and feed-forward matrices and, on request, its embedding tables."""
    if family := family_of(model.config):
        layers = model.base_model.get_submodule(family.layers)
        paths = [f"{path}.weight" for path in family.matrices.values()]
        weights = [layer.get_parameter(path) for layer in layers.children() for path in paths]
    else:
        weights = _matrices_in_layers(model)
    tables = [m.weight for m in model.modules() if embeddings and isinstance(m, nn.Embedding)]
    chosen = {id(weight) for weight in [*weights, *tables]}
    return {name: weight for name, weight in model.named_parameters() if id(weight) in chosen}


def _matrices_in_layers(model: PreTrainedModel) -> list[nn.Parameter]:
    """For an architecture without a record, the matrices inside any list of layers.

    They are found by shape and name, and not by type: XLNet's attention has no nn.Linear, and its
    biases and segment embeddings have several dimensions too.
    """
    lists = (module for module in model.base_model.modules() if isinstance(module, nn.ModuleList))
    in_layers = {id(parameter) for layers in lists for parameter in layers.parameters()}
    return [
        parameter
        for name, parameter in model.named_parameters()
        if id(parameter) in in_layers and parameter.ndim >= 2 and not re.search("bias|embed", name)
    ]
