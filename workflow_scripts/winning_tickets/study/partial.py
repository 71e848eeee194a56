"""A study cut down to the runs that have finished."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from winning_tickets.stages.fingerprint import Stage
from winning_tickets.stages.run import Run
from winning_tickets.study.analyses import Analyses, by_model
from winning_tickets.study.plan import Study
from winning_tickets.study.rates import RateSearch
from winning_tickets.study.series import Point, Series


@dataclass(frozen=True)
class PartialStudy(Study):
    @cached_property
    def whole(self) -> Study:
        if isinstance(self.within, PartialStudy):
            return next(one for one in self.within.whole.sets if one.dataset == self.dataset)
        return Study(self.config, self.sources)

    @cached_property
    def sets(self) -> list[Self]:
        """Those of which a run has finished."""
        return [one for one in super().sets if one is self or one.points]

    @cached_property
    def finished_folders(self) -> set[str]:
        """The finished folders, looked up once so that all figures show the same runs."""
        if isinstance(self.within, PartialStudy):
            return self.within.finished_folders
        return {name for name, stage in self.whole.stages.items() if self.marker(stage).exists()}

    def has(self, *stages: Stage) -> bool:
        return all(stage.folder in self.finished_folders for stage in stages)

    @cached_property
    def runs(self) -> dict[str, Run]:
        finished = (run for search in self.rate_searches for run in search.validations)
        return {run.folder: run for run in [*finished, *(point.run for point in self.points)]}

    @cached_property
    def dense_runs(self) -> dict[Series, RateSearch]:
        return self.whole.dense_runs

    @cached_property
    def baselines(self) -> list[Point]:
        return self._ready(self.whole.baselines)

    @cached_property
    def ticket_search(self) -> list[Point]:
        return self._ready(self.whole.ticket_search)

    @cached_property
    def points(self) -> list[Point]:
        return self._ready(self.whole.points)

    @cached_property
    def analyses(self) -> Analyses:
        """Analyses pair baselines by seed, so they take only the seeds that all models have."""
        members = by_model(self.baselines).values()
        seeds = set(self.seeds).intersection(*({run.seed for run in runs} for runs in members))
        paired = [point for point in self.baselines if point.run.seed in seeds]
        return Analyses(self.config, paired, self.ticket_search)

    @property
    def notice(self) -> str:
        if self.within:
            return self.within.notice
        notice = f"Partial: {len(self.runs)} of {len(self.whole.runs)} runs have finished."
        is_open = self.whole.awaited_rates
        return notice + (" The learning rate is not chosen yet." if is_open else "")

    def _ready(self, points: list[Point]) -> list[Point]:
        return [point for point in points if self.has(point.run, point.parent or point.run)]
