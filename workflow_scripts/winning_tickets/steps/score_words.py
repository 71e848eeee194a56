"""Score the words of a sample of test rows, by Shapley value and by attention."""

from pathlib import Path

import pandas as pd

from winning_tickets.data.store import read_split
from winning_tickets.explain.attention import attention
from winning_tickets.explain.rows import sample
from winning_tickets.explain.shapley import shapley
from winning_tickets.explain.word_game import WordGame
from winning_tickets.files import Json, atomic
from winning_tickets.jobs.launch import Launch
from winning_tickets.stages.file_names import WORD_SCORES
from winning_tickets.study.analyses import SUBSETS_FOR_WORD_SCORES, WordScores
from winning_tickets.trained.predictor import predictor_for_a_job


def make(launch: Launch, scores: WordScores, folder: Path) -> Json:
    study, run = launch.study, scores.run
    rows = sample(read_split(study.folder(run.tokens.cleaned), "test"), scores.rows)
    classes = study.summary(run)["classes"]
    with predictor_for_a_job(launch, run) as predictor:
        words = [predictor.words_read(text) for text in rows["text"]]
        attributions = []
        # Explaining the true class, with the row's id as the seed, makes models comparable.
        for row_words, label, row_id in zip(words, rows["label"], rows["id"], strict=True):
            game = WordGame(row_words, predictor.logits, classes.index(label))
            found = shapley(
                game.log_odds, len(row_words), SUBSETS_FOR_WORD_SCORES, row_id, pairs=False
            )
            attributions.append(found.values)
        scores_by_method = {
            "attribution": attributions,
            "attention": [attention(predictor, w) for w in words],
        }
    table = pd.DataFrame({"id": rows["id"], "words": words, **scores_by_method})
    with atomic(folder / WORD_SCORES) as file:
        table.to_parquet(file, index=False)
    return {"rows": len(table)}
