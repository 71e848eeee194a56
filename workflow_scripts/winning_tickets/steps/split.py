"""Read the raw file, drop its duplicates and split it."""

import hashlib
import logging
from pathlib import Path

from winning_tickets.data.duplicates import drop_duplicates
from winning_tickets.data.labels import in_order
from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import split_rows
from winning_tickets.data.store import write_splits
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.study.stages import Splits

log = logging.getLogger(__name__)


def make(launch: Launch, splits: Splits, folder: Path) -> Json:
    path = launch.study.raw_path
    if not path.is_file():
        raise UserError(f"data.path: {path} is needed for new splits, but is gone. Put it back.")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != splits.data.sha256:
        raise UserError(f"{path} has changed since the study was started. Start it again.")

    table, read = read_labelled(content, splits.data)
    table, dropped = drop_duplicates(table)
    counts = read | dropped | {"kept": len(table)}
    log.info("Rows: %s", ", ".join(f"{rows} {why}" for why, rows in counts.items()))
    rows = write_splits(folder, split_rows(table, splits.split))
    return {"classes": in_order(table["label"].unique()), "counts": counts, "rows": rows}
