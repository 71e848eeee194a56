"""Untrained exports in int8, which show how fast and how large a cut model would be."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch

from winning_tickets.artifacts.file_names import ONNX_MODEL
from winning_tickets.data.texts import Text
from winning_tickets.devices.compute import Compute
from winning_tickets.export.formats.onnx import OnnxRuntime
from winning_tickets.export.graphs.encoder_int8 import Int8Encoder
from winning_tickets.export.graphs.graph import text_by_text
from winning_tickets.export.timing import Work, time_in_turns
from winning_tickets.models.inputs import packed_inputs, padded_inputs
from winning_tickets.models.layers import known_family
from winning_tickets.models.loading import load_classifier
from winning_tickets.models.shapes import Shape
from winning_tickets.models.tokenizer import tokenizer_for
from winning_tickets.pruning.narrowing import default_width, narrow_shape


class MockUps:
    def __init__(self, files: Path, texts: Sequence[Text]) -> None:
        examples = tokenizer_for(files, None).unlabelled(texts)
        self._model = load_classifier(files, None, examples.vocabulary.pad_id).model.eval()
        # All activations take about as long, and this one can be written.
        setattr(self._model.config, known_family(self._model).activation_key, "gelu")
        self._inputs = [padded_inputs(examples, row) for row in np.arange(len(examples))[:, None]]
        self._sample = Compute(torch.device("cpu")).send(packed_inputs(examples, np.arange(1)))

    def cost(self, ratio: float, is_narrow: bool) -> tuple[float, float]:
        """The milliseconds for a text on one thread, and the MB."""
        model = _evenly_cut(Shape.of(self._model), ratio, is_narrow).given_to(deepcopy(self._model))
        graph = text_by_text(
            lambda graph, text: Int8Encoder(model, self._sample, graph, text).logits(),
            list(self._inputs[0]),
            model.config.num_labels,
        )
        torch.set_num_threads(1)
        with TemporaryDirectory() as folder:
            onnx.save(graph, Path(folder, ONNX_MODEL))
            runtime = OnnxRuntime(Path(folder))
        calls = [partial(runtime.logits, inputs) for inputs in self._inputs]
        (timing,) = time_in_turns({ratio: Work(calls, len(calls))}).values()
        return timing.milliseconds, graph.ByteSize() / 1e6


def _evenly_cut(whole: Shape, ratio: float, is_narrow: bool) -> Shape:
    shape = narrow_shape(whole, default_width(whole, ratio)) if is_narrow else whole
    # In rows of a matrix: a head has four times its size, and a neuron two.
    heads, neurons = whole.layers[0]["heads"], whole.layers[0]["neurons"]
    rows = (1 - ratio) * (4 * whole.head_size * heads + 2 * neurons) * whole.width / shape.width
    share = rows / (4 * shape.head_size * heads + 2 * neurons)
    heads = min(max(1, round(share * heads)), shape.width // shape.head_size)
    neurons = max(1, round((rows - 4 * shape.head_size * heads) / 2))
    return replace(shape, layers=[{"heads": heads, "neurons": neurons}] * len(whole.layers))
