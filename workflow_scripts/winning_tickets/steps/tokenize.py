"""Turn cleaned text into one model's token ids."""

import logging
from pathlib import Path

from winning_tickets.artifacts.inputs import Tokens
from winning_tickets.data.split_files import read_splits
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.tokenizer import tokenizer_for
from winning_tickets.plan.model_checks import check_classes, task_of_given_model

log = logging.getLogger(__name__)


def make(launch: Launch, tokens: Tokens, folder: Path) -> Json:
    dataset = launch.study.dataset_of(tokens)
    files = pretrained_files(dataset.folder(tokens.model))
    tokenizer = tokenizer_for(files, tokens.max_length)
    if tokenizer.limit < (tokens.max_length or 0):
        log.warning("The model takes %d tokens at most, not %d", tokenizer.limit, tokens.max_length)
    dataset.check_settings_suit_classes(tokens.cleaned)
    task = dataset.task_in(tokens.cleaned)
    check_classes(dataset, tokens.model, task)
    if tokens.max_length is None:
        task = task_of_given_model(dataset, tokens.model, task)
    tables = read_splits(dataset.folder(tokens.cleaned))
    splits = {name: tokenizer.encode(table, task) for name, table in tables.items()}
    warnings = []
    if tokens.max_length is None:
        # It imports the models' code, which other jobs of this kind can do without.
        from winning_tickets.training.given_model import vet_given_model

        try:
            warnings = vet_given_model(files, tokenizer, task, tables, splits)
        except UserError as error:
            name = tokens.model.label
            raise UserError(f"models: {name} cannot be taken as it is. {error}") from None
    for name, examples in splits.items():
        examples.save(folder / f"{name}.safetensors")
    return {
        "classes": list(task.classes),
        "rows": {name: len(examples) for name, examples in splits.items()},
        "tokens": {name: len(examples.tokens) for name, examples in splits.items()},
        "longest": max(int(examples.lengths.max()) for examples in splits.values()),
        "limit": tokenizer.limit,
        "cut_rows": sum(tokenizer.count_truncated(tables[name], splits[name]) for name in splits),
        "unknown_tokens": sum(map(tokenizer.count_unknown, splits.values())),
        "warnings": warnings,
    }
