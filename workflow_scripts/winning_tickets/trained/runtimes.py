"""An exported model, loaded as its users load it: by plain transformers, or by ONNX Runtime."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from transformers import AutoModelForSequenceClassification

from winning_tickets.devices.compute import Arrays
from winning_tickets.models.examples import Examples, Rows, in_order_of_rows, prediction_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.loading import OFFLINE
from winning_tickets.stages.file_names import ONNX_MODEL
from winning_tickets.tasks.task import Array


class Runtime(ABC):
    """It runs on the CPU, with as many threads as torch has when it is loaded."""

    @abstractmethod
    def logits(self, inputs: Arrays) -> Array:
        """Of a padded batch."""

    def predict(self, examples: Examples, batch_size: int) -> Array:
        """Logits in the order of the rows. No text is padded."""
        return self.predict_in(examples, prediction_batches(examples, batch_size, may_pad=False))

    def predict_in(self, examples: Examples, batches: list[Rows]) -> Array:
        logits = [self.logits(padded_inputs(examples, rows)) for rows in batches]
        return np.concatenate(logits)[in_order_of_rows(batches)].astype(float)


class _Transformers(Runtime):
    def __init__(self, folder: Path) -> None:
        self._model = AutoModelForSequenceClassification.from_pretrained(folder, **OFFLINE)

    @torch.inference_mode()
    def logits(self, inputs: Arrays) -> Array:
        output = self._model(**{name: torch.from_numpy(array) for name, array in inputs.items()})
        return np.asarray(output.logits.numpy())


class _OnnxRuntime(Runtime):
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


def open_runtime(folder: Path) -> Runtime:
    return _OnnxRuntime(folder) if (folder / ONNX_MODEL).exists() else _Transformers(folder)
