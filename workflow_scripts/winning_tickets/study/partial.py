"""A study cut down to the runs that have finished."""

from dataclasses import dataclass
from functools import cached_property

from winning_tickets.stages.fingerprint import Stage
from winning_tickets.study.analyses import Analyses, by_model
from winning_tickets.study.plan import Study
from winning_tickets.study.series import Point


@dataclass(frozen=True)
class PartialStudy(Study):
    @cached_property
    def whole(self) -> Study:
        return Study(self.config, self.sources)

    @cached_property
    def _finished(self) -> set[str]:
        """The finished folders, looked up once so that all figures show the same runs."""
        return {name for name, stage in self.whole.stages.items() if self.marker(stage).exists()}

    def has(self, *stages: Stage) -> bool:
        return all(stage.folder in self._finished for stage in stages)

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
        return f"Partial: {len(self.runs)} of {len(self.whole.runs)} runs have finished."

    def _ready(self, points: list[Point]) -> list[Point]:
        return [point for point in points if self.has(point.run, point.parent or point.run)]
