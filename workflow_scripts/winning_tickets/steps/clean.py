"""Clean the text of every split."""

import logging
from pathlib import Path

import pandas as pd

from winning_tickets.data.duplicates import drop_leaks, text_keys
from winning_tickets.data.store import read_splits, write_splits
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.study.stages import Cleaned
from winning_tickets.text.cleanings import clean

log = logging.getLogger(__name__)


def make(launch: Launch, cleaned: Cleaned, folder: Path) -> Json:
    study = launch.study
    splits = {
        name: table.assign(text=[clean(text, cleaned.cleaning_steps) for text in table["text"]])
        for name, table in read_splits(study.folder(cleaned.splits)).items()
    }
    validation, test = splits["validation"], splits["test"]
    splits["train"], dropped = drop_leaks(splits["train"], pd.concat([validation, test]))
    log.info("Training rows dropped: %s", ", ".join(f"{n} {why}" for why, n in dropped.items()))

    classes = study.summary(cleaned.splits)["classes"]
    if lost := sorted(set(classes) - set(splits["train"]["label"].unique())):
        raise UserError(
            f"After cleaning, every training text of the class {lost[0]!r} is empty or equals "
            "another text. Add rows, or choose a lighter cleaning."
        )
    return {
        "classes": classes,
        "training_rows_dropped": dropped,
        "test_rows_equal_to_validation": int(text_keys(test).isin(text_keys(validation)).sum()),
        "rows": write_splits(folder, splits),
    }
