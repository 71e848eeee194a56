"""One file for ONNX Runtime, in fp32."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch

from winning_tickets.artifacts.file_names import ONNX_MODEL
from winning_tickets.devices.compute import Arrays
from winning_tickets.errors import UserError, first_line
from winning_tickets.export.formats import CardLines
from winning_tickets.export.runtime import Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.verifying import tokenized, verify_logits
from winning_tickets.models.padded import PaddedModel
from winning_tickets.tasks import Array

# The first with GELU as one operator.
_OPSET = 20
# The oldest that has this opset. torch writes 10, which ONNX Runtime 1.17 refuses.
_IR_VERSION = 9
# Protocol Buffers' limit of 2 GiB, less room for the graph.
_LARGEST_FILE = 2.1e9
# What is traced. A batch of one text, or without padding, would be taken for the rule.
_EXAMPLE = ["a", "a b c d e", "a b"]

CARD = CardLines(
    hub_library="onnx",
    libraries=["onnxruntime"],
    imports="import onnxruntime",
    load='session = onnxruntime.InferenceSession("THIS_FOLDER/model.onnx")',
    run="logits = session.run(None, dict(inputs))[0][0].astype(float)",
    tensors="np",
)


def write(model: Any, run: StoredRun, weights: Path) -> None:
    if (size := sum(weight.nbytes for weight in model.parameters())) > _LARGEST_FILE:
        raise UserError(
            f"The model has {size / 1e9:.1f} GB, and one ONNX file holds 2. "
            "Export a smaller run, or use the format torch."
        )
    # The graph's inputs get the names that the tokenizer gives them.
    pairs = [(text, text) for text in _EXAMPLE]
    example = tokenized(weights.parent, pairs if run.columns.is_pair else _EXAMPLE)
    any_shape = {0: "texts", 1: "tokens"}
    try:
        with quietly():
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
    onnx.save(exported, weights)


def verify(run: StoredRun, runtime: Runtime, folder: Path) -> None:
    verify_logits(run, runtime, folder, "ONNX Runtime", is_traced=True)


class OnnxRuntime(Runtime):
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self._session = onnxruntime.InferenceSession(
            folder / ONNX_MODEL, options, ["CPUExecutionProvider"]
        )
        self._names = [given.name for given in self._session.get_inputs()]

    def logits(self, inputs: Arrays) -> Array:
        # `padded_inputs` gives single texts no segment ids, which are all 0.
        zeros = np.zeros_like(inputs["input_ids"])
        (logits,) = self._session.run(None, {name: inputs.get(name, zeros) for name in self._names})
        return np.asarray(logits)


open_runtime = OnnxRuntime


@contextmanager
def quietly() -> Iterator[None]:
    """The libraries give advice to their own developers. Exports are verified in any case."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
