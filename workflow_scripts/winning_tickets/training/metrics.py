"""Predictions, and the scores that follow from them."""

import math

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy

from winning_tickets.files import Json
from winning_tickets.training.examples import Examples


def prediction_table(
    split: str, examples: Examples, logits: torch.Tensor, classes: list[str]
) -> pd.DataFrame:
    names = np.array(classes)
    return pd.DataFrame(
        {
            "id": examples.ids,
            "split": split,
            "label": names[examples.labels],
            "prediction": names[logits.argmax(dim=1).numpy()],
            "logits": list(logits.numpy()),
        }
    )


def scores(examples: Examples, logits: torch.Tensor, classes: list[str]) -> Json:
    """From the confusion matrix, since scikit-learn's import would cost every run a second."""
    labels, predictions = examples.labels, logits.argmax(dim=1).numpy()
    confusion = np.zeros((len(classes), len(classes)), np.int64)  # true, predicted
    np.add.at(confusion, (labels, predictions), 1)
    shares = confusion / len(labels)
    right, true, predicted = shares.diagonal(), shares.sum(axis=1), shares.sum(axis=0)
    seen = true + predicted > 0
    spread = math.sqrt(max(0, (1 - true @ true) * (1 - predicted @ predicted)))
    is_constant = min(len(np.unique(labels)), len(np.unique(predictions))) == 1
    result: Json = {
        "accuracy": float(np.mean(labels == predictions)),
        "macro_f1": float(np.mean(2 * right[seen] / (true + predicted)[seen])),
        "mcc": 0.0 if is_constant else float((right.sum() - true @ predicted) / spread),
        "loss": cross_entropy(logits, torch.from_numpy(examples.labels)).item(),
        "confusion": confusion.tolist(),
    }
    if len(classes) == 2:
        tnr, tpr = (confusion.diagonal() / confusion.sum(axis=1)).tolist()
        result |= {"tpr": tpr, "tnr": tnr, "positive_class": classes[1]}
    return result
