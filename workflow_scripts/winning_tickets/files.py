"""Files between jobs: a reader finds all of one, or a message that it is missing."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from winning_tickets.errors import UserError

Json = dict[str, Any]


def partial_path(path: Path) -> Path:
    # A fixed name: what a killed writer leaves is overwritten by the next one.
    return path.with_name(f".{path.name}.partial")


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as file:
        file.write(content)


def write_json(path: Path, content: Json) -> None:
    write_bytes(path, f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode())


def require(folder: Path, name: str) -> Path:
    """A file that an earlier job wrote, and that a user may have deleted."""
    if not (folder / name).exists():
        raise UserError(
            f"{folder / name} is needed, but was deleted. "
            f"Put it back, or delete all of {folder} to have it made again."
        )
    return folder / name


def read_json(path: Path) -> Json:
    content: Json = json.loads(path.read_bytes())
    return content
