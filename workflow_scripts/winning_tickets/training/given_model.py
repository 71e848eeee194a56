"""A model that was fine-tuned elsewhere, as a study's parent: what plain `transformers` runs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.stats import mannwhitneyu
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel

from winning_tickets.data.texts import parts_of, texts_of
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError, first_line
from winning_tickets.files import read_json
from winning_tickets.models import loading
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Rows
from winning_tickets.models.heads import Head, with_a_logit_for_each
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.tasks import Array, Task

_RANDOM_ROWS, _ROWS_TO_TELL_THE_POSITIVE_CLASS = 4, 64
# Both compute in fp32, and differ only in the order of their sums.
_TOLERANCE = 1e-3
# Heads of pretraining, which a classifier's file often still holds.
_PRETRAINING = re.compile(r"pooler|^(cls|lm_|vocab_|\w*predictions|decoder|mask_|sop_)|_ids$")


def given_model(folder: Path, task: Task, pad_id: int) -> PreTrainedModel:
    """With its own head, which gets one output for each of the task's classes, in their order."""
    model, head = (
        loading.fine_tuned_model(folder, pad_id),
        Head.of(read_json(folder / "config.json")),
    )
    if head.has_one_logit_for(task):
        loading.with_two_logits(model)
    loading.order_outputs(model, head.outputs_for(task))
    return model


def vet_given_model(
    folder: Path,
    tokenizer: Tokenizer,
    task: Task,
    tables: dict[str, pd.DataFrame],
    splits: dict[str, Examples],
) -> list[str]:
    """Holds our token ids and logits to plain transformers' on real rows. Returns doubts."""
    head = Head.of(read_json(folder / "config.json"))
    model = given_model(folder, task, tokenizer.vocabulary.pad_id)
    ours, plain = Classifier(model, Compute(torch.device("cpu"))), _Plain(folder, tokenizer.limit)
    for split, examples in splits.items():
        rows = _telling_rows(examples, plain.added_ids)
        expected = []
        for row, text in zip(rows, texts_of(tables[split].iloc[rows]), strict=True):
            place = f"the {split} row with the id {examples.ids[row]}"
            ids, logits = plain.run(parts_of(text), place)
            own = examples.tokens[examples.starts[row] :][: examples.lengths[row]].tolist()
            if own != ids:
                raise UserError(_other_tokens(own, ids, place, plain.tokenizer))
            expected.append(with_a_logit_for_each(task.classes, logits)[0, head.outputs_for(task)])
        found = ours.predict(examples.take(rows), len(rows), lambda: None).numpy()
        _check_logits(found, np.array(expected), split)
    labelled = [examples for examples in splits.values() if examples.has_labels]
    if labelled and head.has_one_logit_for(task):
        _check_positive_class(ours, labelled[0], task, head)
    return list(_doubts(folder, task, labelled))


class _Plain:
    """The model as a user's own program runs it: a text at a time, by its own settings."""

    def __init__(self, folder: Path, positions: int) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        self.added_ids = list(self.tokenizer.added_tokens_decoder)
        self._positions = positions
        self._model = AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, **loading.OFFLINE
        )

    def run(self, text: tuple[str, ...], place: str) -> tuple[list[int], Array]:
        # Where a tokenizer states no limit, a text may fail for being longer than the model is.
        for limit in (None, self._positions):
            try:
                return self._run(text, limit)
            except Exception as error:
                cause = first_line(error)
        raise UserError(
            f"Plain transformers fails on {place} ({cause}). Check that the tokenizer is the "
            "model's own, and that the columns are those that it was trained on."
        )

    @torch.no_grad()
    def _run(self, text: tuple[str, ...], limit: int | None) -> tuple[list[int], Array]:
        sides = ([part] for part in text)
        inputs = self.tokenizer(*sides, truncation=True, max_length=limit, return_tensors="pt")
        return inputs["input_ids"][0].tolist(), self._model(**inputs)[0].numpy()


def _telling_rows(examples: Examples, added_ids: list[int]) -> Rows:
    """The longest, those with the most added tokens and the highest id, and some at random."""
    added = np.add.reduceat(np.isin(examples.tokens, added_ids), examples.starts, dtype=int)
    highest = np.maximum.reduceat(examples.tokens, examples.starts)
    at_random = np.random.RandomState(0).permutation(len(examples))[:_RANDOM_ROWS]
    return np.unique([examples.lengths.argmax(), added.argmax(), highest.argmax(), *at_random])


def _other_tokens(own: list[int], plain: list[int], place: str, tokenizer: Any) -> str:
    same = np.logical_and.accumulate([a == b for a, b in zip(own, plain, strict=False)]).sum()
    ours, theirs = (tokenizer.convert_ids_to_tokens(ids[same:][:3]) for ids in (own, plain))
    return (
        f"In {place}, it would read {len(own)} tokens, and in plain transformers it reads "
        f"{len(plain)}. From token {same + 1} on they are {ours} and {theirs}. Save its tokenizer "
        "again, with the model_max_length that it was trained with."
    )


def _check_logits(found: Array, expected: Array, split: str) -> None:
    unit = max(1, np.abs(expected).max())
    if not np.allclose(found, expected, rtol=0, atol=_TOLERANCE * unit):
        raise UserError(
            f"On {split} rows, its logits would differ from those of plain transformers by up to "
            f"{np.abs(found - expected).max():.2g}, so another model would be judged. Check the "
            "pad_token_id in its config.json, and that its weights are finite."
        )


def _check_positive_class(classifier: Classifier, train: Examples, task: Task, head: Head) -> None:
    """One logit seldom says which class it stands for, so a clearly wrong guess is refused."""
    negative, positive = head.classes(task)
    shuffled = np.random.RandomState(0).permutation(len(train))
    logits = []
    for name in (negative, positive):
        rows = shuffled[train.labels[shuffled] == task.classes.index(name)]
        sample = train.take(rows[: _ROWS_TO_TELL_THE_POSITIVE_CLASS // 2])
        logits.append(classifier.predict(sample, 8, lambda: None)[:, task.classes.index(positive)])
    if mannwhitneyu(*logits, alternative="greater").pvalue < 0.01:
        raise UserError(
            f"Its one logit was taken to stand for {positive}, but it is higher for {negative}. "
            f"Say which class is 1, with data.labels: {{{positive}: 0, {negative}: 1}} "
            f"(--labels {positive}=0,{negative}=1 for `shrink`)."
        )


def _doubts(folder: Path, task: Task, labelled: list[Examples]) -> Iterator[str]:
    unused = loading.load_classifier(folder, None, None).unused
    if spare := sorted(name for name in unused if not _PRETRAINING.search(name)):
        yield (
            f"transformers does not use the given model's weight {spare[0]}. If a class of your "
            "own does, the model that is judged here is another."
        )
    if task.kind != "single_label" or not labelled:
        return
    if absent := task.classes[max(own.labels.max() for own in labelled) + 1 :]:
        yield (
            f"the data has no rows of the model's class(es) {', '.join(absent)}, so the verdicts "
            "say nothing of them, and a pruned model may forget them."
        )
