"""How far two runs agree on the words of one text."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import entropy, rankdata

from winning_tickets.artifacts.file_names import WORD_SCORES
from winning_tickets.files import require

Scores = NDArray[np.float64]
_TOP_FRACTION = 0.2


def mean_over_texts(
    measure: Callable[[Scores, Scores], float], one: pd.Series, other: pd.Series
) -> float:
    """`one` and `other` hold two runs' word scores by row id. Texts that give NaN are skipped."""
    return float(pd.Series(map(measure, one, other[one.index])).mean())


def read_word_scores(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(require(folder, WORD_SCORES)).set_index("id")


def jaccard_distance(one: Scores, other: Scores) -> float:
    """Compares the two sets of top words: the fifth with the largest absolute scores, or one."""
    if np.isnan([one, other]).any():
        return math.nan
    count = max(1, round(_TOP_FRACTION * len(one)))
    top, other_top = (set(np.argsort(-abs(s), kind="stable")[:count]) for s in (one, other))
    return 1 - len(top & other_top) / len(top | other_top)


def relative_entropy(one: Scores, other: Scores) -> float:
    """The KL divergence in nats, averaged over both directions since neither run is a reference."""
    return float(entropy(one, other) + entropy(other, one)) / 2


def rank_correlation(one: Scores, other: Scores) -> float:
    """Spearman's correlation. NaN if either run scores all words alike, as in a one-word text."""
    if np.ptp(one) == 0 or np.ptp(other) == 0:
        return math.nan
    return float(np.corrcoef(rankdata(one), rankdata(other))[0, 1])
