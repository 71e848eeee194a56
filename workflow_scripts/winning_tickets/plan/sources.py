"""Digests of what a study reads from outside: raw files, word lists, criteria and models."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import NoReturn

from winning_tickets.config.model_names import canonical_name, check_hub_name, is_folder
from winning_tickets.config.study import Config
from winning_tickets.data.digests import (
    DEMO,
    DEMO_SOURCE,
    Source,
    file_source,
    files_source,
    text_folder_source,
)
from winning_tickets.data.limits import check_size
from winning_tickets.errors import UserError
from winning_tickets.files import Json, read_optional_json, write_json
from winning_tickets.models.files import (
    ADAPTER_CONFIG,
    base_of_adapter,
    holds_a_model,
    model_files_in,
)
from winning_tickets.pruning.own_criteria import check_defines

SOURCES = "sources.json"
# The same entries per working folder, because a relative path means a different file in each.
ORIGINS = ".origins.json"


def model_folder_source(folder: Path) -> Source:
    files = files_source(folder, model_files_in(folder))
    if not (folder / ADAPTER_CONFIG).exists():
        return files
    # The merged model is another than its files alone, and changes with its base.
    base = base_of_adapter(folder)
    if base and is_folder(base) and not Path(base).expanduser().samefile(folder):
        base = model_folder_source(Path(base).expanduser()).sha256
    digest = hashlib.sha256(f"{files.sha256} merged into {base}".encode()).hexdigest()
    return replace(files, sha256=digest)


def unchanged_model_folder(name: str, sha256: str) -> Path:
    folder = Path(name).expanduser()
    if not folder.is_dir() or model_folder_source(folder).sha256 != sha256:
        raise UserError(
            f"The model folder {folder} is gone, or has changed since the study was started. "
            "Check `models`, and start again."
        )
    return folder


def word_list_source(path: Path) -> Source | None:
    """Hash a word list, or the corpora used from an nltk_data folder. None if there are none."""
    if path.is_file():
        return file_source(path)
    patterns = ["stopwords.zip", "stopwords/english", "wordnet.zip", "wordnet/*"]
    files = sorted(file for pattern in patterns for file in path.glob(f"corpora/{pattern}"))
    names = [file.relative_to(path).as_posix() for file in files if file.is_file()]
    return files_source(path, names) if names else None


def find_sources(config: Config) -> dict[str, Source]:
    """Hash every source again, as file times are unreliable. A missing one keeps its last hash."""
    remembered = _remembered_here(Path(config.results).expanduser())
    sources = {}
    for name in config.data_paths:
        sources[name] = _raw_source(name) or remembered.get(name) or _missing("data.path", name)
    others = dict.fromkeys(config.unlabelled_paths, "data.unlabelled")
    others |= dict.fromkeys(config.deployment.labelled, "deployment.labelled")
    for name, key in others.items():
        found = _raw_source(name) if Path(name).expanduser().is_file() else remembered.get(name)
        sources[name] = found or _missing(key, name)
    for name in set(config.word_list_paths.values()):
        source = word_list_source(Path(name).expanduser()) or remembered.get(name)
        if source is None:
            raise UserError(
                f"Config error: word_lists: {name} is no file, and no folder that holds "
                f"corpora/stopwords or corpora/wordnet. Give its path from {Path.cwd()}."
            )
        sources[name] = source
    for name, function in config.pruning.own_criteria:
        if (path := Path(name).expanduser()).is_file():
            check_defines(name, function)
            sources[name] = file_source(path)
        else:
            example = f", as in mine.py:{function}"
            sources[name] = remembered.get(name) or _missing("pruning.criteria", name, example)
    for name in config.all_models:
        if is_folder(name):
            folder = Path(name).expanduser()
            if not holds_a_model(folder):
                key = "models" if name in config.models else "pruning.student"
                raise UserError(
                    f"Config error: {key}: the folder {name} holds no config.json. "
                    "Name the folder that `save_pretrained` wrote."
                )
            sources[name] = model_folder_source(folder)
        elif name in remembered:
            sources[name] = remembered[name]
        else:
            check_hub_name(canonical_name(name))
    return sources


def remember_sources(results: Path, sources: dict[str, Source]) -> None:
    entries = {name: asdict(source) for name, source in sources.items()}
    write_json(results / SOURCES, read_optional_json(results / SOURCES) | entries)
    by_folder = _sources_by_working_folder(results)
    by_folder[str(Path.cwd())] = by_folder.get(str(Path.cwd()), {}) | entries
    write_json(results / ORIGINS, {str(results.resolve()): by_folder})


def _remembered_here(results: Path) -> dict[str, Source]:
    """The remembered sources, except relative paths that only other working folders recorded."""
    by_folder = _sources_by_working_folder(results)
    own = {name: Source(**entry) for name, entry in by_folder.pop(str(Path.cwd()), {}).items()}
    foreign = {
        name
        for folder, entries in by_folder.items()
        for name in entries
        if Path(folder).is_dir() and not Path(name).expanduser().is_absolute()
    }
    return {n: s for n, s in remembered_sources(results).items() if n not in foreign} | own


def working_folders(results: Path) -> set[Path]:
    """The current folder, and every folder from which a study was started on these results."""
    return {Path.cwd(), *map(Path, _sources_by_working_folder(results))}


def _sources_by_working_folder(results: Path) -> Json:
    """The record is keyed by the results' own path, so a copy of the results starts with none."""
    by_folder: Json = read_optional_json(results / ORIGINS).get(str(results.resolve()), {})
    return by_folder


def _raw_source(name: str) -> Source | None:
    if name == DEMO:
        return DEMO_SOURCE
    if (path := Path(name).expanduser()).is_file():
        try:
            check_size(path.stat().st_size)
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
        return file_source(path)
    return text_folder_source(path) if path.is_dir() else None


def _missing(key: str, name: str, example: str = "") -> NoReturn:
    raise UserError(
        f"Config error: {key}: there is no file {name}. "
        f"Give its full path, or its path from {Path.cwd()}{example}."
    )


def remembered_sources(results: Path) -> dict[str, Source]:
    return {name: Source(**entry) for name, entry in read_optional_json(results / SOURCES).items()}
