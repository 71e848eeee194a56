"""Files that jobs pass on: atomic writes, and reads that report missing or truncated files."""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from safetensors import SafetensorError, safe_open

from winning_tickets.errors import UserError

Json = dict[str, Any]
_WRITE_CHECKS: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("checks", default=())


class DamagedError(UserError):
    def __init__(self, path: Path, remedy: str | None = None) -> None:
        remedy = remedy or f"delete all of {path.parent} to have it made again"
        super().__init__(f"{path} is damaged, as by a broken copy. Copy it again, or {remedy}.")


def partials(folder: Path, name: str = "") -> list[Path]:
    """What killed writers have left of the files of that name."""
    return sorted(folder.glob(f".{name}*.partial"))


@contextmanager
def before_each_write(check: Callable[[], None]) -> Iterator[None]:
    """Within this context, `check` may raise an error to keep a file from being replaced."""
    token = _WRITE_CHECKS.set((*_WRITE_CHECKS.get(), check))
    try:
        yield
    finally:
        _WRITE_CHECKS.reset(token)


def check_may_write() -> None:
    for check in _WRITE_CHECKS.get():
        check()


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Each writer has a file of its own, so two that no lock keeps apart cannot mix their bytes.
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        check_may_write()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as file:
        file.write(content)


def copy_file(source: Path, path: Path) -> None:
    with source.open("rb") as content, atomic(path) as file:
        shutil.copyfileobj(content, file)


def write_json(path: Path, content: Json) -> None:
    write_bytes(path, f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode())


def require(folder: Path, name: str) -> Path:
    """The path of an earlier job's output, after checking that it exists and is not truncated."""
    if not (folder / name).exists():
        raise UserError(
            f"{folder / name} is needed, but was deleted. "
            f"Put it back, or delete all of {folder} to have it made again."
        )
    return intact(folder / name, f"delete all of {folder} to have it made again")


def intact(path: Path, remedy: str | None = None) -> Path:
    """Return `path`, or raise DamagedError if the file's format shows that it is truncated."""
    match path.suffix:
        case ".json":
            read_json(path, remedy)
        case ".safetensors":
            try:
                # Opening checks the header against the file's size.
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
    """`remedy` is the advice shown for a damaged file. The default is to delete its folder."""
    try:
        content: Json = json.loads(path.read_bytes())
    except ValueError:
        raise DamagedError(path, remedy) from None
    return content


def read_optional_json(path: Path) -> Json:
    """Read a JSON file that the caller can do without. A missing or damaged one reads as {}."""
    try:
        return read_json(path)
    except (FileNotFoundError, DamagedError):
        return {}
