"""Comparing two pruned series with each other, by the bounds and the rule of verdicts."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import Literal

import pandas as pd

from winning_tickets.analysis.paired import Scored, answers, compare_scored
from winning_tickets.analysis.verdicts import verdict
from winning_tickets.artifacts.run import Run
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point, grouped


def compare_criteria(dataset: DatasetPlan) -> pd.DataFrame:
    """A row for each pair of criteria at one sparsity: the later in the config less the earlier."""
    rivals: dict[tuple[object, ...], list[list[Point]]] = {}
    own = (p for p in dataset.ticket_search if p.series.criterion and not p.series.mask_from)
    for series, by_sparsity in grouped(own).items():
        for sparsity, seeds in by_sparsity.items():
            key = (series.model, series.cleaning, series.method, series.rewind, sparsity)
            rivals.setdefault(key, []).append(seeds)
    order, comparison = list(dataset.criteria), Comparison(dataset)
    rows = []
    for criteria in rivals.values():
        criteria.sort(key=lambda seeds: order.index(str(seeds[0].series.criterion)))
        for others, seeds in combinations(criteria, 2):
            names = {"criterion": seeds[0].series.criterion}
            names["other_criterion"] = others[0].series.criterion
            for row in comparison.of(seeds, others):
                winners = {"ahead": names["criterion"], "behind": names["other_criterion"]}
                winner = winners.get(clear_lead(row))
                rows.append(seeds[0].key | names | row | {"winner": winner})
    return pd.DataFrame(rows)


def compare_transfers(dataset: DatasetPlan) -> Iterator[Json]:
    """Each transferred mask beside the ticket that this data set found for itself."""
    series, comparison = grouped(dataset.ticket_search), Comparison(dataset)
    for transfer in (one for one in series if one.mask_from):
        own = series.get(transfer.without_transfer, {})
        for sparsity, seeds in series[transfer].items():
            yield from (seeds[0].key | row for row in comparison.of(seeds, own.get(sparsity, [])))


def clear_lead(row: Json | None) -> Literal["ahead", "behind", ""]:
    """Where a row of `Comparison.of` shows its first side to be. Empty if it shows neither."""
    # With one seed, the bounds leave out the luck of training.
    if row is None or row["seeds"] == 1:
        return ""
    return "ahead" if row["lower"] > 0 else "behind" if row["upper"] < 0 else ""


class Comparison:
    def __init__(self, dataset: DatasetPlan) -> None:
        self._dataset = dataset
        # Room for all criteria at one sparsity, so that each run is read once.
        self._scored = lru_cache((1 + len(dataset.criteria)) * len(dataset.seeds))(self._read)

    def of(self, points: list[Point], others: list[Point]) -> Iterator[Json]:
        """On the test rows. In partial results the two may share no seed, and then give no row."""
        dataset = self._dataset
        pairs = [(p.run, o.run) for p in points for o in others if p.run.seed == o.run.seed]
        if not pairs:
            return
        sides = [[self._scored(run) for run in side] for side in zip(*pairs, strict=True)]
        difference, margin = compare_scored(*sides), dataset.config.margin
        summaries = [dataset.summary(run) for pair in pairs for run in pair]
        collapsed = any(
            dataset.task.has_collapsed(s) for m in summaries for s in (m, m["validation"])
        )
        score, other_score = (sum(s.estimate.score for s in side) / len(pairs) for side in sides)
        yield {
            "seeds": len(pairs),
            "score": score,
            "other_score": other_score,
            **difference._asdict(),
            "verdict": verdict(difference, margin, len(pairs), collapsed),
            "margin": margin,
            "metric": dataset.task.metric,
        }

    def _read(self, run: Run) -> Scored:
        return Scored.of(answers(self._dataset.folder(run), "test"), self._dataset.task_of(run))
