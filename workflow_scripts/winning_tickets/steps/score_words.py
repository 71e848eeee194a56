"""Score the words of a sample of test rows, by Shapley value and by attention."""

from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.artifacts.analyses import SUBSETS_FOR_WORD_SCORES, WordScores
from winning_tickets.artifacts.file_names import WORD_SCORES
from winning_tickets.data.split_files import read_split
from winning_tickets.data.texts import texts_of
from winning_tickets.explain.attention import attention
from winning_tickets.explain.rows import sample
from winning_tickets.explain.shapley import shapley
from winning_tickets.explain.word_game import WordGame
from winning_tickets.export.predictor import predictor_of_run
from winning_tickets.files import Json, atomic
from winning_tickets.jobs.launch import Launch
from winning_tickets.tasks import Classification


def make(launch: Launch, scores: WordScores, folder: Path) -> Json:
    study, run = launch.study, scores.run
    rows = sample(read_split(study.folder(run.tokens.cleaned), "test"), scores.rows)
    task = study.task_of(run)
    # Explaining the true class (of several, the first), with the row's id as the seed, makes
    # models comparable.
    outputs = np.zeros(len(rows), int)
    if isinstance(task, Classification):
        outputs = task.indicators(task.encode(rows["label"])).argmax(axis=1)
    with predictor_of_run(study.folder(run), study.config, launch.on_cluster) as predictor:
        words = list(map(predictor.words_read, texts_of(rows)))
        attributions = []
        for parts, output, row_id in zip(words, outputs, rows["id"], strict=True):
            game = WordGame(parts, predictor.logits, output, task)
            found = shapley(
                game.payoffs, len(game.words), SUBSETS_FOR_WORD_SCORES, row_id, pairs=False
            )
            attributions.append(found.values)
        scores_by_method = {
            "attribution": attributions,
            "attention": [attention(predictor, w) for w in words],
        }
    joined = [list(chain.from_iterable(parts)) for parts in words]
    table = pd.DataFrame({"id": rows["id"], "words": joined, **scores_by_method})
    with atomic(folder / WORD_SCORES) as file:
        table.to_parquet(file, index=False)
    return {"rows": len(table)}
