"""Which test rows are explained."""

import numpy as np
import pandas as pd

from winning_tickets.errors import UserError
from winning_tickets.explain.word_game import log_odds


def sample(test: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Of those with a word. Every run gets the same, and a larger sample holds a smaller one."""
    shuffled = test.sort_values("id").sample(frac=1, random_state=0)
    with_words = shuffled[shuffled["text"].map(str.split).map(len) > 0]
    if with_words.empty:
        raise UserError("The cleaning leaves no word in any test row. Choose another.")
    return with_words.head(rows)


def best_and_worst(rows: pd.DataFrame, classes: list[str], count: int) -> pd.DataFrame:
    """For each true class, by its log-odds: probabilities would tie at 1. No row is both."""
    chosen = []
    for label, own in rows.groupby("label"):
        of_class = log_odds(np.stack(own["logits"].tolist()), classes.index(str(label)))
        ranked = own.iloc[np.argsort(-of_class, kind="stable")]
        best = ranked.head(min(count, (len(own) + 1) // 2))
        worst = ranked.iloc[len(best) :].iloc[::-1].head(count)
        for kind, some in (("best", best), ("worst", worst)):
            chosen.append(some.assign(kind=kind, rank=range(1, len(some) + 1)))
    return pd.concat(chosen)
