"""The ONNX file with matrices and word embeddings in 8 bits.

Activations are quantized as they come, by their range. So the graph takes the texts of a batch one
at a time and without padding, and a text's logits depend on nothing else.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import save

from winning_tickets.devices.compute import Compute, Tensors
from winning_tickets.export.formats import onnx
from winning_tickets.export.graphs.encoder import can_be_written
from winning_tickets.export.graphs.encoder_int8 import Int8Encoder
from winning_tickets.export.graphs.graph import Graph, text_by_text
from winning_tickets.export.graphs.tracing import quantized
from winning_tickets.export.runtime import Agreement, Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.export.verifying import verify_predictions
from winning_tickets.models.inputs import packed_inputs

CARD, open_runtime = onnx.CARD, onnx.open_runtime
_SAMPLED_TOKENS = 4096


def write(model: Any, run: StoredRun, weights: Path) -> None:
    def logits_of(graph: Graph, text: dict[str, str]) -> str:
        if can_be_written(model):
            return Int8Encoder(model, _sample(run), graph, text).logits()
        return graph.include(quantized(weights), text)

    inputs = list(onnx.example_batch(run, weights.parent))
    save(text_by_text(logits_of, inputs, model.config.num_labels), weights)


def verify(run: StoredRun, runtime: Runtime, _folder: Path) -> Agreement:
    return verify_predictions(run, runtime, "int8")


def _sample(run: StoredRun) -> Tensors:
    train = run.examples("train", TrainedModel.of_run(run).tokenizer().vocabulary)
    rows = np.random.RandomState(0).permutation(len(train))
    rows = rows[: 1 + np.searchsorted(train.lengths[rows].cumsum(), _SAMPLED_TOKENS)]
    return Compute(torch.device("cpu")).send(packed_inputs(train, rows))
