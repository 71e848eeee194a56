"""Holding an export to its run, before anyone can use it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from winning_tickets.analysis.paired import answers
from winning_tickets.data.texts import Text, parts_of
from winning_tickets.devices.compute import Arrays
from winning_tickets.errors import UserError, first_line
from winning_tickets.export.predictor import open_predictor
from winning_tickets.export.runtime import Agreement, Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.tasks import Array, Classification

_MOST_ROWS = 1000
# Of a lossy export's predictions with the run's. With two equal classes, one row in ten changes.
_LEAST_CORRELATION = 0.8
# With a rare class, a few rows move that correlation far. This share of them may always change.
_ALWAYS_FORGIVEN = 0.01


def tokenized(folder: Path, texts: Sequence[Text]) -> Arrays:
    """A padded batch, from the exported tokenizer in plain transformers."""
    tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    sides = [list(side) for side in zip(*map(parts_of, texts), strict=True)]
    return dict(tokenizer(*sides, truncation=True, padding=True, return_tensors="np"))


def verify_logits(
    run: StoredRun, runtime: Runtime, folder: Path, place: str, is_traced: bool
) -> None:
    trained = TrainedModel.of_run(run)
    with open_predictor(trained, "cpu") as predictor:
        probes = predictor.tokenizer.probe_texts()
        texts: Sequence[Text] = list(pairwise(probes)) if trained.columns.is_pair else probes
        # One text at a time, since some architectures let padding change their logits.
        batches = [[text] for text in texts]
        if is_traced:
            # A traced graph might also fit only the batch that it was traced on.
            batches.append(list(texts))
        expected = np.concatenate([predictor.logits(batch) for batch in batches])
    remedy = "`winning-tickets predict` can still use the run's own folder."
    try:
        logits = np.concatenate([runtime.logits(tokenized(folder, batch)) for batch in batches])
    except Exception as error:
        raise UserError(
            f"In {place}, the model fails ({first_line(error)}), so nothing was exported. {remedy}"
        ) from None
    logits = run.from_export(logits)
    if run.exported_head.has_one_logit_for(run.task):
        logits, expected = np.diff(logits), np.diff(expected)
    if not trained.task.are_same_logits(logits, expected):
        raise UserError(
            f"In {place}, the model's logits differ from the run's by up to "
            f"{np.abs(logits - expected).max():.2g}, so nothing was exported. {remedy}"
        )


def verify_predictions(run: StoredRun, runtime: Runtime, precision: str) -> Agreement:
    vocabulary = TrainedModel.of_run(run).tokenizer().vocabulary
    task, validation = run.task, run.examples("validation", vocabulary)
    validation = validation.take(np.random.RandomState(0).permutation(len(validation))[:_MOST_ROWS])
    rows = len(validation)
    expected = task.encode(answers(run.folder, "validation").loc[validation.ids, "prediction"])
    found = task.predictions(run.from_export(runtime.predict(validation, 1)))
    changed = None
    if isinstance(task, Classification):
        changed = int((~task.right(expected, found)).sum())
        expected, found = task.indicators(expected), task.indicators(found)
    agreement = Agreement(rows, _correlation(expected, found), changed)
    is_forgiven = changed is not None and changed <= _ALWAYS_FORGIVEN * rows
    if not (is_forgiven or agreement.correlation >= _LEAST_CORRELATION):
        raise UserError(
            f"In {precision} the model is too far from its run, so nothing was exported. "
            f"{agreement} Use the format onnx."
        )
    return agreement


def _correlation(one: Array, other: Array) -> float:
    """Pearson's r over all columns. For the indicators of classes, that is Matthews'."""
    one, other = one - one.mean(axis=0), other - other.mean(axis=0)
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) or 1))
