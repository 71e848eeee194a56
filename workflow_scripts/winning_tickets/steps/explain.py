"""Explain a run's best and worst predictions, and test the explainers on a sample of rows."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.artifacts.analyses import Explained
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.data.split_files import read_split, read_table
from winning_tickets.data.texts import text_columns, texts_of
from winning_tickets.explain.explanation import explain
from winning_tickets.explain.faithfulness import faithfulness, random_weights
from winning_tickets.explain.rows import best_and_worst, sample
from winning_tickets.explain.word_game import WordGame
from winning_tickets.export.predictor import Predictor, predictor_of_run
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.tasks import MultiLabel
from winning_tickets.tasks.labels import as_cell

log = logging.getLogger(__name__)

_ROWS_BETWEEN_REPORTS = 10


def make(launch: Launch, explained: Explained, _folder: Path) -> Json:
    study, run = launch.study, explained.run
    task, predictions = study.task_of(run), read_table(require(study.folder(run), PREDICTIONS))
    predictions = predictions.loc[predictions["split"] == "test", ["id", "prediction", "logits"]]
    test = read_split(study.folder(run.tokens.cleaned), "test").merge(predictions, on="id")
    examples = best_and_worst(sample(test, explained.among), task, explained.examples)
    shown = ("id", "label", "prediction", "kind", "rank", *text_columns(test))

    with predictor_of_run(study.folder(run), study.config, launch.on_cluster) as predictor:
        # With several labels a text, an example is explained for the class that it was chosen for.
        own_class = isinstance(task, MultiLabel)
        explained_examples = _explain_all(predictor, examples, explained.perturbations, own_class)
        tested = _explain_all(predictor, sample(test, explained.rows), explained.perturbations)
        return {
            "examples": [
                {name: as_cell(row[name]) for name in shown} | explanation
                for row, _, explanation in explained_examples
            ],
            "faithfulness": [
                scores
                for one in (tested if task.has_classes else [])
                for scores in _faithfulness(*one)
            ],
        }


def _explain_all(
    predictor: Predictor, rows: pd.DataFrame, perturbations: int, own_class: bool = False
) -> Iterator[tuple[Json, WordGame, Json]]:
    task = predictor.task
    for done, ((_, fields), text) in enumerate(zip(rows.iterrows(), texts_of(rows), strict=True)):
        if done % _ROWS_BETWEEN_REPORTS == 0:
            log.info("Explaining text %d of %d", done + 1, len(rows))
        row = {str(name): value for name, value in fields.items()}
        output = task.classes.index(row["label"]) if own_class else int(row["logits"].argmax())
        game = WordGame(predictor.words_read(text), predictor.logits, output, task)
        yield row, game, explain(game, perturbations, seed=row["id"])


def _faithfulness(row: Json, game: WordGame, explanation: Json) -> Iterator[Json]:
    row_fields = {"id": row["id"], "probability": game.probability}
    for name, result in explanation["explainers"].items():
        weights = np.array([result["weights"]])
        size = {"fit": result["fit"], "largest_weight": float(abs(weights).max())}
        yield row_fields | {"explainer": name} | faithfulness(game, weights) | size
    random_baseline = faithfulness(game, random_weights(len(game.words), seed=row["id"]))
    yield row_fields | {"explainer": "random"} | random_baseline
