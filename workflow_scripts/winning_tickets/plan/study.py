"""A config, expanded into every result that it asks for, on one data set or on several."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from winning_tickets import __version__
from winning_tickets.artifacts.artifact import Artifact, fingerprint
from winning_tickets.artifacts.inputs import WordList
from winning_tickets.artifacts.run import COPIED, Run
from winning_tickets.config.files import load_config
from winning_tickets.config.model_names import SHORT_NAMES
from winning_tickets.config.study import Config
from winning_tickets.data.digests import Source
from winning_tickets.files import Json
from winning_tickets.models.hub import check_on_hub
from winning_tickets.plan.base import Plan
from winning_tickets.plan.criteria import CriterionTrial, check_criteria, trials_for
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.rates import RateSearch
from winning_tickets.plan.series import Point, check_methods
from winning_tickets.plan.sources import find_sources


class Study(Plan):
    config: Config
    # For every table and figure. Only a partial study has one.
    notice = ""

    @classmethod
    def of(cls, config: Config) -> Self:
        check_methods(config.pruning)
        check_criteria(config.pruning)
        return cls(config, find_sources(config))

    @classmethod
    def load(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> Self:
        return cls.of(load_config(files, overrides))

    @classmethod
    def of_snapshot(cls, snapshot: Json) -> Self:
        sources = {name: Source(**source) for name, source in snapshot["sources"].items()}
        return cls(Config.model_validate(snapshot["config"]), sources)

    @property
    def snapshot(self) -> Json:
        """All that it takes to plan this study again, with none of the user's files."""
        return {
            # Unset keys stay unset, since only those that are set override others.
            "config": self.config.model_dump(exclude_unset=True),
            "sources": {name: asdict(source) for name, source in self.sources.items()},
        }

    @cached_property
    def datasets(self) -> Sequence[DatasetPlan]:
        return [
            DatasetPlan(name, config, self.sources, lambda: self.datasets)
            for name, config in self.config.by_dataset.items()
        ]

    @property
    def only_dataset(self) -> DatasetPlan:
        (dataset,) = self.datasets
        return dataset

    @property
    def has_several_datasets(self) -> bool:
        return len(self.config.datasets) > 1

    def dataset_of(self, artifact: Artifact) -> DatasetPlan:
        """The first whose splits it is made from. Models and word lists serve them all."""
        while artifact.inputs:
            artifact = artifact.inputs[0]
        return next((d for d in self.datasets if d.splits == artifact), self.datasets[0])

    @cached_property
    def points(self) -> list[Point]:
        return [point for dataset in self.datasets for point in dataset.points]

    @cached_property
    def rate_searches(self) -> list[RateSearch]:
        return [search for dataset in self.datasets for search in dataset.rate_searches]

    @cached_property
    def twins(self) -> list[Run]:
        return [twin for dataset in self.datasets for twin in dataset.twins]

    @cached_property
    def word_lists(self) -> list[WordList]:
        cleanings = self.datasets[0].cleanings.values()
        return list(dict.fromkeys(w for cleaned in cleanings for w in cleaned.word_lists or ()))

    @cached_property
    def criterion_trials(self) -> dict[CriterionTrial, list[Run]]:
        return trials_for(self.runs.values(), self.criteria)

    @cached_property
    def artifacts(self) -> dict[str, Artifact]:
        """By folder, each after the artifacts that it needs."""
        datasets, runs = self.datasets, self.runs.values()
        artifacts = [
            *(dataset.splits for dataset in datasets),
            *self.word_lists,
            *(cleaned for dataset in datasets for cleaned in dataset.cleanings.values()),
            *self.used_models.values(),
            *(run.tokens for run in runs),
            *filter(None, (run.learns_from.unlabelled for run in runs)),
            *self.criterion_trials,
            # A transfer needs a ticket of another data set, which may come later.
            *sorted(runs, key=lambda run: bool(run.mask and run.mask.ranking == COPIED)),
            *(artifact for dataset in datasets for artifact in dataset.analyses.artifacts),
        ]
        return {artifact.folder: artifact for artifact in artifacts}

    @cached_property
    def possible_runs(self) -> dict[str, Run]:
        """`runs`, and those of the analyses that train only if their target is named."""
        return {name: made for name, made in self.artifacts.items() if isinstance(made, Run)}

    @cached_property
    def longest_chains(self) -> dict[str, int]:
        """By a run's folder, how many runs must follow it one after another."""
        chains = dict.fromkeys(self.runs, 0)
        for folder, run in reversed(self.runs.items()):
            for earlier in run.earlier_runs:
                chains[earlier.folder] = max(chains[earlier.folder], chains[folder] + 1)
        return chains

    def stamp(self, name: str) -> Path:
        """A file that exists only while the fixed-path output `name` matches the config."""
        return self.results / ".current" / name / self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        sources = self.snapshot["sources"]
        # The choice of a learning rate changes the runs within one start, but not the stamps.
        runs = [run.folder for search in self.rate_searches for run in search.trials]
        settings = self.config.model_dump()
        return fingerprint([__version__, settings, sources, runs or list(self.runs)])

    def check_hub_models(self) -> None:
        for model in self.used_models.values():
            known = model.source in SHORT_NAMES.values() or self.has(model)
            if model.hub_name and not known:
                check_on_hub(model.source)
