"""Which files of a folder belong to a model."""

import re
from pathlib import Path

from winning_tickets.config.model_names import is_folder
from winning_tickets.files import read_json

CONFIG_AND_TOKENIZER_SUFFIXES = (".json", ".txt", ".model", ".codes", ".spm")
ADAPTER_CONFIG = "adapter_config.json"
# A model has at least one of these.
CONFIG_FILES = ("config.json", ADAPTER_CONFIG)
_PICKLED_WEIGHTS = re.compile(r"(pytorch|adapter)_model.*\.bin")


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
