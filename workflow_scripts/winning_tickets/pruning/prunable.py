"""Which weights may be pruned."""

from torch import nn
from transformers import PreTrainedModel


def prunable_weights(model: PreTrainedModel) -> dict[str, nn.Parameter]:
    """The matrices of the encoder's attention and feed-forward layers.

    Found by place and shape, not by type: XLNet's attention has no nn.Linear, and its biases and
    segment embeddings have several dimensions too.
    """
    in_layers = {
        id(parameter)
        for layers in model.base_model.modules()
        if isinstance(layers, nn.ModuleList)
        for parameter in layers.parameters()
    }
    return {
        name: parameter
        for name, parameter in model.named_parameters()
        if id(parameter) in in_layers
        and parameter.ndim >= 2
        and not any(word in name for word in ("bias", "embed"))
    }
