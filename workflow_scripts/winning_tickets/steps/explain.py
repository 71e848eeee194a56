"""Explain a run's best and worst predictions, and test the explainers on a sample of rows."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.data.store import read_split
from winning_tickets.explain.explanation import explain
from winning_tickets.explain.faithfulness import faithfulness, random_weights
from winning_tickets.explain.rows import best_and_worst, sample
from winning_tickets.explain.word_game import WordGame
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.stages.file_names import PREDICTIONS
from winning_tickets.study.analyses import Explained
from winning_tickets.trained.predictor import Predictor, predictor_for_a_job

log = logging.getLogger(__name__)

_ROWS_BETWEEN_REPORTS = 10


def make(launch: Launch, explained: Explained, _folder: Path) -> Json:
    study, run = launch.study, explained.run
    classes = study.summary(run)["classes"]
    predictions = pd.read_parquet(require(study.folder(run), PREDICTIONS))
    test = read_split(study.folder(run.tokens.cleaned), "test")
    test = test.merge(predictions[predictions["split"] == "test"], on=["id", "label"])
    examples = best_and_worst(sample(test, explained.among), classes, explained.examples)
    shown_columns = ("id", "label", "prediction", "kind", "rank", "text")

    with predictor_for_a_job(launch, run) as predictor:
        explained_examples = _explain_all(predictor, examples, classes, explained.perturbations)
        tested = _explain_all(
            predictor, sample(test, explained.rows), classes, explained.perturbations
        )
        return {
            "examples": [
                {name: row[name] for name in shown_columns} | explanation
                for row, _, explanation in explained_examples
            ],
            "faithfulness": [scores for one in tested for scores in _faithfulness(*one)],
        }


def _explain_all(
    predictor: Predictor, rows: pd.DataFrame, classes: list[str], perturbations: int
) -> Iterator[tuple[Json, WordGame, Json]]:
    for done, (_, fields) in enumerate(rows.iterrows()):
        if done % _ROWS_BETWEEN_REPORTS == 0:
            log.info("Explaining text %d of %d", done + 1, len(rows))
        row = {str(name): value for name, value in fields.items()}
        label = classes.index(row["prediction"])
        game = WordGame(predictor.words_read(row["text"]), predictor.logits, label)
        yield row, game, explain(game, perturbations, seed=row["id"])


def _faithfulness(row: Json, game: WordGame, explanation: Json) -> Iterator[Json]:
    row_fields = {"id": row["id"], "probability": game.probability}
    for name, result in explanation["explainers"].items():
        weights = np.array([result["weights"]])
        size = {"fit": result["fit"], "largest_weight": float(abs(weights).max())}
        yield row_fields | {"explainer": name} | faithfulness(game, weights) | size
    random_baseline = faithfulness(game, random_weights(len(game.words), seed=row["id"]))
    yield row_fields | {"explainer": "random"} | random_baseline
