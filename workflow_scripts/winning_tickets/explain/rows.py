"""Which test rows are explained."""

import numpy as np
import pandas as pd

from winning_tickets.data.texts import text_columns
from winning_tickets.errors import UserError
from winning_tickets.tasks import Array, Task


def sample(test: pd.DataFrame, rows: int) -> pd.DataFrame:
    """A fixed sample of the rows that have a word. A larger sample contains every smaller one."""
    shuffled = test.sort_values("id").sample(frac=1, random_state=0)
    words = shuffled[text_columns(test)].map(lambda text: len(text.split()))
    with_words = shuffled[words.sum(axis="columns") > 0]
    if with_words.empty:
        raise UserError("The cleaning leaves no word in any test row. Choose another.")
    return with_words.head(rows)


def best_and_worst(rows: pd.DataFrame, task: Task, count: int) -> pd.DataFrame:
    """Each class's best and worst rows by the log-odds of the true class. No row is both.

    Probabilities would not do for ranking, since many of them round to 1. A row with several
    classes competes in each. Regression has one ranking, by the size of the error.
    """
    if not task.has_classes:
        return _both_ends(rows, (rows["prediction"] - rows["label"]).abs().to_numpy(), count)
    chosen = []
    for label, class_rows in rows.explode("label").groupby("label"):
        logits = np.stack(class_rows["logits"].tolist())
        log_odds = task.explained_value(logits, task.classes.index(str(label)))
        chosen.append(_both_ends(class_rows, -log_odds, count))
    return pd.concat(chosen)


def _both_ends(rows: pd.DataFrame, badness: Array, count: int) -> pd.DataFrame:
    ranked = rows.iloc[np.argsort(badness, kind="stable")]
    best = ranked.head(min(count, (len(rows) + 1) // 2))
    worst = ranked.iloc[len(best) :].iloc[::-1].head(count)
    ends = {"best": best, "worst": worst}
    return pd.concat(
        end.assign(kind=kind, rank=range(1, len(end) + 1)) for kind, end in ends.items()
    )
