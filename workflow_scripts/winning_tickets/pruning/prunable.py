"""Which weights may be pruned."""

import re

from torch import nn
from transformers import PreTrainedModel


def prunable_weights(model: PreTrainedModel, embeddings: bool = False) -> dict[str, nn.Parameter]:
    """The encoder's attention and feed-forward matrices and, on request, its embedding tables.

    Found by place and shape, not by type: XLNet's attention has no nn.Linear, and its biases and
    segment embeddings have several dimensions too.
    """
    in_layers = {
        id(parameter)
        for layers in model.base_model.modules()
        if isinstance(layers, nn.ModuleList)
        for parameter in layers.parameters()
    }
    tables = {id(m.weight) for m in model.modules() if embeddings and isinstance(m, nn.Embedding)}
    return {
        name: parameter
        for name, parameter in model.named_parameters()
        if id(parameter) in tables
        or (
            id(parameter) in in_layers and parameter.ndim >= 2 and not re.search("bias|embed", name)
        )
    }
