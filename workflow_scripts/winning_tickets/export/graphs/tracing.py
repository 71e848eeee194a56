"""The stock forward pass of any other model, as torch traces it and ONNX Runtime quantizes it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from winning_tickets.devices.compute import Arrays, Tensors
from winning_tickets.errors import UserError, first_line
from winning_tickets.export.graphs.graph import IR_VERSION, LOGITS, OPSET


class _Logits(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensors) -> Tensor:
        logits: Tensor = self.model(**inputs).logits
        return logits


def traced(model: Any, example: Arrays) -> onnx.ModelProto:
    any_shape = {0: "texts", 1: "tokens"}
    try:
        with _quietly():
            program = torch.onnx.export(
                _Logits(model).eval(),
                kwargs={"inputs": {name: torch.from_numpy(a) for name, a in example.items()}},
                dynamic_shapes={"inputs": dict.fromkeys(example, any_shape)},
                input_names=list(example),
                output_names=[LOGITS],
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise UserError(
            f"torch cannot write a model of the type {model.config.model_type} as ONNX "
            f"({first_line(error.__cause__ or error)}). Use the format torch."
        ) from None
    assert program
    exported = program.model_proto
    # The exporter notes each node's stack trace, with the paths of this machine.
    for node in exported.graph.node:
        node.ClearField("metadata_props")
    # The quantizer transposes some weights, and then stumbles over their recorded shapes.
    exported.graph.ClearField("value_info")
    exported.ir_version = IR_VERSION
    return exported


def quantized(path: Path) -> onnx.GraphProto:
    """The graph of that file, which is overwritten, in 8 bits."""
    with _quietly():
        # With all 8 bits, the sums overflow on processors without VNNI, and nothing says so.
        quantize_dynamic(
            path, path, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )
    return onnx.load(path).graph


@contextmanager
def _quietly() -> Iterator[None]:
    """The libraries give advice to their own developers. Exports are verified in any case."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
