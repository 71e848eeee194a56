"""Invented data for each kind of task, and the libraries' own scores."""

from functools import partial

import pandas as pd
from scipy import stats
from sklearn import metrics

from tests.support.samples import MOODS, invented_rows

_REFERENCES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro", zero_division=0),
    "micro_f1": partial(metrics.f1_score, average="micro", zero_division=0),
    "f1": metrics.f1_score,
    "mcc": metrics.matthews_corrcoef,
    "pearson": lambda *pair: stats.pearsonr(*pair).statistic,
    "spearman": lambda *pair: stats.spearmanr(*pair).statistic,
}
_PRICES = {"negative": 1000, "neutral": 3000, "positive": 5000}
_PAIR = ["first", "second"]
# By name, the settings that read each task from the table of `write_tasks`.
TASK_SETTINGS = {
    "pairs": {"data": {"text_column": _PAIR, "label_column": "mood"}, "metric": "mcc"},
    "scores": {"data": {"text_column": _PAIR, "label_column": "price", "task": "regression"}},
    "tags": {"data": {"text_column": "both", "task": "multi_label"}, "metric": "macro_f1"},
}


def reference_score(metric, labels, predictions):
    return _REFERENCES[metric](labels, predictions)


def write_tasks(path, count=300):
    """`mood` and `price` follow the second text alone, so a model must tell the two apart."""
    first, second = (invented_rows(count, tuple(MOODS), seed) for seed in (1, 2))
    second.sort(key=lambda row: row[0][::-1])
    rows = [
        {"first": a, "second": b, "both": f"{a} {b}", "mood": mood, "price": _PRICES[mood] + len(b)}
        | {"labels": f"{other},{mood}", "customer": place // 3}
        for place, ((a, other), (b, mood)) in enumerate(zip(first, second, strict=True))
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path
