"""Labelling a file with a trained model."""

import csv
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from rich.console import Console
from rich.progress import track

from winning_tickets.config.data import Data
from winning_tickets.config.option_names import as_options
from winning_tickets.data.texts import from_parts, in_chunks
from winning_tickets.data.unlabelled import Unlabelled, as_file, read_unlabelled
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.escaping import as_spreadsheet_text, printable, printable_lines
from winning_tickets.export.predictor import Predictor, open_predictor
from winning_tickets.export.trained_model import TrainedModel, opened_model
from winning_tickets.files import atomic
from winning_tickets.tasks import Array, Classification, Task
from winning_tickets.tasks.labels import as_cell

_CHUNK_ROWS = 5000


def predict_file(
    model: str,
    data: Data,
    ids: bool,
    output: Path | None,
    batch_size: int,
    device: str,
    precision: str,
) -> int:
    """Returns the number of rows. With `ids`, each line of the input is `id,text`."""
    kind = data.task if "task" in data.model_fields_set else None
    with as_file(Path(data.paths[0])) as path, opened_model(model, kind) as trained:
        with _reporting_on(data.paths[0]):
            table = read_unlabelled(path, data, ids, trained.columns)
            count = table.count_rows()
        # The second reading would only repeat the warnings of the first.
        with (
            open_predictor(trained, device, precision, batch_size) as predictor,
            collected_warnings(),
        ):
            rows = _with_progress(table.rows(), count, output)
            _write(_labelled_chunks(table, rows, trained, predictor), output)
    return count


def _labelled_chunks(
    table: Unlabelled, rows: Iterable[list[str]], trained: TrainedModel, predictor: Predictor
) -> Iterator[pd.DataFrame]:
    for chunk in in_chunks(rows, _CHUNK_ROWS):
        texts = (from_parts(*(cells[column] for column in table.text_columns)) for cells in chunk)
        predictions = _predictions(trained.task, predictor.logits(trained.cleaned_inputs(texts)))
        yield _side_by_side(pd.DataFrame(chunk, columns=table.names, dtype="str"), predictions)


def _predictions(task: Task, logits: Array) -> pd.DataFrame:
    predicted = task.decode(task.predictions(logits))
    table = pd.DataFrame({"prediction": list(map(as_cell, predicted))})
    if not isinstance(task, Classification):
        return table
    probabilities = pd.DataFrame(task.probabilities(logits), columns=list(task.classes))
    return table.join(probabilities.add_prefix("probability_"))


@contextmanager
def _reporting_on(file: str) -> Iterator[None]:
    try:
        with collected_warnings() as data_warnings:
            yield
    except UserError as error:
        raise UserError(f"{file}: {as_options(str(error))}") from None
    for warning in dict.fromkeys(map(str, data_warnings)):
        print(printable(f"Warning: {file}: {as_options(warning)}"), file=sys.stderr)


def _side_by_side(table: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The input's columns, then the predictions. A clashing input column is prefixed `input_`."""
    names: list[str] = []
    for name in table.columns:
        while name in names or name in predictions:
            name = f"input_{name}"
        names.append(name)
    return pd.concat([table.set_axis(names, axis="columns"), predictions], axis="columns")


def _write(tables: Iterator[pd.DataFrame], output: Path | None) -> None:
    """Parquet keeps text as it is. CSV escapes it, so that no spreadsheet runs it as a formula."""
    with atomic(output) if output else nullcontext(sys.stdout.buffer) as file:
        if output and output.suffix.lower() == ".parquet":
            first = next(parts := (pa.Table.from_pandas(t, preserve_index=False) for t in tables))
            with pq.ParquetWriter(file, first.schema) as writer:
                for part in chain([first], parts):
                    writer.write_table(part)
            return
        for number, table in enumerate(tables):
            text = _as_csv(table, with_header=not number)
            file.write((printable_lines(text) if file.isatty() else text).encode())


def _as_csv(table: pd.DataFrame, with_header: bool) -> str:
    # A score keeps all its digits, since its unit may be small.
    safe = table.round(dict.fromkeys(table.filter(regex="^probability_"), 6))
    safe = safe.map(lambda cell: as_spreadsheet_text(cell) if isinstance(cell, str) else cell)
    safe = safe.rename(columns=as_spreadsheet_text)
    return safe.to_csv(index=False, header=with_header, quoting=csv.QUOTE_NONNUMERIC)


def _with_progress(
    rows: Iterator[list[str]], count: int, output: Path | None
) -> Iterable[list[str]]:
    """Rows that are printed to a terminal show the progress themselves."""
    console = Console(stderr=True)
    if not console.is_terminal or (not output and sys.stdout.isatty()):
        return rows
    return track(rows, "Labelling", count, console=console, transient=True)
