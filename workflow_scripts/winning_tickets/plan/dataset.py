"""One data set's part of a study: its splits, its dense runs, and all that is pruned from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.inputs import Cleaned, Splits, Tokens, WordList
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.starts import FineTunedElsewhere, PretrainedWeights
from winning_tickets.cleaning import mitton
from winning_tickets.cleaning.cleanings import ADD_NEGATED, STEPS_WITH_A_FILE
from winning_tickets.config.data import Split
from winning_tickets.config.study import DatasetConfig
from winning_tickets.config.training import TrainingSettings
from winning_tickets.data.digests import Source
from winning_tickets.data.raw_files import raw_files, unlabelled_files
from winning_tickets.plan.analyses import Analyses
from winning_tickets.plan.base import Plan
from winning_tickets.plan.rates import RateSearch
from winning_tickets.plan.series import BASELINE, PARENT, Point, Series, pruning_points
from winning_tickets.pruning.search import Search
from winning_tickets.tasks import SINGLE_LABEL, Task
from winning_tickets.tasks.labels import class_named


class DatasetPlan(Plan):
    config: DatasetConfig

    def __init__(
        self,
        name: str | None,
        config: DatasetConfig,
        sources: dict[str, Source],
        all_datasets: Callable[[], Sequence["DatasetPlan"]],
    ) -> None:
        """`name` is its key in `datasets`. The other data sets give the masks of transfers."""
        super().__init__(config, sources)
        self.name, self.all_datasets = name, all_datasets

    @property
    def label(self) -> str:
        """What tells it from the others in titles and file names. Empty if it is alone."""
        return self.name if self.name and len(self.all_datasets()) > 1 else ""

    @property
    def task(self) -> Task:
        return self.config.task

    def task_in(self, prepared: Splits | Cleaned) -> Task:
        """The task with the classes that were found in the data."""
        return self.task.with_classes(self.summary(prepared)["classes"])

    @cached_property
    def splits(self) -> Splits:
        if self.keeps_earlier_defaults:
            return self._earlier_splits
        config = self.config
        return self._splits(bool(config.given_models) and config.data.has_held_out_file)

    @cached_property
    def keeps_earlier_defaults(self) -> bool:
        """Whether an earlier release began this data set's study, whose runs must stay valid."""
        only_given = self.config.given_models == self.config.models
        return upgrades.keeps_splits(self.results, self._earlier_splits, only_given)

    @cached_property
    def cleanings(self) -> dict[str, Cleaned]:
        return {name: self._cleaned(self.config.steps_of(name)) for name in self.config.cleanings}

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
        return [search for search in self.dense_runs.values() if search.trials]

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
        others = self.all_datasets() if pruning.transfer else []
        unlabelled = unlabelled_files(self.config.data, self.sources)
        search = partial(
            Search, PARENT, pruning=pruning, unlabelled=unlabelled, student=self.student
        )
        points: list[Point] = []
        for series in (series for series in self.dense_runs if series.method is PARENT):
            elsewhere = {
                str(other.name): other.at_chosen_rate(series)
                for other in others
                if other.name != self.name
            }
            parents = self.at_chosen_rate(series)
            points += pruning_points(series, parents, search, self.criteria, elsewhere)
        return points

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self.config, self.splits, self.baselines, self.ticket_search)

    @cached_property
    def points(self) -> list[Point]:
        averaged = self.analyses.averaged if "stability" in self.analyses.wanted else []
        return self.baselines + averaged + self.ticket_search

    @cached_property
    def twins(self) -> list[Run]:
        is_wanted = "connectivity" in self.analyses.wanted
        return [path.twin for _, path in self.analyses.interpolations] if is_wanted else []

    @cached_property
    def tokens(self) -> dict[tuple[str, str, int | None], Tokens]:
        """By model, cleaning and max_length."""
        names = {model: name for name, model in self.used_models.items()}
        own = ((point.run.tokens, point.cleaning) for point in self.points)
        return {(names[t.model], cleaning, t.max_length): t for t, cleaning in own}

    def at_chosen_rate(self, series: Series) -> dict[int, Run]:
        """A dense series' runs, by seed."""
        search = self.dense_runs[series]
        return {run.seed: run for run in search.runs[search.rate]}

    def held_out_rows(self, split: str) -> int:
        return int(sum(self.summary(self.splits)["rows"][split].values()))

    def check_settings_suit_classes(self, artifact: Splits | Cleaned) -> None:
        """Refuses a setting that needs other classes than the data has."""
        if not (task := self.task_in(artifact)).classes:
            return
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
        data, split = self.config.data, self.config.split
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

    def _at_each_rate(
        self, series: Series, overrides: TrainingSettings, train_fraction: float
    ) -> RateSearch:
        settings, task = self.config.training_of(series.model).overridden_by(overrides), self.task
        if self.keeps_earlier_defaults:
            settings = upgrades.with_earlier_defaults(settings)
        model = self.models[series.model]
        tokens = Tokens(self.cleanings[series.cleaning], model, settings.max_length)
        if not settings.epochs:
            kept = self.keeps_earlier_defaults and upgrades.kept_tokens(self.results, tokens)
            tokens = kept or replace(tokens, max_length=None)
            # The setting has no effect, so it must not change the runs' fingerprints either.
            length = tokens.max_length or TrainingSettings().max_length
            settings = settings.overridden_by(TrainingSettings(max_length=length))
        dense = partial(
            Run,
            start=PretrainedWeights() if settings.epochs else FineTunedElsewhere(),
            train_fraction=train_fraction,
            metric=None if task == SINGLE_LABEL else task.metric,
            positive_class=task.chosen_positive,
        )
        # A model that is taken as it is would score the same at every rate.
        rates = settings.rates if settings.epochs else settings.rates[:1]
        runs = {r: [dense(tokens, seed, settings.at(r)) for seed in self.seeds] for r in rates}
        return RateSearch(runs, self.results, task.metric)
