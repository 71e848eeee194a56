"""A folder for plain transformers."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from winning_tickets.artifacts.file_names import MASK
from winning_tickets.devices.compute import Arrays
from winning_tickets.export.formats import CardLines
from winning_tickets.export.runtime import Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.verifying import verify_logits
from winning_tickets.files import require
from winning_tickets.models.loading import OFFLINE
from winning_tickets.models.shapes import fill_with_zeros
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.tasks import Array

CARD = CardLines(
    hub_library="transformers",
    libraries=["torch"],
    imports="import torch\nfrom transformers import AutoModelForSequenceClassification",
    load='model = AutoModelForSequenceClassification.from_pretrained("THIS_FOLDER")',
    run="with torch.no_grad():\n    logits = model(**inputs).logits[0].double().numpy()",
    tensors="pt",
    if_cut="Plain transformers needs layers of one shape, so zeros fill each up to the "
    "largest. The formats onnx and onnx_int8 have the whole gain in size and speed.",
)


def write(model: Any, run: StoredRun, weights: Path) -> None:
    if run.is_cut:
        fill_with_zeros(model)
        model.config.save_pretrained(weights.parent)
    save_tensors(weights, model.state_dict())
    if run.has_mask:
        shutil.copyfile(require(run.folder, MASK), weights.with_name(MASK))


def verify(run: StoredRun, runtime: Runtime, folder: Path) -> None:
    verify_logits(run, runtime, folder, "plain transformers", is_traced=False)


class Transformers(Runtime):
    def __init__(self, folder: Path) -> None:
        self._model = AutoModelForSequenceClassification.from_pretrained(folder, **OFFLINE)

    @torch.inference_mode()
    def logits(self, inputs: Arrays) -> Array:
        output = self._model(**{name: torch.from_numpy(array) for name, array in inputs.items()})
        return np.asarray(output.logits.numpy())


open_runtime = Transformers
