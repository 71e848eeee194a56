"""Writing a new folder whole or not at all, and finding what a killed writer has left."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from winning_tickets.errors import UserError
from winning_tickets.files import check_may_write
from winning_tickets.files.locks import LEASE, LOCK, holding_folder, is_locked

_PREFIX, _CONTENT, _REPLACED = ".export-", "model", "replaced"


def check_new_folder(target: Path) -> None:
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir()) or target == Path.cwd()):
        raise UserError(f"{target} exists already. Name a new folder.")
    nearest = next(parent for parent in target.parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(f"{target} cannot be made in {nearest}. Name a folder elsewhere.")


@contextmanager
def new_folder(target: Path, replaces: bool = False) -> Iterator[Path]:
    """A folder to fill, which appears as `target` whole or not at all."""
    if not replaces:
        check_new_folder(target)
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    for scratch in abandoned_in(target.parent):
        shutil.rmtree(scratch, ignore_errors=True)
    with TemporaryDirectory(dir=target.parent, prefix=_PREFIX) as own, holding_folder(Path(own)):
        # Use a subfolder, since the temporary folder itself is readable only by its owner.
        yield (folder := Path(own, _CONTENT))
        check_may_write()
        if replaces:
            target.replace(Path(own, _REPLACED))
        folder.replace(target)


def abandoned_in(parent: Path) -> list[Path]:
    """The scratch folders of killed exports. A live one is locked before it has any content."""
    return [
        scratch
        for scratch in sorted(parent.glob(f"{_PREFIX}*/"))
        if not scratch.is_symlink()
        and os.access(scratch, os.R_OK | os.W_OK)
        and {entry.name for entry in scratch.iterdir()} - {LOCK, LEASE} == {_CONTENT}
        and not is_locked(scratch)
    ]
