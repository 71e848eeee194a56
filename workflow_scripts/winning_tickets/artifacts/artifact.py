"""An artifact is a stored result, known by its settings. Their hash names its folder."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from winning_tickets.errors import UserError
from winning_tickets.files import DamagedError, Json, read_json

SETTINGS = "settings.json"
LOG = "log.txt"
# A copy of the marker that Snakemake does not know of. Snakemake deletes a job's declared output
# when the job starts or seems to fail, even if the work was done.
FINISHED = ".finished.json"
LENGTH = 10


def read_marker(path: Path) -> Json:
    """A finished artifact's summary. If the marker is damaged, its copy is read."""
    try:
        return read_json(path)
    except DamagedError:
        if not path.with_name(FINISHED).exists():
            raise
        return read_json(path.with_name(FINISHED))


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:LENGTH]


def _name_of(function: Callable[..., Any]) -> str:
    """A function is hashed by its name, which two lambdas or closures would share."""
    name: str = getattr(function, "__qualname__", "")
    if not name.isidentifier():
        raise UserError(f"Define {function} with `def`, at the top of a module.")
    return name


class Artifact:
    """Base of the frozen dataclasses that stand for a stored result.

    Every field enters the fingerprint, except those that are None or have `compare=False`. So a
    new option that defaults to None leaves all stored results valid.
    """

    # Raise it only to correct a wrong result: all that was built on the artifact is made again.
    VERSION: ClassVar[int] = 1
    # The artifact's summary, which is written last and is the one output that Snakemake knows of.
    MARKER: ClassVar[str] = "summary.json"
    # Whether Snakemake's --forcerun makes it again. Otherwise only deleting its folder does.
    CAN_BE_REPEATED: ClassVar[bool] = False

    @property
    def stem(self) -> str:
        """The readable part of the folder's path."""
        raise NotImplementedError

    @property
    def inputs(self) -> Sequence["Artifact"]:
        """What must have finished before its job starts."""
        return []

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self._settings(inputs=lambda artifact: artifact.fingerprint))

    @cached_property
    def settings(self) -> Json:
        """All that the fingerprint covers, with the inputs spelt out in full."""
        return self._settings(inputs=lambda artifact: artifact.settings)

    @cached_property
    def folder(self) -> str:
        """The path from the results folder."""
        return f"{self.stem}-{self.fingerprint}"

    def _hashed_fields(self) -> Json:
        return hashed_fields(self)

    def _settings(self, inputs: Callable[["Artifact"], Any]) -> Json:
        def plain(value: Any) -> Any:
            if isinstance(value, Artifact):
                return inputs(value)
            if isinstance(value, BaseModel):
                return value.model_dump(exclude_none=True)
            if isinstance(value, tuple):
                return [plain(item) for item in value]
            if isinstance(value, dict):
                return {name: plain(item) for name, item in value.items() if item is not None}
            if is_dataclass(value):
                return plain(hashed_fields(value))
            return _name_of(value) if callable(value) else value

        return {"version": self.VERSION, **plain(self._hashed_fields())}


def hashed_fields(record: Any) -> Json:
    return {field.name: getattr(record, field.name) for field in fields(record) if field.compare}
