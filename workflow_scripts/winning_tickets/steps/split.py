"""Read the raw files, drop their duplicates and split them."""

import logging
from pathlib import Path

from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import make_splits
from winning_tickets.data.store import write_splits
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.labels import in_order
from winning_tickets.study.stages import Splits

log = logging.getLogger(__name__)


def make(_launch: Launch, splits: Splits, folder: Path) -> Json:
    table, read = read_labelled(splits.files)
    tables, dropped = make_splits(table, splits.split, splits.ready_made)
    counts = read | dropped | {"kept": sum(map(len, tables.values()))}
    log.info("Rows: %s", ", ".join(f"{rows} {why}" for why, rows in counts.items()))
    rows = write_splits(folder, tables)
    return {"classes": in_order(rows["train"]), "counts": counts, "rows": rows}
