"""Turn cleaned text into one model's token ids."""

from pathlib import Path

from winning_tickets.data.store import read_splits
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.study.stages import PRETRAINED, Tokens
from winning_tickets.training.tokenizer import Tokenizer


def make(launch: Launch, tokens: Tokens, folder: Path) -> Json:
    study = launch.study
    tokenizer = Tokenizer(require(study.folder(tokens.model), PRETRAINED))
    classes = study.summary(tokens.cleaned)["classes"]
    splits = {
        name: tokenizer.encode(table, classes, tokens.max_length)
        for name, table in read_splits(study.folder(tokens.cleaned)).items()
    }
    for name, examples in splits.items():
        examples.save(folder / f"{name}.safetensors")
    return {
        "classes": classes,
        "rows": {name: len(examples) for name, examples in splits.items()},
        "tokens": {name: len(examples.tokens) for name, examples in splits.items()},
        "longest": max(int(examples.lengths.max()) for examples in splits.values()),
    }
