"""Predictions, and the scores that follow from them."""

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import confusion_matrix, f1_score, matthews_corrcoef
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
    labels, predictions = examples.labels, logits.argmax(dim=1).numpy()
    confusion = confusion_matrix(labels, predictions, labels=range(len(classes)))  # true, predicted
    result = {
        "accuracy": float(np.mean(labels == predictions)),
        "macro_f1": float(f1_score(labels, predictions, average="macro", zero_division=0)),
        "mcc": float(matthews_corrcoef(labels, predictions)),
        "loss": cross_entropy(logits, torch.from_numpy(examples.labels)).item(),
        "confusion": confusion.tolist(),
    }
    if len(classes) == 2:
        tnr, tpr = (confusion.diagonal() / confusion.sum(axis=1)).tolist()
        result |= {"tpr": tpr, "tnr": tnr, "positive_class": classes[1]}
    return result
