"""Models that were fine-tuned elsewhere, and what plain transformers makes of them."""

import json
from pathlib import Path

import numpy as np
import torch
import transformers as hf

from tests.support.samples import save_tiny_model
from winning_tickets.data.texts import parts_of

NAMES = {0: "negative", 1: "positive"}


def save_classifier(family="bert", folder="own", **config):
    """Untrained, but with logits that differ clearly from text to text."""
    folder = Path(folder)
    folder.mkdir()
    save_tiny_model(family, folder)
    config = hf.AutoConfig.from_pretrained(folder, **{"id2label": NAMES} | config)
    torch.manual_seed(0)
    model = hf.AutoModelForSequenceClassification.from_config(config)
    for weight in model.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return folder


def edit_json(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


@torch.no_grad()
def plain_logits(folder, texts, model=None, **tokenizing):
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    model = model or hf.AutoModelForSequenceClassification.from_pretrained(folder)
    inputs = (
        tokenizer(*parts_of(text), truncation=True, return_tensors="pt", **tokenizing)
        for text in texts
    )
    return np.concatenate([model.eval()(**one)[0].numpy() for one in inputs])
