"""Read, clean and tokenize the texts of `data.unlabelled`, without any that is held out."""

import logging
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.artifacts.file_names import JAMSPELL_MODEL, UNLABELLED, UNLABELLED_TEXTS
from winning_tickets.artifacts.inputs import Cleaned, RawFile, Splits, UnlabelledTokens
from winning_tickets.cleaning.cleanings import text_steps
from winning_tickets.cleaning.in_bulk import clean_column
from winning_tickets.config.data import Reading
from winning_tickets.data.duplicates import drop_held_out
from winning_tickets.data.split_files import read_splits
from winning_tickets.data.text_files import read_texts
from winning_tickets.data.texts import texts_of
from winning_tickets.data.unlabelled import TrainedColumns
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.files import Json, atomic, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import vocabulary_size
from winning_tickets.models.tokenizer import tokenizer_for
from winning_tickets.plan.study import Study

log = logging.getLogger(__name__)


def make(launch: Launch, unlabelled: UnlabelledTokens, folder: Path) -> Json:
    study, tokens = launch.study, unlabelled.tokens
    splits = tokens.cleaned.splits
    trained = TrainedColumns.of(
        study.summary(splits).get("layout", {}), splits.files[0].text_column
    )
    table = pd.concat((_read(raw, trained, splits) for raw in unlabelled.files), ignore_index=True)
    # Before cleaning too, since a cleaning may treat two spellings of one text differently.
    table, as_given = drop_held_out(table, read_splits(study.folder(splits)))
    table = _cleaned(study, tokens.cleaned, table)
    table, once_cleaned = drop_held_out(table, read_splits(study.folder(tokens.cleaned)))
    dropped = {reason: rows + once_cleaned[reason] for reason, rows in as_given.items()}
    reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in dropped.items() if rows)
    log.info("Texts kept: %d. Dropped: %s", len(table), reasons or "none")
    if table.empty:
        raise UserError(
            f"data.unlabelled has no new text ({reasons}). Name other files, or leave it out."
        )
    files = pretrained_files(study.folder(tokens.model))
    examples = tokenizer_for(files, tokens.max_length).unlabelled(texts_of(table))
    # A given model's tokenizer may have tokens that the model has no embedding for.
    highest = np.maximum.reduceat(examples.tokens, examples.starts)
    if len(unreadable := np.flatnonzero(highest >= vocabulary_size(files))):
        raise UserError(
            f"data.unlabelled: {len(unreadable):,} text(s) hold a token that the model has no "
            f"embedding for, such as {table['text'].iloc[unreadable[0]]!r:.80}. Remove them."
        )
    examples.save(folder / UNLABELLED)
    # A tutor reads them with another tokenizer.
    with atomic(folder / UNLABELLED_TEXTS) as file:
        table.to_parquet(file, index=False)
    counts = {"rows": len(examples), "tokens": len(examples.tokens)}
    return counts | {"longest": int(examples.lengths.max()), "dropped": dropped}


def _read(raw: RawFile, trained: TrainedColumns, splits: Splits) -> pd.DataFrame:
    is_a_table = raw.sha256 in {own.sha256 for own in splits.files if own.format is None}
    try:
        with collected_warnings(raw.path) as found:
            table = read_texts(raw, trained, is_a_table)
    except UserError as error:
        raise UserError(f"data.unlabelled: {_as_settings(str(error))}") from None
    for warning in dict.fromkeys(map(str, found)):
        log.warning("data.unlabelled: %s", _as_settings(warning))
    table.attrs = {}
    return table


def _as_settings(message: str) -> str:
    """The reader names options of `predict`, and keys of `data`. This file has keys of its own."""
    message = re.sub(r"([Gg]ive) --text-column twice", r"\1 data.text_column as a list", message)
    keys = "|".join(Reading.model_fields)
    message = message.replace("--text-column", "data.text_column")
    reworded = re.sub(rf"data\.({keys})", r"its \1", message).replace(". its ", ". Its ")
    return (
        reworded
        + " Such keys go beside `path`, as in unlabelled: {path: more.csv, text_column: body}."
        * (reworded != message)
    )


def _cleaned(study: Study, cleaned: Cleaned, table: pd.DataFrame) -> pd.DataFrame:
    steps = text_steps(cleaned.cleaning_steps)
    files = {w.name: require(study.folder(w), w.file) for w in cleaned.word_lists or ()}
    if "jamspell" in steps and "jamspell" not in files:
        files["jamspell"] = require(study.folder(cleaned), JAMSPELL_MODEL)
    # Snakemake sets this to the job's threads.
    workers = int(os.environ.get("OMP_NUM_THREADS", "1"))
    return pd.DataFrame({name: clean_column(table[name], steps, files, workers) for name in table})
