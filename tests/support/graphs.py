"""A model's ONNX graphs, run without an export."""

import numpy as np
import onnx
import onnxruntime
import torch

from winning_tickets.devices.compute import Compute
from winning_tickets.export.graphs.encoder import Encoder
from winning_tickets.export.graphs.encoder_int8 import Int8Encoder
from winning_tickets.export.graphs.graph import Graph, classifier, text_by_text
from winning_tickets.models.inputs import packed_inputs


def _logits(graph, inputs):
    onnx.checker.check_model(graph)
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, inputs)[0]


def in_onnx(model, inputs):
    Encoder(model, graph := Graph("batch"), {name: name for name in inputs}).logits()
    return _logits(classifier(graph, list(inputs), model.config.num_labels), inputs)


def in_int8(model, examples, inputs):
    sample = Compute(torch.device("cpu")).send(packed_inputs(examples, np.arange(len(examples))))

    def logits_of(graph, text):
        return Int8Encoder(model, sample, graph, text).logits()

    return _logits(text_by_text(logits_of, list(inputs), model.config.num_labels), inputs)
