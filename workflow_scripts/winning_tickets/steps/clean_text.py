"""Clean the text of every split."""

import logging
import math
import os
from pathlib import Path

import pandas as pd

from winning_tickets.artifacts.file_names import JAMSPELL_MODEL
from winning_tickets.artifacts.inputs import Cleaned
from winning_tickets.cleaning import jamspell_model
from winning_tickets.cleaning.cleanings import ADD_NEGATED
from winning_tickets.cleaning.in_bulk import clean_column
from winning_tickets.data.classes import classes_in
from winning_tickets.data.duplicates import drop_leaks, text_keys
from winning_tickets.data.negated import negated_rows, negated_texts
from winning_tickets.data.split_files import read_splits, write_splits
from winning_tickets.data.texts import text_columns
from winning_tickets.errors import UserError
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.study import Study

log = logging.getLogger(__name__)

# JamSpell holds every trigram in memory while it trains.
_MOST_ROWS_TO_LEARN_FROM = 500_000


def make(launch: Launch, cleaned: Cleaned, folder: Path) -> Json:
    study = launch.study
    if "jamspell" in cleaned.cleaning_steps:
        jamspell_model.check_installed()
    classes = study.summary(cleaned.splits)["classes"]
    splits = read_splits(study.folder(cleaned.splits))
    if ADD_NEGATED in cleaned.cleaning_steps:
        splits["negated"] = negated_rows(splits["train"], classes)
        splits["negated_held_out"] = negated_texts(
            pd.concat([splits["validation"], splits["test"]])
        )
    _clean(study, cleaned, splits, folder)

    validation, test = splits["validation"], splits["test"]
    splits["train"], dropped = drop_leaks(splits["train"], pd.concat([validation, test]))
    log.info("Training rows dropped: %s", ", ".join(f"{n} {why}" for why, n in dropped.items()))
    lost = sorted(set(classes) - set(classes_in(splits["train"]["label"])))
    if lost and "train" in cleaned.splits.with_labels:
        raise UserError(
            f"After cleaning, every training text of the class {lost[0]!r} is empty or equals "
            "another text. Add rows, or choose a lighter cleaning."
        )
    added = {}
    if (negated := splits.pop("negated", None)) is not None:
        # Drop the negations of the rows just dropped. Row `id`'s negation has the id `-1 - id`.
        negated = negated[(-1 - negated["id"]).isin(splits["train"]["id"])]
        # Drop negations equal to a real text, or to a held-out text's negation (a label leak).
        negated, _ = drop_leaks(negated, pd.concat(splits.values()))
        del splits["negated_held_out"]
        log.info("Negated training rows added: %d", len(negated))
        splits["train"] = pd.concat([splits["train"], negated])
        added = {"negated_rows": len(negated)}
    return {
        "classes": classes,
        **added,
        "training_rows_dropped": dropped,
        "test_rows_equal_to_validation": int(text_keys(test).isin(text_keys(validation)).sum()),
        **write_splits(folder, splits, study.dataset_of(cleaned).task),
    }


def _clean(study: Study, cleaned: Cleaned, splits: dict[str, pd.DataFrame], folder: Path) -> None:
    steps = cleaned.cleaning_steps
    files = {w.name: require(study.folder(w), w.file) for w in cleaned.word_lists or ()}
    # Snakemake sets this to the job's threads.
    workers = int(os.environ.get("OMP_NUM_THREADS", "1"))

    def apply(some_steps: tuple[str, ...]) -> None:
        for table in splits.values():
            for column in text_columns(table):
                table[column] = clean_column(table[column], some_steps, files, workers)

    if "jamspell" in steps and "jamspell" not in files:
        position = steps.index("jamspell")
        apply(steps[:position])
        texts = pd.concat(splits["train"][column] for column in text_columns(splits["train"]))
        sample = texts.iloc[:: math.ceil(len(texts) / _MOST_ROWS_TO_LEARN_FROM)]
        files["jamspell"] = folder / JAMSPELL_MODEL
        learnt = jamspell_model.learn(sample, files["jamspell"])
        log.info("JamSpell has learnt from %d of %d training texts", learnt, len(sample))
        steps = steps[position:]
    apply(steps)
