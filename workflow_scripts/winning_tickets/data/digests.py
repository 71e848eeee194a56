"""The digest of a file, or of a folder's files."""

import hashlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Source:
    sha256: str
    size: int
    # True only for a data folder, which holds one text per file.
    is_folder: bool = False


DEMO = "demo"


# The digest is hard-coded, so that all result paths are known before the tweets are downloaded.
DEMO_SOURCE = Source("a5796c45d9f1af5a1b164c9a0ea1ca196403f9260172c2578e61cb157b616da0", 308_269)


def file_source(path: Path) -> Source:
    with path.open("rb") as file:
        return Source(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


def text_files_in(folder: Path) -> list[str]:
    """All files' relative paths, except hidden files and those that Windows and macOS add."""
    walk = os.walk(folder, followlinks=True)
    found = (Path(parent, name).relative_to(folder) for parent, _, names in walk for name in names)
    hidden = re.compile(r"\..*|__MACOSX|Thumbs\.db|desktop\.ini")
    return sorted(p.as_posix() for p in found if not any(map(hidden.fullmatch, p.parts)))


def text_folder_source(folder: Path) -> Source:
    return replace(files_source(folder, text_files_in(folder)), is_folder=True)


def files_source(folder: Path, names: list[str]) -> Source:
    files = {name: file_source(folder / name) for name in names}
    listing = "".join(f"{file.sha256} {name}\n" for name, file in files.items())
    size = sum(file.size for file in files.values())
    return Source(hashlib.sha256(listing.encode()).hexdigest(), size)
