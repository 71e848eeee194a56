"""Checks of a downloaded model, so that an unusable one fails before any job waits for a GPU."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import PreTrainedModel

from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError, first_line
from winning_tickets.files import DamagedError, intact, read_json
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples
from winning_tickets.models.files import may_be_loaded, model_files_in
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.tokenizer import LONGEST_PROBE, Tokenizer
from winning_tickets.pruning.prunable import prunable_weights

_LFS_POINTER = b"version https://git-lfs"
_ZIP_START = b"PK\x03\x04"


def vet_files(folder: Path) -> None:
    for path in (folder / name for name in filter(may_be_loaded, model_files_in(folder))):
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
        if start == _LFS_POINTER:
            raise UserError(
                f"Its file {path.name} is damaged: it is only a pointer of Git LFS. "
                "Run `git lfs pull` in its folder."
            )
        try:
            if start.startswith(_ZIP_START) and not zipfile.is_zipfile(path):
                raise DamagedError(path)
            intact(path)
        except DamagedError:
            raise UserError(f"Its file {path.name} is damaged. Copy or save it again.") from None
    if "model_type" not in read_json(folder / "config.json"):
        raise UserError('Its config.json lacks "model_type". Add it, as in "model_type": "bert".')


def vet_model(model: PreTrainedModel, tokenizer: Tokenizer) -> None:
    """Refuses a model that no study could train, prune and export."""
    rows = getattr(model.config, "vocab_size", None)
    if rows and tokenizer.ids_needed > rows:
        raise UserError(
            f"Its tokenizer has {tokenizer.ids_needed} tokens, but its embeddings only {rows}. "
            "Call `model.resize_token_embeddings(len(tokenizer))`, and save it again."
        )
    if not prunable_weights(model):
        raise UserError("It has no list of layers whose matrices could be pruned.")
    with TemporaryDirectory() as folder:
        tokenizer.save(Path(folder))

    classifier = _cpu_classifier(model)
    with _failure_as_user_error("It fails on a batch of short texts"):
        examples = tokenizer.unlabelled(["a", "a b c d e"])
        classifier.logits(classifier.inputs(examples, np.arange(2))).sum().backward()
    if classifier.is_packed:
        _check_family_record(classifier, examples)
    limit = min(tokenizer.limit, LONGEST_PROBE)
    with _failure_as_user_error(f"It fails on {limit} tokens, so lower training.max_length"):
        classifier.predict(tokenizer.unlabelled(["a " * limit]), 1, lambda: None)


def obstacle_to_pairs(model: PreTrainedModel, tokenizer: Tokenizer) -> str | None:
    classifier = _cpu_classifier(model)
    try:
        with _failure_as_user_error("It fails on a pair of texts"):
            examples = tokenizer.unlabelled([("a", "b"), ("a b c", "d e")])
            classifier.predict(examples, len(examples), lambda: None)
        if classifier.is_packed:
            _check_family_record(classifier, examples)
    except UserError as error:
        return str(error)
    return None


def obstacle_to_distillation(model: PreTrainedModel, tokenizer: Tokenizer) -> str | None:
    classifier, examples = _cpu_classifier(model), tokenizer.unlabelled(["a", "a b c d e"])
    try:
        with (
            torch.no_grad(),
            _failure_as_user_error("It gives no hidden state for each token and layer"),
        ):
            classifier.logits_and_hidden(classifier.inputs(examples, np.arange(2)))
    except UserError as error:
        return str(error)
    return None


@torch.no_grad()
def _check_family_record(classifier: Classifier, examples: Examples) -> None:
    """A record that does not fit the model would train another network than the one exported."""
    rows = np.arange(len(examples))
    packed = classifier.predict(examples, len(rows), lambda: None)
    padded = {name: torch.from_numpy(a) for name, a in padded_inputs(examples, rows).items()}
    if not torch.allclose(packed, classifier.model(**padded).logits, rtol=1e-3, atol=1e-4):
        raise UserError(
            "Its packed logits differ from those of transformers, so it does not fit the record "
            "of its model_type in models/families.py."
        )


def _cpu_classifier(model: PreTrainedModel) -> Classifier:
    return Classifier(model, Compute(torch.device("cpu")))


@contextmanager
def _failure_as_user_error(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UserError(f"{message} ({first_line(error)}).") from None
