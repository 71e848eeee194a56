"""Turn cleaned text into one model's token ids."""

from pathlib import Path

from winning_tickets.data.store import read_splits
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.stages.inputs import Tokens
from winning_tickets.study.model_checks import check_classes


def make(launch: Launch, tokens: Tokens, folder: Path) -> Json:
    study = launch.study
    tokenizer = Tokenizer(pretrained_files(study.folder(tokens.model)))
    study.check_settings_suit_classes(tokens.cleaned)
    task = study.task_of(tokens.cleaned)
    check_classes(study, tokens.model, task)
    tables = read_splits(study.folder(tokens.cleaned))
    splits = {
        name: tokenizer.encode(table, task, tokens.max_length) for name, table in tables.items()
    }
    for name, examples in splits.items():
        examples.save(folder / f"{name}.safetensors")
    return {
        "classes": list(task.classes),
        "rows": {name: len(examples) for name, examples in splits.items()},
        "tokens": {name: len(examples.tokens) for name, examples in splits.items()},
        "longest": max(int(examples.lengths.max()) for examples in splits.values()),
        "limit": tokenizer.limit(tokens.max_length),
        "cut_rows": sum(
            tokenizer.count_truncated(tables[name], examples, tokens.max_length)
            for name, examples in splits.items()
        ),
        "unknown_tokens": sum(map(tokenizer.count_unknown, splits.values())),
    }
