"""A config, expanded into every result that it asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any, Self

from winning_tickets import __version__
from winning_tickets.files import Json
from winning_tickets.labels import class_named
from winning_tickets.settings.hashed import Split, TrainingSettings
from winning_tickets.settings.hub import check_on_hub
from winning_tickets.settings.model_names import SHORT_NAMES
from winning_tickets.stages.file_names import DATASETS
from winning_tickets.stages.fingerprint import Stage, fingerprint, read_marker
from winning_tickets.stages.inputs import Cleaned, Pretrained, Splits, Tokens, WordList
from winning_tickets.stages.run import COPIED, Run
from winning_tickets.study import earlier_releases
from winning_tickets.study.analyses import Analyses
from winning_tickets.study.config import Config
from winning_tickets.study.config_files import load_config
from winning_tickets.study.criteria import Criteria, CriterionTrial, criteria_of, trials_for
from winning_tickets.study.rates import RateSearch
from winning_tickets.study.raw_files import raw_files
from winning_tickets.study.series import BASELINE, PARENT, Point, Series, pruning_points
from winning_tickets.study.sources import Source, find_sources
from winning_tickets.tasks import SINGLE_LABEL, Task
from winning_tickets.text import mitton
from winning_tickets.text.cleanings import ADD_NEGATED, STEPS_WITH_A_FILE


@dataclass(frozen=True)
class Study:
    """A config with `datasets` is a study that is made of a study of each: its `sets`.

    Points, runs and stages are those of all sets. What needs one data set, such as `task`,
    `splits` and `analyses`, must be asked of one of the sets.
    """

    config: Config
    sources: dict[str, Source]
    # For one of the sets, its name in `datasets` and the study that holds it.
    dataset: str | None = None
    within: "Study | None" = field(default=None, compare=False, repr=False)

    @classmethod
    def load(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> Self:
        config = load_config(files, overrides)
        return cls(config, find_sources(config))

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
    def results(self) -> Path:
        return Path(self.config.results).expanduser()

    @cached_property
    def sets(self) -> list[Self]:
        config = self.config
        return [
            replace(self, config=config.of_dataset(name), dataset=name, within=self)
            for name in config.datasets
        ] or [self]

    @property
    def has_several_sets(self) -> bool:
        """For one of the sets, whether there are others beside it."""
        return len((self.within or self).config.datasets) > 1

    @property
    def set_name(self) -> str:
        """What tells a set from the others in titles and file names. Empty if it is alone."""
        return self.dataset if self.dataset and self.has_several_sets else ""

    @property
    def own_folder(self) -> Path:
        """Where a set's own figures and views go, from the results folder."""
        return Path(DATASETS, self.set_name) if self.set_name else Path()

    def owner_of(self, stage: Stage) -> "Study":
        """The set whose settings the stage's job needs. A model belongs to all of them."""
        if isinstance(stage, Pretrained):
            return self
        return next((one for one in self.sets if stage.folder in one.stages), self)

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
        if self.keeps_earlier_defaults:
            return self._earlier_splits
        config = self.config
        return self._splits(bool(config.given_models) and config.own_data.has_held_out_file)

    @cached_property
    def keeps_earlier_defaults(self) -> bool:
        """Whether an earlier release began this data set's study, whose runs must stay valid."""
        only_given = self.config.given_models == self.config.models
        return earlier_releases.keeps_splits(self.results, self._earlier_splits, only_given)

    @cached_property
    def cleanings(self) -> dict[str, Cleaned]:
        return {name: self._cleaned(self.config.steps_of(name)) for name in self.config.cleanings}

    @cached_property
    def word_lists(self) -> list[WordList]:
        cleanings = self.sets[0].cleanings.values()
        return list(dict.fromkeys(w for cleaned in cleanings for w in cleaned.word_lists or ()))

    @cached_property
    def models(self) -> dict[str, Pretrained]:
        """By the name in the config. If two names mean one model, the first is used."""
        names: dict[Pretrained, str] = {}
        for name in self.config.models:
            names.setdefault(self._pretrained(name), name)
        return {name: model for model, name in names.items()}

    @cached_property
    def criteria(self) -> Criteria:
        return criteria_of(self.config.pruning, self.sources)

    @cached_property
    def dense_runs(self) -> dict[Series, RateSearch]:
        """The baselines and the parents, at each learning rate that the config lists."""
        pruning, searches = self.config.pruning, {}
        for model, cleaning in product(self.models, self.cleanings):
            baseline = Series(model, cleaning, BASELINE)
            searches[baseline] = self._at_each_rate(baseline, TrainingSettings(), 1.0)
            if self.config.covers(pruning, model, cleaning) and pruning.has_runs:
                parent = Series(model, cleaning, PARENT)
                searches[parent] = self._at_each_rate(
                    parent, pruning.training, pruning.train_fraction
                )
        return searches

    @cached_property
    def rate_searches(self) -> list[RateSearch]:
        return [s for one in self.sets for s in one.dense_runs.values() if s.trials]

    @cached_property
    def awaited_rates(self) -> list[Run]:
        """Until these runs have ended, the plan follows the learning rates that lead so far."""
        return list(dict.fromkeys(run for search in self.rate_searches for run in search.awaited))

    @cached_property
    def baselines(self) -> list[Point]:
        return [
            Point(series, run)
            for series in self.dense_runs
            if series.method is BASELINE
            for run in self.at_chosen_rate(series).values()
        ]

    @cached_property
    def ticket_search(self) -> list[Point]:
        """The dense parents, and all that is pruned from them or compared with them."""
        pruning = self.config.pruning
        others = self.within.sets if self.within and pruning.transfer else []
        points: list[Point] = []
        for series in (series for series in self.dense_runs if series.method is PARENT):
            elsewhere = {
                str(one.dataset): one.at_chosen_rate(series) for one in others if one is not self
            }
            points += pruning_points(
                series, self.at_chosen_rate(series), pruning, self.criteria, elsewhere
            )
        return points

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.config, self.baselines, self.ticket_search)

    @cached_property
    def points(self) -> list[Point]:
        if self.config.datasets:
            return [point for one in self.sets for point in one.points]
        averaged = self.analyses.averaged if "stability" in self.analyses.wanted else []
        return self.baselines + averaged + self.ticket_search

    @property
    def seeds(self) -> list[int]:
        return sorted(set(self.config.seeds))

    @cached_property
    def runs(self) -> dict[str, Run]:
        """By folder. A run that serves several points is here once."""
        trials = (run for search in self.rate_searches for run in search.stable_trials)
        return {run.folder: run for run in [*trials, *(point.run for point in self.points)]}

    @cached_property
    def criterion_trials(self) -> dict[CriterionTrial, list[Run]]:
        return trials_for(self.runs.values(), self.criteria)

    @cached_property
    def tokens(self) -> dict[tuple[str, str, int | None], Tokens]:
        """By model, cleaning and max_length."""
        return {(p.model, p.cleaning, p.run.tokens.max_length): p.run.tokens for p in self.points}

    @cached_property
    def stages(self) -> dict[str, Stage]:
        """By folder, each after the stages that it needs."""
        sets, runs = self.sets, self.runs.values()
        stages = [
            *(one.splits for one in sets),
            *self.word_lists,
            *(cleaned for one in sets for cleaned in one.cleanings.values()),
            *self.models.values(),
            *(run.tokens for run in runs),
            *self.criterion_trials,
            # A transfer needs a ticket of another set, which may come later.
            *sorted(runs, key=lambda run: bool(run.mask and run.mask.ranking == COPIED)),
            *(stage for one in sets for stage in one.analyses.stages),
        ]
        return {stage.folder: stage for stage in stages}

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

    def held_out_rows(self, split: str) -> int:
        return int(sum(self.summary(self.splits)["rows"][split].values()))

    def stamp(self, name: str) -> Path:
        """A file that exists only while the fixed-path output `name` matches the config."""
        if self.within:
            return self.within.stamp(name)
        return self.results / ".current" / name / self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        sources = self.snapshot["sources"]
        # The choice of a learning rate changes the runs within one start, but not the stamps.
        runs = [run.folder for search in self.rate_searches for run in search.trials]
        return fingerprint(
            [__version__, self.config.model_dump(), sources, runs or list(self.runs)]
        )

    def check_hub_models(self) -> None:
        for model in self.models.values():
            known = model.source in SHORT_NAMES.values() or self.marker(model).exists()
            if model.hub_name and not known:
                check_on_hub(model.source)

    def check_settings_suit_classes(self, stage: Splits | Cleaned) -> None:
        """Refuses a setting that needs other classes than the data has."""
        task = self.task_of(stage)
        # The property raises an error if the metric f1 does not fit the classes.
        _ = task.positive_class
        for training in self.config.trainings:
            if isinstance(training.class_weights, tuple):
                for name in dict(training.class_weights):
                    class_named(name, task.classes, "training.class_weights")

    @cached_property
    def _earlier_splits(self) -> Splits:
        return replace(self._splits(for_given_model=False), twins_together=None)

    def _splits(self, for_given_model: bool) -> Splits:
        data, split = self.config.own_data, self.config.split
        files = raw_files(data, split, self.sources, self.demo_path, for_given_model)
        splits = Splits(files, split, for_given_model=for_given_model or None)
        # Only a split that is drawn from the training file has a use for its fraction.
        unused = {"validation", "test"} - set(splits.drawn_from_training)
        return replace(splits, split=Split.model_construct(**split.model_dump(exclude=unused)))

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
        return Pretrained.on_hub(name)

    def _at_each_rate(
        self, series: Series, overrides: TrainingSettings, train_fraction: float
    ) -> RateSearch:
        settings, task = self.config.training_of(series.model).overridden_by(overrides), self.task
        if self.keeps_earlier_defaults:
            settings = earlier_releases.with_earlier_defaults(settings)
        model = self.models[series.model]
        tokens = Tokens(self.cleanings[series.cleaning], model, settings.max_length)
        if not settings.epochs:
            kept = self.keeps_earlier_defaults and earlier_releases.kept_tokens(
                self.results, tokens
            )
            tokens = kept or replace(tokens, max_length=None)
            # The setting has no effect, so it must not change the runs' fingerprints either.
            length = tokens.max_length or TrainingSettings().max_length
            settings = settings.overridden_by(TrainingSettings(max_length=length))
        dense = partial(
            Run,
            train_fraction=train_fraction,
            metric=None if task == SINGLE_LABEL else task.metric,
            positive_class=task.chosen_positive,
        )
        # A model that is taken as it is would score the same at every rate.
        rates = settings.rates if settings.epochs else settings.rates[:1]
        runs = {r: [dense(tokens, seed, settings.at(r)) for seed in self.seeds] for r in rates}
        return RateSearch(runs, self.results, task.metric)

    def at_chosen_rate(self, series: Series) -> dict[int, Run]:
        """A dense series' runs, by seed."""
        search = self.dense_runs[series]
        return {run.seed: run for run in search.runs[search.rate]}
