"""Which test rows are explained."""

import numpy as np
import pandas as pd

from winning_tickets.errors import UserError
from winning_tickets.explain.word_game import log_odds


def sample(test: pd.DataFrame, rows: int) -> pd.DataFrame:
    """A fixed sample of the rows that have a word. A larger sample contains every smaller one."""
    shuffled = test.sort_values("id").sample(frac=1, random_state=0)
    with_words = shuffled[shuffled["text"].map(str.split).map(len) > 0]
    if with_words.empty:
        raise UserError("The cleaning leaves no word in any test row. Choose another.")
    return with_words.head(rows)


def best_and_worst(rows: pd.DataFrame, classes: list[str], count: int) -> pd.DataFrame:
    """Each class's best and worst rows by the log-odds of the true class. No row is both.

    Probabilities would not do for ranking, since many of them round to 1.
    """
    chosen = []
    for label, class_rows in rows.groupby("label"):
        true_log_odds = log_odds(np.stack(class_rows["logits"].tolist()), classes.index(str(label)))
        ranked = class_rows.iloc[np.argsort(-true_log_odds, kind="stable")]
        best = ranked.head(min(count, (len(class_rows) + 1) // 2))
        worst = ranked.iloc[len(best) :].iloc[::-1].head(count)
        for kind, picked in (("best", best), ("worst", worst)):
            chosen.append(picked.assign(kind=kind, rank=range(1, len(picked) + 1)))
    return pd.concat(chosen)
