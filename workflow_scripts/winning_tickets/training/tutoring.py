"""What a student of another family learns from: texts, and its tutor's outputs for them.

The two share no tokens and no hidden states, so texts are made up of words, and each model reads
them with its own tokenizer.
"""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file

from winning_tickets.artifacts.file_names import TUTORS_OUTPUTS, UNLABELLED_TEXTS, WEIGHTS
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.store import Store
from winning_tickets.data.split_files import read_split
from winning_tickets.data.texts import Text, texts_of
from winning_tickets.devices.compute import Compute
from winning_tickets.files import intact, require
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import initial_model
from winning_tickets.models.shapes import with_weights
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.models.tokenizer import tokenizer_for
from winning_tickets.tasks import Array
from winning_tickets.training.student_texts import made_up_of_words

log = logging.getLogger(__name__)

# After so many texts the outputs are saved, so that a stopped job goes on from there.
_TEXTS_AT_ONCE = 10_000


def tutored_examples(store: Store, run: Run, train: Examples, compute: Compute) -> Examples:
    """In the student's tokens. Their labels are the tutor's logits."""
    assert run.teacher
    rows = read_split(store.folder(run.tokens.cleaned), "train").set_index("id")
    texts = texts_of(rows.loc[train.ids])
    if unlabelled := run.learns_from.unlabelled:
        texts += texts_of(pd.read_parquet(require(store.folder(unlabelled), UNLABELLED_TEXTS)))
    files = pretrained_files(store.folder(run.tokens.model))
    tokenizer = tokenizer_for(files, run.tokens.max_length)
    examples = tokenizer.unlabelled(texts)

    missing = (run.learns_from.least_tokens or 0) - len(examples.tokens)
    if (count := round(missing / examples.lengths.mean())) > 0:
        made_up = made_up_of_words(texts, count, run.seed)
        examples, texts = examples.followed_by(tokenizer.unlabelled(made_up)), [*texts, *made_up]
    saved = store.folder(run) / TUTORS_OUTPUTS
    return replace(examples, labels=_outputs(store, run.teacher, texts, compute, saved))


def _outputs(store: Store, tutor: Run, texts: list[Text], compute: Compute, saved: Path) -> Array:
    task = store.task_of(tutor)
    logits = torch.empty(0, len(task.classes))
    if saved.exists():
        logits = load_file(intact(saved, "delete it to have it made again"))["logits"].clone()
    if len(logits) == len(texts):
        return logits.numpy()

    files = pretrained_files(store.folder(tutor.tokens.model))
    tokenizer = tokenizer_for(files, tutor.tokens.max_length)
    model = initial_model(files, len(task.classes), tutor.seed, tokenizer.vocabulary.pad_id)
    model = with_weights(model, require(store.folder(tutor), WEIGHTS)).to(compute.device)
    # A score may be a large constant plus what bf16 rounds away.
    precision = compute.precision if task.has_classes else "fp32"
    classifier = Classifier(model, Compute(compute.device, precision))
    # Texts of one length share a batch, so each part should have few lengths.
    examples = tokenizer.unlabelled(texts)
    order = np.argsort(examples.lengths, kind="stable")
    while len(logits) < len(texts):
        log.info("Running the teacher: %d of %d texts", len(logits), len(texts))
        part = examples.take(order[len(logits) :][:_TEXTS_AT_ONCE])
        found = classifier.predict(part, tutor.training.batch_size, lambda: None)
        logits = torch.cat([logits, found])
        if len(logits) == len(texts):
            logits = logits[np.argsort(order)]
        save_tensors(saved, {"logits": logits})
    return logits.numpy()
