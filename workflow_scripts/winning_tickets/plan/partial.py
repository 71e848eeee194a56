"""A study cut down to the runs that have finished."""

from collections.abc import Sequence
from functools import cached_property

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.run import Run
from winning_tickets.config.study import Config
from winning_tickets.data.digests import Source
from winning_tickets.plan.analyses import Analyses, by_model
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point
from winning_tickets.plan.study import Study


class PartialStudy(Study):
    def __init__(self, config: Config, sources: dict[str, Source]) -> None:
        super().__init__(config, sources)
        self._whole = whole = Study(config, sources)
        # Looked up once, so that all figures show the same runs.
        self._finished = {name for name, made in whole.artifacts.items() if whole.has(made)}
        self.notice = f"Partial: {len(self.runs)} of {len(whole.runs)} runs have finished."
        self.notice += " The learning rate is not chosen yet." if whole.awaited_rates else ""

    def has(self, *artifacts: Artifact) -> bool:
        return all(artifact.folder in self._finished for artifact in artifacts)

    @cached_property
    def datasets(self) -> Sequence[DatasetPlan]:
        """Those of which a run has finished."""
        datasets = (_PartialDataset(self, whole) for whole in self._whole.datasets)
        return [dataset for dataset in datasets if dataset.points]

    @cached_property
    def runs(self) -> dict[str, Run]:
        return {name: run for dataset in self.datasets for name, run in dataset.runs.items()}


class _PartialDataset(DatasetPlan):
    def __init__(self, study: PartialStudy, whole: DatasetPlan) -> None:
        def ready(points: list[Point]) -> list[Point]:
            return [point for point in points if study.has(point.run, point.parent or point.run)]

        super().__init__(whole.name, whole.config, whole.sources, whole.all_datasets)
        self.dense_runs, self.points = whole.dense_runs, ready(whole.points)
        self.baselines, self.ticket_search = ready(whole.baselines), ready(whole.ticket_search)
        trials = (run for search in self.rate_searches for run in search.validations)
        runs = [*trials, *(point.run for point in self.points), *filter(study.has, whole.twins)]
        self.runs = {run.folder: run for run in runs}
        # Analyses pair baselines by seed, so they take only the seeds that all models have.
        members = by_model(self.baselines).values()
        seeds = set(self.seeds).intersection(*({run.seed for run in runs} for runs in members))
        paired = [point for point in self.baselines if point.run.seed in seeds]
        self.analyses = Analyses(self.config, self.splits, paired, self.ticket_search)
