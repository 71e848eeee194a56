"""A config, expanded into every result that it asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

from winning_tickets import __version__
from winning_tickets.files import Json
from winning_tickets.labels import class_named
from winning_tickets.settings.hashed import Split, Training
from winning_tickets.settings.model_names import SHORT_NAMES, canonical_name, check_on_hub
from winning_tickets.stages.fingerprint import Stage, fingerprint, read_marker
from winning_tickets.stages.inputs import Cleaned, Pretrained, Splits, Tokens, WordList
from winning_tickets.stages.run import Run
from winning_tickets.study.analyses import Analyses
from winning_tickets.study.config import Config
from winning_tickets.study.config_files import load_config
from winning_tickets.study.raw_files import raw_files
from winning_tickets.study.series import BASELINE, Point, Series, pruning_points
from winning_tickets.study.sources import Source, find_sources
from winning_tickets.tasks import SINGLE_LABEL, Task
from winning_tickets.text import mitton
from winning_tickets.text.cleanings import ADD_NEGATED, STEPS_WITH_A_FILE


@dataclass(frozen=True)
class Study:
    config: Config
    sources: dict[str, Source]

    @classmethod
    def load(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> Self:
        config = load_config(files, overrides)
        return cls(config, find_sources(config))

    @cached_property
    def results(self) -> Path:
        return Path(self.config.results).expanduser()

    @property
    def task(self) -> Task:
        return self.config.task

    def task_of(self, stage: Splits | Cleaned | Tokens | Run) -> Task:
        """The task with its classes, which each of these stages knows once it has finished."""
        return self.task.with_classes(self.summary(stage)["classes"])

    @property
    def demo_path(self) -> Path:
        return self.results / "downloads" / "demo.csv"

    @cached_property
    def splits(self) -> Splits:
        config = self.config
        splits = Splits(
            raw_files(config.data, config.split, self.sources, self.demo_path), config.split
        )
        # A split that comes as a file has no use for its fraction, which is therefore not hashed.
        used = self.config.split.model_dump(exclude=set(splits.ready_made))
        return replace(splits, split=Split.model_construct(**used))

    @cached_property
    def cleanings(self) -> dict[str, Cleaned]:
        return {name: self._cleaned(self.config.steps_of(name)) for name in self.config.cleanings}

    @cached_property
    def word_lists(self) -> list[WordList]:
        return list(dict.fromkeys(w for c in self.cleanings.values() for w in c.word_lists or ()))

    @cached_property
    def models(self) -> dict[str, Pretrained]:
        """By the name in the config. If two names mean one model, the first is used."""
        names: dict[Pretrained, str] = {}
        for name in self.config.models:
            names.setdefault(self._pretrained(name), name)
        return {name: model for model, name in names.items()}

    @cached_property
    def baselines(self) -> list[Point]:
        return [
            Point(
                Series(model, cleaning, BASELINE),
                self._dense(model, cleaning, seed, Training(), 1.0),
            )
            for model, cleaning, seed in product(self.models, self.cleanings, self.seeds)
        ]

    @cached_property
    def ticket_search(self) -> list[Point]:
        """The dense parents, and all that is pruned from them or compared with them."""
        pruning = self.config.pruning
        return [
            point
            for model, cleaning in product(self.models, self.cleanings)
            if self.config.covers(pruning, model, cleaning)
            for point in pruning_points(model, cleaning, self._parents(model, cleaning), pruning)
        ]

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.config, self.baselines, self.ticket_search)

    @cached_property
    def points(self) -> list[Point]:
        averaged = self.analyses.averaged if "stability" in self.analyses.wanted else []
        return self.baselines + averaged + self.ticket_search

    @property
    def seeds(self) -> list[int]:
        return sorted(set(self.config.seeds))

    @cached_property
    def runs(self) -> dict[str, Run]:
        """By folder. A run that serves several points is here once."""
        return {point.run.folder: point.run for point in self.points}

    @cached_property
    def tokens(self) -> dict[tuple[str, str, int], Tokens]:
        """By model, cleaning and max_length."""
        return {(p.model, p.cleaning, p.run.tokens.max_length): p.run.tokens for p in self.points}

    @cached_property
    def stages(self) -> dict[str, Stage]:
        tokens = [run.tokens for run in self.runs.values()]
        texts = [self.splits, *self.word_lists, *self.cleanings.values()]
        stages = [*texts, *self.models.values(), *tokens, *self.runs.values()]
        return {stage.folder: stage for stage in [*stages, *self.analyses.stages]}

    @cached_property
    def longest_chains(self) -> dict[str, int]:
        """By a run's folder, how many runs must follow it one after another."""
        chains = dict.fromkeys(self.runs, 0)
        for folder, run in reversed(self.runs.items()):
            for earlier in run.earlier_runs:
                chains[earlier.folder] = max(chains[earlier.folder], chains[folder] + 1)
        return chains

    @property
    def notice(self) -> str:
        """A notice for every table and figure. Only a partial study has one."""
        return ""

    def folder(self, stage: Stage) -> Path:
        return self.results / stage.folder

    def marker(self, stage: Stage) -> Path:
        return self.folder(stage) / stage.MARKER

    def summary(self, stage: Stage) -> Json:
        """A finished stage's summary.json or, for a run, its metrics.json."""
        return read_marker(self.marker(stage))

    def stamp(self, name: str) -> Path:
        """A file that exists only while the fixed-path output `name` matches the config."""
        return self.results / ".current" / name / self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        sources = {name: asdict(source) for name, source in self.sources.items()}
        return fingerprint([__version__, self.config.model_dump(), sources, list(self.runs)])

    def check_hub_models(self) -> None:
        for model in self.models.values():
            known = model.hub_name in SHORT_NAMES.values() or self.marker(model).exists()
            if model.hub_name and not known:
                check_on_hub(model.hub_name)

    def check_settings_suit_classes(self, stage: Splits | Cleaned) -> None:
        """Refuses a setting that needs other classes than the data has."""
        task = self.task_of(stage)
        # The property raises an error if the metric f1 does not fit the classes.
        _ = task.positive_class
        for training in self.config.trainings:
            if isinstance(training.class_weights, tuple):
                for name in dict(training.class_weights):
                    class_named(name, task.classes, "training.class_weights")

    def _cleaned(self, steps: list[str]) -> Cleaned:
        paths, word_lists = self.config.word_list_paths, []
        for name in STEPS_WITH_A_FILE:
            if name in steps and name in paths:
                word_lists.append(WordList(name, self.sources[paths[name]].sha256, paths[name]))
            elif name in steps and name != "jamspell":
                word_lists.append(WordList(name, mitton.SHA256 if name == "misspellings" else None))
        negation_version = 2 if ADD_NEGATED in steps else None
        return Cleaned(self.splits, tuple(steps), tuple(word_lists) or None, negation_version)

    def _pretrained(self, name: str) -> Pretrained:
        if name in self.sources:
            return Pretrained(sha256=self.sources[name].sha256, path=name)
        return Pretrained(hub_name=canonical_name(name))

    def _dense(
        self, model: str, cleaning: str, seed: int, overrides: Training, train_fraction: float
    ) -> Run:
        training = self.config.training
        for name, of_model in self.config.model_training.items():
            if canonical_name(name) == canonical_name(model):
                training = training.overridden_by(of_model)
        training = training.overridden_by(overrides)
        tokens = Tokens(self.cleanings[cleaning], self.models[model], training.max_length)
        metric = None if self.task == SINGLE_LABEL else self.task.metric
        positive = self.task.chosen_positive
        return Run(tokens, seed, training, train_fraction, metric=metric, positive_class=positive)

    def _parents(self, model: str, cleaning: str) -> dict[int, Run]:
        pruning = self.config.pruning
        return {
            seed: self._dense(model, cleaning, seed, pruning.training, pruning.train_fraction)
            for seed in self.seeds
        }
