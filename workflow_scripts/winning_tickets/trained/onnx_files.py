"""Writing a model for ONNX Runtime, in fp32 and in int8."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from winning_tickets.errors import UserError, first_line
from winning_tickets.models.padded import PaddedModel
from winning_tickets.tasks.task import Array

# The first with GELU as one operator.
_OPSET = 20
# The oldest that has this opset. torch writes 10, which ONNX Runtime 1.17 refuses.
_IR_VERSION = 9
# Protocol Buffers' limit of 2 GiB, less room for the graph.
_LARGEST_FILE = 2.1e9


def write_onnx(model: Any, example: Mapping[str, Array], path: Path) -> None:
    """`example` is a padded batch from the tokenizer, whose names the inputs get."""
    if (size := sum(weight.nbytes for weight in model.parameters())) > _LARGEST_FILE:
        raise UserError(
            f"The model has {size / 1e9:.1f} GB, and one ONNX file holds 2. "
            "Export a smaller run, or use the format torch."
        )
    any_shape = {0: "texts", 1: "tokens"}
    try:
        with _quietly():
            program = torch.onnx.export(
                PaddedModel(model).eval(),
                kwargs={"inputs": {name: torch.from_numpy(a) for name, a in example.items()}},
                dynamic_shapes={"inputs": dict.fromkeys(example, any_shape)},
                input_names=list(example),
                output_names=["logits"],
                opset_version=_OPSET,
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
    exported.ir_version = _IR_VERSION
    onnx.save(exported, path)


def quantize(path: Path) -> None:
    """In place, matrices and embeddings become 8-bit. Activations are quantized as they come."""
    with _quietly():
        # With all 8 bits, the sums overflow on processors without VNNI, and nothing says so.
        quantize_dynamic(
            path, path, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )


@contextmanager
def _quietly() -> Iterator[None]:
    """Both libraries give advice to their own developers. Exports are verified in any case."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
