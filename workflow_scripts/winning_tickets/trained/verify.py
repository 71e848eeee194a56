"""Holding an exported folder to the run that it was made from."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from winning_tickets.errors import UserError
from winning_tickets.models.loading import OFFLINE
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.predictor import open_predictor

# Both sides compute in fp32, and differ only in the order of their sums.
_TOLERANCE = 1e-3


@torch.no_grad()
def verify_export(trained: TrainedModel, folder: Path) -> None:
    """Loads it as its users will. Saving the tokenizer has compared the ids already."""
    tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    model = AutoModelForSequenceClassification.from_pretrained(folder, **OFFLINE)
    # One text at a time, since some architectures let padding change their logits.
    with open_predictor(trained, "cpu") as predictor:
        texts = predictor.tokenizer.probes(trained.max_length)
        expected = np.concatenate([predictor.logits([text]) for text in texts])
    inputs = (tokenizer(text, truncation=True, return_tensors="pt") for text in texts)
    logits = torch.cat([model(**one).logits for one in inputs]).double().numpy()
    if not np.allclose(logits, expected, rtol=_TOLERANCE, atol=_TOLERANCE):
        raise UserError(
            "In plain transformers, the model's logits differ from the run's by up to "
            f"{np.abs(logits - expected).max():.2g}, so nothing was exported. "
            "`winning-tickets predict` can still use the run's own folder."
        )
