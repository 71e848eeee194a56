"""What a name under `models` stands for: a short name, a folder or a hub name."""

import re
from pathlib import Path

from winning_tickets.errors import UserError
from winning_tickets.files import read_json
from winning_tickets.settings.schema import suggest

SHORT_NAMES = {
    "bert": "google-bert/bert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "distilbert": "distilbert/distilbert-base-uncased",
    "bert-tiny": "google/bert_uncased_L-2_H-128_A-2",
}
# The hub also knows its oldest models without their owner, as in bert-base-uncased.
ALIASES = SHORT_NAMES | {hub.split("/")[1]: hub for hub in SHORT_NAMES.values()}

CONFIG_AND_TOKENIZER_SUFFIXES = (".json", ".txt", ".model", ".codes", ".spm")
ADAPTER_CONFIG = "adapter_config.json"
# A model has at least one of these.
CONFIG_FILES = ("config.json", ADAPTER_CONFIG)
_PICKLED_WEIGHTS = re.compile(r"(pytorch|adapter)_model.*\.bin")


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


def model_files(names: list[str]) -> list[str]:
    """Select the files needed to load a model: config, tokenizer, weights and any adapter."""
    # Subfolders hold exports to other formats.
    names = sorted(name for name in names if "/" not in name and not name.startswith("."))
    selected = [name for name in names if name.endswith(CONFIG_AND_TOKENIZER_SUFFIXES)]
    for own in ([n for n in names if not is_adapter(n)], list(filter(is_adapter, names))):
        weights = [name for name in own if name.endswith(".safetensors")]
        selected += weights or [name for name in own if _PICKLED_WEIGHTS.fullmatch(name)]
    return selected


def may_be_loaded(file: str) -> bool:
    """False for a log or scores in JSON beside a model, which need not even be valid."""
    return not file.endswith(".json") or bool(re.search("config|token|vocab|index|winning", file))


def is_adapter(file: str) -> bool:
    return file.startswith(("adapter_config.", "adapter_model."))


def is_tensor_file(file: str) -> bool:
    return file.endswith((".safetensors", ".bin"))


def is_weights(file: str) -> bool:
    return not is_adapter(file) and bool(re.search(r"\.(safetensors|bin)(\.index\.json)?$", file))


def base_of_adapter(folder: Path) -> str | None:
    """The model that the folder's adapter needs, unless the folder has that model's weights too."""
    if not (folder / ADAPTER_CONFIG).exists() or any(map(is_weights, model_files_in(folder))):
        return None
    config = read_json(folder / ADAPTER_CONFIG, "save it again")
    base, revision = str(config.get("base_model_name_or_path")), config.get("revision")
    return f"{base}@{revision}" if revision and not is_folder(base) else base


def holds_a_model(folder: Path) -> bool:
    return any((folder / file).is_file() for file in CONFIG_FILES)


def model_files_in(folder: Path) -> list[str]:
    return model_files([path.name for path in folder.iterdir() if path.is_file()])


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
