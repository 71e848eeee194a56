"""Raw files as people save them, and what is read from them."""

import csv
import io
from pathlib import Path

from tests.support.samples import invented_rows
from tests.support.studies import plan
from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import make_splits
from winning_tickets.tasks import task_named

AWKWARD = ["NA", "null", "007", "one, two; three", 'she said "no"', "two\nlines", "café €5 naïve"]
ROWS = [*((text, "negative") for text in AWKWARD), *invented_rows(30)]


def saved(rows=ROWS, header=("text", "label"), above=(), encoding="utf-8", **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([*above, *([header] if header else []), *rows])
    return file.getvalue().encode(encoding)


def artifact(content, ending="csv", split=None, **data):
    """Writes to the working folder. `content` is one file's bytes, or several by their keys."""
    several = content if isinstance(content, dict) else {"data": content}
    paths = {key: f"{key}.{ending}" for key in several}
    for key, path in paths.items():
        Path(path).write_bytes(several[key])
    path = paths if several is content else paths["data"]
    return plan({"data": {"path": path, **data}, "split": split}).only_dataset.splits


def as_rows(table):
    return list(table[["id", "text", "label"]].itertuples(index=False, name=None))


def read(*args, **settings):
    return as_rows(read_labelled(artifact(*args, **settings).files)[0])


def split(*args, **settings):
    splits = artifact(*args, **settings)
    task = task_named(splits.files[0].task)
    return make_splits(read_labelled(splits.files)[0], splits, task)
