"""Files between jobs: a reader finds all of one, or a message that it is missing or cut."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from safetensors import SafetensorError, safe_open

from winning_tickets.errors import UserError

Json = dict[str, Any]


class DamagedError(UserError):
    def __init__(self, path: Path, remedy: str | None = None) -> None:
        remedy = remedy or f"delete all of {path.parent} to have it made again"
        super().__init__(f"{path} is damaged, as by a broken copy. Copy it again, or {remedy}.")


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
    """A file that an earlier job wrote, and that a user may have deleted or copied badly."""
    if not (folder / name).exists():
        raise UserError(
            f"{folder / name} is needed, but was deleted. "
            f"Put it back, or delete all of {folder} to have it made again."
        )
    return intact(folder / name, f"delete all of {folder} to have it made again")


def intact(path: Path, remedy: str | None = None) -> Path:
    """Refuses a file that is cut short, in the formats that show it."""
    match path.suffix:
        case ".json":
            read_json(path, remedy)
        case ".safetensors":
            try:
                # Opening holds the header against the file's size.
                with safe_open(path, "numpy"):
                    pass
            except SafetensorError:
                raise DamagedError(path, remedy) from None
        case ".parquet" | ".csv":
            end = b"PAR1" if path.suffix == ".parquet" else b"\n"
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - len(end)))
                if file.read() != end:
                    raise DamagedError(path, remedy)
    return path


def read_json(path: Path, remedy: str | None = None) -> Json:
    """`remedy` is for a damaged file, unless that is to delete its folder."""
    try:
        content: Json = json.loads(path.read_bytes())
    except ValueError:
        raise DamagedError(path, remedy) from None
    return content


def read_notes(path: Path) -> Json:
    """Of a file that only helps, and is written anew: empty if it is missing or damaged."""
    try:
        return read_json(path)
    except (FileNotFoundError, DamagedError):
        return {}
