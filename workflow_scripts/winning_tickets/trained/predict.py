"""Labelling a file with a trained model."""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track

from winning_tickets.data.unlabelled import read_unlabelled
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.escaping import as_spreadsheet_text, printable, printable_lines
from winning_tickets.files import atomic
from winning_tickets.labels import as_cell
from winning_tickets.study.data_settings import Data
from winning_tickets.tasks import Task
from winning_tickets.tasks.classification import Classification
from winning_tickets.tasks.task import Array
from winning_tickets.texts import Text, texts_of
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.predictor import open_predictor

_CHUNK_ROWS = 5000


def predict_file(
    run: Path,
    data: Data,
    ids: bool,
    output: Path | None,
    batch_size: int,
    device: str,
    precision: str,
) -> int:
    """Returns the number of rows. With `ids`, each line of the input is `id,text`."""
    trained = TrainedModel.open(run)
    table, texts = _read(data, ids, trained)
    with open_predictor(trained, device, precision, batch_size) as predictor:
        logits = np.concatenate(
            [
                predictor.logits(trained.cleaned_inputs(chunk))
                for chunk in _chunks_with_progress(texts)
            ]
        )
    _write(_side_by_side(table, _predictions(trained.task, logits)), output)
    return len(table)


def _predictions(task: Task, logits: Array) -> pd.DataFrame:
    predicted = task.decode(task.predictions(logits))
    table = pd.DataFrame({"prediction": list(map(as_cell, predicted))})
    if not isinstance(task, Classification):
        return table
    probabilities = pd.DataFrame(task.probabilities(logits), columns=list(task.classes))
    return table.join(probabilities.add_prefix("probability_"))


def _read(data: Data, ids: bool, trained: TrainedModel) -> tuple[pd.DataFrame, pd.DataFrame]:
    path = Path(data.paths[0])
    try:
        with collected_warnings() as data_warnings:
            read = read_unlabelled(path, data, ids, trained.pair)
    except UserError as error:
        raise UserError(f"{path}: {_keys_as_options(str(error))}") from None
    for warning in data_warnings:
        print(printable(f"Warning: {path}: {_keys_as_options(str(warning))}"), file=sys.stderr)
    return read


def _keys_as_options(message: str) -> str:
    """Rewrites the config keys in a message of the file reader as this command's options."""
    message = re.sub(r"; or, for one file a class[^.]+\.path[^.]+", "", message)
    return re.sub(r"data\.(\w+)", lambda key: "--" + key[1].replace("_", "-"), message)


def _side_by_side(table: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The input's columns, then the predictions. A clashing input column is prefixed `input_`."""
    names: list[str] = []
    for name in table.columns:
        while name in names or name in predictions:
            name = f"input_{name}"
        names.append(name)
    return pd.concat([table.set_axis(names, axis="columns"), predictions], axis="columns")


def _write(table: pd.DataFrame, output: Path | None) -> None:
    """Parquet keeps text as it is. CSV escapes it, so that no spreadsheet runs it as a formula."""
    with atomic(output) if output else nullcontext(sys.stdout.buffer) as file:
        if output and output.suffix.lower() == ".parquet":
            table.to_parquet(file, index=False)
            return
        # A score keeps all its digits, since its unit may be small.
        safe = table.round(dict.fromkeys(table.filter(regex="^probability_"), 6))
        safe = safe.map(lambda cell: as_spreadsheet_text(cell) if isinstance(cell, str) else cell)
        safe = safe.rename(columns=as_spreadsheet_text)
        text = safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
        file.write((printable_lines(text) if file.isatty() else text).encode())


def _chunks_with_progress(texts: pd.DataFrame) -> Iterator[list[Text]]:
    console = Console(stderr=True)
    starts = range(0, len(texts), _CHUNK_ROWS)
    for start in track(
        starts, "Labelling", console=console, transient=True, disable=not console.is_terminal
    ):
        yield texts_of(texts.iloc[start : start + _CHUNK_ROWS])
