"""What a name under `models` stands for: a short name, a folder or a hub name."""

import re
from pathlib import Path

from winning_tickets.config.schema import suggest
from winning_tickets.errors import UserError

SHORT_NAMES = {
    "bert": "google-bert/bert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "distilbert": "distilbert/distilbert-base-uncased",
    "bert-tiny": "google/bert_uncased_L-2_H-128_A-2",
}
# The hub also knows its oldest models without their owner, as in bert-base-uncased.
ALIASES = SHORT_NAMES | {hub.split("/")[1]: hub for hub in SHORT_NAMES.values()}


def canonical_name(name: str) -> str:
    model, at, revision = name.partition("@")
    return ALIASES.get(model, model) + at + revision


def repository_and_revision(name: str) -> tuple[str, str | None]:
    """Of a name on the hub, which may end in @ and a branch, a tag or a commit."""
    repository, _, revision = canonical_name(name).partition("@")
    return repository, revision or None


def is_folder(name: str) -> bool:
    return name not in SHORT_NAMES and Path(name).expanduser().is_dir()


def readable_name(hub_name: str) -> str:
    short = {hub: short for short, hub in SHORT_NAMES.items()}
    return short.get(hub_name, hub_name.replace("/", "--"))


def may_be_hub_name(name: str) -> bool:
    return bool(re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*|\w[\w.]*-[\w.-]+|\w+\d)(@\w[\w./+-]*)?", name))


def check_hub_name(name: str) -> None:
    """Refuse what cannot be a hub name, such as a misspelt short name or a missing folder."""
    if not may_be_hub_name(name):
        raise UserError(f"Config error: models: {unknown_model(name)}")


def unknown_model(name: str) -> str:
    return (
        f"{name} is no short name, folder or model on the Hugging Face hub. "
        f"{suggest(name, SHORT_NAMES)}\n"
        "A hub name has the form owner/model or owner/model@revision; a private one needs "
        "`hf auth login`."
    )
