"""Digests of what a study reads from outside: raw files, word lists and model folders."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

from winning_tickets.errors import UserError
from winning_tickets.files import read_json, write_json
from winning_tickets.limits import check_size
from winning_tickets.study.config import Config
from winning_tickets.study.model_names import (
    canonical_name,
    check_hub_name,
    is_folder,
    model_files_in,
)

SOURCES = "sources.json"


@dataclass(frozen=True)
class Source:
    sha256: str
    size: int


DEMO = "demo"
# Known ahead, so that every path is known before the tweets are fetched.
DEMO_SOURCE = Source("a5796c45d9f1af5a1b164c9a0ea1ca196403f9260172c2578e61cb157b616da0", 308_269)


def file_source(path: Path) -> Source:
    with path.open("rb") as file:
        return Source(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


def folder_source(folder: Path) -> Source:
    return _files_source(folder, model_files_in(folder))


def word_list_source(path: Path) -> Source | None:
    """Of a file, or of what is read from an nltk_data folder. None if that is not there."""
    if path.is_file():
        return file_source(path)
    patterns = ["stopwords.zip", "stopwords/english", "wordnet.zip", "wordnet/*"]
    files = sorted(file for pattern in patterns for file in path.glob(f"corpora/{pattern}"))
    names = [file.relative_to(path).as_posix() for file in files if file.is_file()]
    return _files_source(path, names) if names else None


def _files_source(folder: Path, names: list[str]) -> Source:
    files = {name: file_source(folder / name) for name in names}
    listing = "".join(f"{file.sha256} {name}\n" for name, file in files.items())
    size = sum(file.size for file in files.values())
    return Source(hashlib.sha256(listing.encode()).hexdigest(), size)


def find_sources(config: Config) -> dict[str, Source]:
    """Hash each source anew, since file times prove nothing. One that is gone is remembered."""
    remembered = remembered_sources(Path(config.results).expanduser())
    sources = {name: _raw_source(name, remembered) for name in config.data.paths}
    for name in set(config.word_list_paths.values()):
        source = word_list_source(Path(name).expanduser()) or remembered.get(name)
        if source is None:
            raise UserError(
                f"Config error: word_lists: {name} is no file, and no folder that holds "
                f"corpora/stopwords or corpora/wordnet. Give its path from {Path.cwd()}."
            )
        sources[name] = source
    for name in config.models:
        if is_folder(name):
            folder = Path(name).expanduser()
            if not (folder / "config.json").is_file():
                raise UserError(
                    f"Config error: models: the folder {name} holds no config.json. "
                    "Name the folder that `save_pretrained` wrote."
                )
            sources[name] = folder_source(folder)
        elif name in remembered:
            sources[name] = remembered[name]
        else:
            check_hub_name(canonical_name(name))
    return sources


def remember_sources(results: Path, sources: dict[str, Source]) -> None:
    known = remembered_sources(results) | sources
    write_json(results / SOURCES, {name: asdict(source) for name, source in known.items()})


def _raw_source(name: str, remembered: dict[str, Source]) -> Source:
    if name == DEMO:
        return DEMO_SOURCE
    if (path := Path(name).expanduser()).is_file():
        try:
            check_size(path.stat().st_size)
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
        return file_source(path)
    if name in remembered:
        return remembered[name]
    raise UserError(
        f"Config error: data.path: there is no file {name}. "
        f"Give its full path, or its path from {Path.cwd()}."
    )


def remembered_sources(results: Path) -> dict[str, Source]:
    if not (results / SOURCES).exists():
        return {}
    return {name: Source(**source) for name, source in read_json(results / SOURCES).items()}
