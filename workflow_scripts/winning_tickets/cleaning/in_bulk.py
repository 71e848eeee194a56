"""Cleaning a column of texts in parallel worker processes."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from winning_tickets.cleaning.cleanings import clean

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 10_000
_SECONDS_BETWEEN_REPORTS = 15


def clean_column(
    texts: pd.Series, steps: Sequence[str], files: Mapping[str, Path], workers: int
) -> pd.Series:
    if not steps or texts.empty:
        return texts
    starts = range(0, len(texts), _ROWS_AT_ONCE)
    work = (
        delayed(_clean)(texts.iloc[start : start + _ROWS_AT_ONCE].tolist(), steps, files)
        for start in starts
    )
    parts: list[pd.Series] = []
    reported_at = time.monotonic()
    for part in Parallel(workers, return_as="generator", batch_size=1)(work):
        parts.append(pd.Series(part, dtype="str"))
        if time.monotonic() - reported_at >= _SECONDS_BETWEEN_REPORTS:
            log.info("Steps %s to %s: %d%%", steps[0], steps[-1], 100 * len(parts) / len(starts))
            reported_at = time.monotonic()
    cleaned: pd.Series = pd.concat(parts).set_axis(texts.index)
    return cleaned


def _clean(texts: list[str], steps: Sequence[str], files: Mapping[str, Path]) -> list[str]:
    return list(clean(texts, steps, files))
