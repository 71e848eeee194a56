"""Choosing a first study's settings from its rows and its model."""

import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from winning_tickets.data.classes import class_sizes, classes_in
from winning_tickets.data.texts import text_columns
from winning_tickets.files import Json
from winning_tickets.plan.rows_needed import IMBALANCE, LONG_TAIL, rows_needed
from winning_tickets.tasks import Regression, Task, task_named

_MARGINS = [0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1]
# The shares that each of the validation and the test rows may take.
_LEAST_HELD_OUT, _MOST_HELD_OUT = 0.01, 0.2
_FEWEST_ROWS_OF_A_CLASS = 10
# Generous, since a higher limit costs nothing for the texts that stay below it.
_BYTES_FOR_A_TOKEN = 3
_LENGTHS = [64, 128, 256, 512]
# Small data gets more epochs, to come near this many steps.
_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 600, 2, 5
_ROWS_FOR_LARGE_BATCHES = 200_000


@dataclass(frozen=True)
class Choices:
    # As `read_labelled` gives them, without repeated texts.
    rows: pd.DataFrame
    kind: str
    given_metric: str | None
    given_margin: float | None
    # Whether both held-out splits come from held-out files, even if there is only one.
    for_given_model: bool

    @cached_property
    def train(self) -> pd.DataFrame:
        """The rows that the missing splits are drawn from."""
        train = self.rows[self.rows["split"] == "train"]
        return train[~train["label"].isin(self.rare_classes)] if self.rare_classes else train

    @cached_property
    def rare_classes(self) -> list[str]:
        """Those with too few rows to be in every split, if two classes remain without them."""
        if self.kind != "single_label":
            return []
        sizes = class_sizes(self.rows.loc[self.rows["split"] == "train", "label"])
        rare = [name for name, rows in sizes.items() if rows < _FEWEST_ROWS_OF_A_CLASS]
        return rare if len(sizes) - len(rare) > 1 else []

    @property
    def min_class_rows(self) -> int | None:
        return _FEWEST_ROWS_OF_A_CLASS if self.rare_classes else None

    @cached_property
    def shares(self) -> dict[str, float]:
        if self.kind == Regression.kind:
            return {"all": 1.0}
        return {name: n / len(self.train) for name, n in class_sizes(self.train["label"]).items()}

    @property
    def is_imbalanced(self) -> bool:
        return max(self.shares.values()) >= IMBALANCE * min(self.shares.values())

    @cached_property
    def task(self) -> Task:
        metric = "macro_f1" if self.is_imbalanced else None
        if self.kind == Regression.kind:
            pearson, spearman = (self._gross_error(name) for name in Regression.metrics)
            metric = "spearman" if pearson > LONG_TAIL * spearman else None
        task = task_named(self.kind, self.given_metric or metric)
        return task.with_classes(classes_in(self.train["label"]))

    @cached_property
    def margin(self) -> float:
        """The narrowest that the rows can decide."""
        decided = (margin for margin in _MARGINS if self.rows_needed(margin) <= self.most_held_out)
        return self.given_margin or next(decided, _MARGINS[-1])

    @property
    def most_held_out(self) -> int:
        """The rows of the smaller held-out split, if the drawn ones are as large as they may be."""
        sizes = self.rows["split"].value_counts()
        if self.for_given_model and len(held_out := sizes.drop("train")) == 1:
            return int(held_out.sum()) // 2
        drawn = int(0.98 * _MOST_HELD_OUT * len(self.train))
        return min(int(sizes.get(split, 0)) or drawn for split in ("validation", "test"))

    def rows_needed(self, margin: float) -> int:
        gross_error = self._gross_error(self.task.metric) if self.kind == Regression.kind else 0
        return rows_needed(self.task, self.shares, margin, gross_error)

    @property
    def split(self) -> Json:
        # A tenth more, since the estimate is rough and some rows may yet be dropped.
        share = math.ceil(110 * self.rows_needed(self.margin) / len(self.train)) / 100
        share = min(max(share, _LEAST_HELD_OUT), _MOST_HELD_OUT)
        drawn = (name for name in ("validation", "test") if name not in set(self.rows["split"]))
        split: Json = {} if self.for_given_model else dict.fromkeys(drawn, share)
        return split | ({"min_class_rows": self.min_class_rows} if self.rare_classes else {})

    @property
    def max_length(self) -> int:
        sample = self.rows.sample(min(len(self.rows), 20_000), random_state=0)
        sizes = sample[text_columns(sample)].map(lambda text: len(text.encode())).sum(axis=1)
        tokens = sizes.quantile(0.99) / _BYTES_FOR_A_TOKEN
        return next((length for length in _LENGTHS if length >= tokens), _LENGTHS[-1])

    @property
    def batch_size(self) -> int:
        return 32 if len(self.train) < _ROWS_FOR_LARGE_BATCHES else 256

    @property
    def epochs(self) -> int:
        rows = len(self.train) * (1 - self.split.get("validation", 0) - self.split.get("test", 0))
        return min(max(round(_STEPS * self.batch_size / rows), _FEWEST_EPOCHS), _MOST_EPOCHS)

    def _gross_error(self, metric: str) -> float:
        return Regression(metric).gross_error(self.train["label"].to_numpy(float))
