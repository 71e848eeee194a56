"""Comparing two pruned series with each other, by the bounds and the rule of verdicts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, groupby
from typing import Literal

from winning_tickets.analysis.paired import Scored, answers, compare_scored
from winning_tickets.analysis.verdicts import verdict
from winning_tickets.artifacts.run import Run
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point, Series, control_pairs, grouped


def compare_criteria(dataset: DatasetPlan) -> Iterator[Json]:
    """Each pair of criteria at one sparsity: the later in the config less the earlier."""
    named = [one for one in grouped(dataset.ticket_search) if one.criterion and not one.mask_from]
    alike = [replace(one, criterion=None) for one in named]
    named.sort(key=lambda one: alike.index(replace(one, criterion=None)))
    pairs = [(b, a) for a, b in combinations(named, 2) if replace(b, criterion=a.criterion) == a]
    for point, other, row in _compared(dataset, pairs):
        winner = {"ahead": point.series.criterion, "behind": other.criterion}.get(_lead(row))
        yield point.key | {"other_criterion": other.criterion} | row | {"winner": winner}


def compare_controls(dataset: DatasetPlan) -> Iterator[Json]:
    """Each pruned point beside the controls that differ from it in one thing."""
    for point, control, row in _compared(dataset, [*control_pairs(grouped(dataset.ticket_search))]):
        yield point.key | {"control": control.method.name} | row | {"lead": _lead(row)}


def compare_transfers(dataset: DatasetPlan) -> Iterator[Json]:
    """Each transferred mask beside the ticket that this data set found for itself."""
    transfers = (one for one in grouped(dataset.ticket_search) if one.mask_from)
    pairs = [(transfer, replace(transfer, mask_from=None)) for transfer in transfers]
    return (point.key | row for point, _, row in _compared(dataset, pairs))


def _lead(row: Json) -> Literal["ahead", "behind", ""]:
    # With one seed, the bounds leave out the luck of training.
    if row["seeds"] == 1:
        return ""
    return "ahead" if row["lower"] > 0 else "behind" if row["upper"] < 0 else ""


def _compared(
    dataset: DatasetPlan, pairs: list[tuple[Series, Series]]
) -> Iterator[tuple[Point, Series, Json]]:
    """On the test rows, at each sparsity where the two share a seed."""

    # Room for all criteria at one sparsity, so that each run is read once.
    @lru_cache((1 + len(dataset.criteria)) * len(dataset.seeds))
    def scored(run: Run) -> Scored:
        return Scored.of(answers(dataset.folder(run), "test"), dataset.task_of(run))

    series, task, margin = grouped(dataset.ticket_search), dataset.task, dataset.config.margin
    # Pairs that differ only in their criteria stay together, sparsity by sparsity.
    for _, alike in groupby(pairs, key=lambda pair: replace(pair[0], criterion=None)):
        cases = [(sparsity, one, other) for one, other in alike for sparsity in series[one]]
        for sparsity, one, other in sorted(cases, key=lambda case: case[0]):
            points, others = series[one][sparsity], series.get(other, {}).get(sparsity, [])
            runs = [(p.run, o.run) for p in points for o in others if p.run.seed == o.run.seed]
            if not runs:
                continue
            sides = [list(map(scored, side)) for side in zip(*runs, strict=True)]
            difference = compare_scored(*sides)
            metrics = [dataset.summary(run) for pair in runs for run in pair]
            collapsed = any(task.has_collapsed(s) for m in metrics for s in (m, m["validation"]))
            score, other_score = (sum(s.estimate.score for s in side) / len(runs) for side in sides)
            row: Json = {"seeds": len(runs), "score": score, "other_score": other_score}
            row |= difference._asdict()
            row |= {"verdict": verdict(difference, margin, len(runs), collapsed)}
            yield points[0], other, row | {"margin": margin, "metric": task.metric}
