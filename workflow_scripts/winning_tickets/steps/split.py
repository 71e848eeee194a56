"""Read the raw files, drop their duplicates and split them."""

import logging
from collections import Counter
from pathlib import Path

from winning_tickets.artifacts.inputs import Splits
from winning_tickets.data.classes import classes_in
from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import make_splits
from winning_tickets.data.split_files import write_splits
from winning_tickets.data.warnings import collected_warnings, shared_test_texts
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.tasks import MultiLabel, Regression, task_named
from winning_tickets.tasks.labels import sorted_classes
from winning_tickets.tasks.regression import SCORE

log = logging.getLogger(__name__)


def make(_launch: Launch, splits: Splits, folder: Path) -> Json:
    task = task_named(splits.files[0].task)
    with collected_warnings() as data_warnings:
        table, read = read_labelled(splits.files)
        layout = table.attrs.pop("layout", {})
        tables, dropped = make_splits(table, splits, task)
    counts = read | dropped | {"kept": sum(map(len, tables.values()))}
    log.info("Rows: %s", ", ".join(f"{rows} {why}" for why, rows in counts.items()))
    noticed = sum((Counter(warning.rows) for warning in data_warnings), Counter[str]())
    labelled = [tables[name]["label"] for name in splits.with_labels]
    if isinstance(task, MultiLabel):
        noticed["without_label"] = sum(not len(row) for own in labelled for row in own)
    classes = sorted_classes(name for own in labelled for name in classes_in(own))
    gross_errors = {}
    if isinstance(task, Regression) and labelled:
        labels = task.encode(labelled[0])
        gross_errors = {"gross_error": {m: Regression(m).gross_error(labels) for m in task.metrics}}
    return {
        **gross_errors,
        "classes": classes if task.has_classes else [SCORE],
        "layout": layout,
        "counts": counts,
        **write_splits(folder, tables, task),
        "noticed": shared_test_texts(tables) | noticed,
        "warnings": list(map(str, data_warnings)),
    }
