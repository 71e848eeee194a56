"""What a study and each of its data sets have in common: a config, expanded into runs."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.store import Store
from winning_tickets.config.study import Settings
from winning_tickets.data.digests import Source
from winning_tickets.plan.criteria import Criteria, criteria_of
from winning_tickets.plan.rates import RateSearch
from winning_tickets.plan.series import Point


class Plan(Store, ABC):
    def __init__(self, config: Settings, sources: dict[str, Source]) -> None:
        super().__init__(Path(config.results).expanduser())
        self.config, self.sources = config, sources

    @cached_property
    @abstractmethod
    def points(self) -> list[Point]: ...

    @cached_property
    @abstractmethod
    def rate_searches(self) -> list[RateSearch]:
        """Those that have a list of learning rates to choose from."""

    @cached_property
    @abstractmethod
    def twins(self) -> list[Run]:
        """Those that `all` trains for the target `connectivity`. They are no points."""

    @property
    def seeds(self) -> list[int]:
        return sorted(set(self.config.seeds))

    @cached_property
    def models(self) -> dict[str, Pretrained]:
        """By the name in the config. If two names mean one model, the first is used."""
        names: dict[Pretrained, str] = {}
        for name in self.config.models:
            names.setdefault(self._pretrained(name), name)
        return {name: model for model, name in names.items()}

    @cached_property
    def student(self) -> Pretrained | None:
        return self._pretrained(name) if (name := self.config.pruning.student) else None

    @cached_property
    def used_models(self) -> dict[str, Pretrained]:
        """`models`, and the student if a run is of it."""
        used = {run.tokens.model for run in self.runs.values()} - set(self.models.values())
        return self.models | {str(self.config.pruning.student): student for student in used}

    @cached_property
    def criteria(self) -> Criteria:
        return criteria_of(self.config.pruning, self.sources)

    @cached_property
    def runs(self) -> dict[str, Run]:
        """By folder. A run that serves several points is here once."""
        trials = (run for search in self.rate_searches for run in search.stable_trials)
        runs = [*trials, *(point.run for point in self.points), *self.twins]
        return {run.folder: run for run in runs}

    @cached_property
    def awaited_rates(self) -> list[Run]:
        """Until these runs have ended, the plan follows the learning rates that lead so far."""
        return list(dict.fromkeys(run for search in self.rate_searches for run in search.awaited))

    @property
    def demo_path(self) -> Path:
        return self.results / "downloads" / "demo.csv"

    def _pretrained(self, name: str) -> Pretrained:
        if name in self.sources:
            return Pretrained(sha256=self.sources[name].sha256, path=name)
        return Pretrained.on_hub(name)
