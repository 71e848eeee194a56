"""A job's log, which says in its last entry why the job failed."""

import logging
import re
from pathlib import Path

_ERROR = re.compile(r"^\d{4}-\d\d-\d\d \S+ ERROR (.*)", re.MULTILINE | re.DOTALL)


def start_log(path: Path, name: str) -> None:
    """Log to `path`, and to the terminal under `name`, since several jobs share one."""
    terminal = logging.StreamHandler()
    terminal.setFormatter(
        logging.Formatter("[{name_}] {message}", style="{", defaults={"name_": name})
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    file = logging.FileHandler(path, encoding="utf-8")
    file.setFormatter(logging.Formatter("{asctime} {levelname} {message}", "%F %T", style="{"))
    logger = logging.getLogger("winning_tickets")
    logger.setLevel(logging.INFO)
    logger.handlers = [terminal, file]
    # On a full disk the log fails too. That must not bury the message on the terminal.
    logging.raiseExceptions = False


def last_error(path: Path) -> str | None:
    found = _ERROR.search(path.read_text(encoding="utf-8", errors="replace"))
    return found[1].strip() if found else None
