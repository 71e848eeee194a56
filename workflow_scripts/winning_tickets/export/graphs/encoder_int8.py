"""The same pass for one text without padding, in 8 bits and ONNX Runtime's fused operators."""

from typing import Any

import torch
from onnx import TensorProto
from torch import Tensor, nn

from winning_tickets.devices.compute import Tensors
from winning_tickets.export.graphs.encoder import Encoder
from winning_tickets.export.graphs.graph import RUNTIME, Graph
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.layers import Layer

# With all 8 bits, the sums of a product overflow on processors without VNNI, and nothing says so.
_LARGEST_IN_A_PRODUCT, _LARGEST_IN_A_TABLE = 64, 127
_LEFT_OUT = ""


class Int8Encoder(Encoder):
    def __init__(self, model: Any, sample: Tensors, graph: Graph, inputs: dict[str, str]) -> None:
        """`sample` is a packed batch of real texts."""
        super().__init__(model, graph, inputs)
        self._peaks = _peaks_of_neurons(model, sample)

    def from_neurons(self, neurons: str, output: nn.Linear) -> str:
        """A few neurons fire a hundred times as strongly as the rest, which would round to zero.

        So the weights take over half of that range, as in Xiao et al. (2023), "SmoothQuant".
        """
        peaks = self._peaks[output]
        scales = peaks.clamp(min=peaks.mean() / 4 + 1e-6).sqrt()
        return self.linear(
            self._node("Mul", neurons, 1 / scales), output.weight * scales, output.bias
        )

    def linear(self, states: str, weight: Tensor, bias: Tensor) -> str:
        rounded, scales = _in_8_bits(weight, _LARGEST_IN_A_PRODUCT)
        return self._node(
            "DynamicQuantizeMatMul", states, rounded.T, scales, _LEFT_OUT, bias, domain=RUNTIME
        )

    def look_up(self, table: Tensor, ids: str) -> str:
        rounded, scales = _in_8_bits(table, _LARGEST_IN_A_TABLE)
        rows = self._node("Cast", self._node("Gather", rounded, ids), to=TensorProto.FLOAT)
        return self._node("Mul", rows, self._node("Gather", scales[:, None], ids))

    def attend(self, layer: Layer, asking: str, hidden: str) -> str:
        matrices, fused = layer.attention.inputs, {"num_heads": layer.heads, "domain": RUNTIME}
        if asking != hidden:
            sides = zip((asking, hidden, hidden), matrices, strict=True)
            features = [self.linear(states, matrix.weight, matrix.bias) for states, matrix in sides]
            return self._node("MultiHeadAttention", *features, **fused)
        states, scale, zero = self._graph.node_with_outputs(3, "DynamicQuantizeLinear", hidden)
        rounded, scales = _in_8_bits(torch.cat([m.weight for m in matrices]), _LARGEST_IN_A_PRODUCT)
        bias = torch.cat([matrix.bias for matrix in matrices])
        return self._node(
            "QAttention", states, rounded.T, bias, scale, scales, _LEFT_OUT, zero, **fused
        )


@torch.no_grad()
def _peaks_of_neurons(model: Any, sample: Tensors) -> dict[nn.Linear, Tensor]:
    """By the matrix that reads them."""
    forward, peaks = ForwardPass(model), {}
    hidden = forward.embed(sample)
    for block in forward.blocks:
        residual, features = block.read(hidden, sample)
        if features is not None:
            peaks[block.sublayer.output] = features.abs().amax(dim=0)
        hidden = block.sublayer.norm(block.sublayer.sum(residual, features))
    return peaks


def _in_8_bits(matrix: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `largest`, and the scale of each row."""
    scales = matrix.abs().amax(dim=1).clamp(min=1e-12) / largest
    return (matrix / scales[:, None]).round().to(torch.int8), scales
