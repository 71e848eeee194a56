"""A criterion in a user's file: keeping its version, loading it, and pointing at its faults."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from typing import cast

from winning_tickets.artifacts.run import OwnCriterion
from winning_tickets.config.schema import suggest
from winning_tickets.errors import UserError, first_line
from winning_tickets.files import write_bytes
from winning_tickets.pruning.criteria import Criterion

# The folder of the results that has every version of users' files.
VERSIONS = "criteria"


def check_defines(path: str, function: str) -> None:
    """What can be told without running the file, and so also in a dry run."""
    source = Path(path).expanduser().read_bytes()
    if function not in _compiled(source, path).co_names:
        defined = [n.name for n in ast.parse(source).body if isinstance(n, ast.FunctionDef)]
        remedy = suggest(function, defined) if defined else f"Write `def {function}(context):`."
        raise UserError(f"Config error: pruning.criteria: {path} defines no {function}. {remedy}")


def keep_version(own: OwnCriterion, results: Path) -> None:
    """Jobs run this copy, so that an edit of the file cannot reach those that are queued."""
    path = Path(own.path).expanduser()
    if _source_if_same(_kept(own, results), own) is None and (source := _source_if_same(path, own)):
        write_bytes(_kept(own, results), source)


@contextmanager
def loaded(own: OwnCriterion, results: Path) -> Iterator[Criterion]:
    """The function. An error within this context is shown with the user's own line."""
    keep_version(own, results)
    if (source := _source_if_same(_kept(own, results), own)) is None:
        raise UserError(
            f"pruning.criteria: {own.path} is needed, but is gone or has changed since the study "
            "was started. Put it back, or start again."
        )
    module = ModuleType(f"criterion_{own.sha256:.8}")
    module.__file__ = own.path
    # Dataclasses and pickle look a class's module up by its name.
    sys.modules[module.__name__] = module
    try:
        exec(_compiled(source, own.path), vars(module))
        if not callable(function := getattr(module, own.function, None)):
            raise UserError(f"{own.function} is no function. Write `def {own.function}(context):`.")
        yield cast(Criterion, function)
    except (Exception, SystemExit) as error:
        raise UserError(_with_line(error, own, decode_source(source))) from None


def _kept(own: OwnCriterion, results: Path) -> Path:
    return results / VERSIONS / f"{own.sha256}.py"


def _source_if_same(path: Path, own: OwnCriterion) -> bytes | None:
    source = path.read_bytes() if path.is_file() else b""
    return source if hashlib.sha256(source).hexdigest() == own.sha256 else None


def _compiled(source: bytes, path: str) -> CodeType:
    try:
        return compile(source, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        place = f"{path}, line {error.lineno}" if error.lineno else path
        raise UserError(
            f"Config error: pruning.criteria: {place}: {error.msg}. It must be Python, saved as "
            f"UTF-8.\n    {(error.text or '').strip()}".rstrip()
        ) from None


def _with_line(error: BaseException, own: OwnCriterion, source: str) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == own.path]
    line = frames[-1].lineno if frames else _line_of_result(own, source)
    cause = str(error)
    if not isinstance(error, UserError):
        cause = f"{type(error).__name__}: {first_line(error)}."
    if isinstance(error, ModuleNotFoundError):
        cause += " Install it, or move its code into this file. Files beside it are not imported."
    if line is None:
        return f"{own.path}: {cause}"
    return f"{own.path}, line {line}: {cause}\n    {source.split(chr(10))[line - 1].strip()}"


def _line_of_result(own: OwnCriterion, source: str) -> int | None:
    """The function's last `return`, or else its `def`."""
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name == own.function:
            returns = (inner.lineno for inner in ast.walk(node) if isinstance(inner, ast.Return))
            return max(returns, default=node.lineno)
    return None
