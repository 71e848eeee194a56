"""One file for ONNX Runtime, in fp32."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch

from winning_tickets.artifacts.file_names import ONNX_MODEL
from winning_tickets.devices.compute import Arrays
from winning_tickets.errors import UserError
from winning_tickets.export.formats import CardLines
from winning_tickets.export.graphs.encoder import Encoder, can_be_written
from winning_tickets.export.graphs.graph import Graph, classifier
from winning_tickets.export.graphs.tracing import traced
from winning_tickets.export.runtime import Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.verifying import tokenized, verify_logits
from winning_tickets.models.shapes import fill_with_zeros
from winning_tickets.tasks import Array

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
    example = example_batch(run, weights.parent)
    if can_be_written(model):
        graph = Graph("batch")
        Encoder(model, graph, {name: name for name in example}).logits()
        onnx.save(classifier(graph, list(example), model.config.num_labels), weights)
        return
    if run.is_cut:
        fill_with_zeros(model)
    onnx.save(traced(model, example), weights)


def example_batch(run: StoredRun, folder: Path) -> Arrays:
    """A graph's inputs get the names that the exported tokenizer gives them."""
    pairs = [(text, text) for text in _EXAMPLE]
    return tokenized(folder, pairs if run.columns.is_pair else _EXAMPLE)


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
