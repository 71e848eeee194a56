"""Fit the bag of words to one cleaning's training rows, and score and time it."""

from functools import partial
from pathlib import Path

import pandas as pd

from winning_tickets.artifacts.analyses import BagOfWords
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.data.split_files import read_splits
from winning_tickets.data.texts import text_columns
from winning_tickets.export.timing import Work, time_in_turns
from winning_tickets.files import Json, atomic
from winning_tickets.jobs.launch import Launch
from winning_tickets.training.budgets import TIMED_TEXTS
from winning_tickets.training.linear import Labelled, fit_linear_model


def make(launch: Launch, bag: BagOfWords, folder: Path) -> Json:
    task = bag.task.with_classes(launch.study.summary(bag.cleaned)["classes"])
    tables = read_splits(launch.study.folder(bag.cleaned))
    splits = {
        name: Labelled(table[text_columns(table)].to_numpy().tolist(), task.encode(table["label"]))
        for name, table in tables.items()
    }
    model = fit_linear_model(splits["train"], splits["validation"], task)

    scores, predicted = {}, []
    for name in ("validation", "test"):
        predictions = task.predictions(model.logits(splits[name].rows))
        scores[name] = task.score(splits[name].labels, predictions)
        # As a run stores them, so that the two compare row by row.
        columns: Json = {"label": splits[name].labels, "prediction": predictions}
        columns = {column: task.decode(values) for column, values in columns.items()}
        predicted.append(tables[name].filter(["id", "group"]).assign(split=name, **columns))
    with atomic(folder / PREDICTIONS) as file:
        pd.concat(predicted).to_parquet(file, index=False)

    calls = [partial(model.logits, [row]) for row in splits["test"].rows[:TIMED_TEXTS]]
    (timing,) = time_in_turns({"one text at a time": Work(calls, len(calls))}).values()
    return {
        "classes": list(task.classes),
        "train_rows": len(tables["train"]),
        "score": scores["test"],
        "validation_score": scores["validation"],
        "milliseconds": timing.milliseconds,
        "megabytes": model.megabytes,
    }
