"""Every setting of a study, with its type and default."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from winning_tickets.cleaning.cleanings import ADD_NEGATED, CLEANINGS, STEPS, spelt_out
from winning_tickets.config import sections
from winning_tickets.config.data import Data, Split
from winning_tickets.config.model_names import canonical_name
from winning_tickets.config.pruning import Pruning
from winning_tickets.config.schema import Section, merged, suggest
from winning_tickets.config.training import TrainingSettings
from winning_tickets.config.values import NotEmpty, OneOrMany, Seed, StrictFraction, Text
from winning_tickets.errors import UserError
from winning_tickets.tasks import METRIC_NAMES, TASKS, Task, task_named

ANALYSES = ("explanations", "ensemble", "stability", "connectivity", "deployment")


class Dataset(Section):
    """One of several data sets. What it leaves unset is as at the top of the config."""

    data: Data
    split: Split = Split()
    metric: str | None = None
    positive_class: Text | None = None
    margin: StrictFraction | None = None
    training: TrainingSettings = TrainingSettings()


class Settings(Section):
    """What a study and each of its data sets have in common."""

    results: str = "results"
    data: Data | None = None
    split: Split = Split()
    # Chooses each run's epoch, and decides the verdicts. By default, the task's first.
    metric: str | None = None
    # The class of the metric `f1`.
    positive_class: Text | None = None
    cleanings: Annotated[list[str], NotEmpty, OneOrMany] = Field(default=["light"])
    cleaning_steps: dict[str, Annotated[list[str], OneOrMany]] = Field(default={})
    word_lists: sections.WordLists = sections.WordLists()
    models: Annotated[list[str], NotEmpty, OneOrMany] = Field(default=["bert"])
    seeds: Annotated[list[Seed], NotEmpty, OneOrMany] = Field(default=[1, 2, 3])
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    cuda_graphs: bool = False
    compile: bool | Literal["always"] = False
    checkpoint_minutes: NonNegativeFloat = 10
    training: TrainingSettings = TrainingSettings()
    model_training: dict[str, TrainingSettings] = Field(default={})
    pruning: Pruning = Pruning()
    # The non-inferiority margin: the largest loss in the metric that still counts as a match.
    margin: StrictFraction = 0.01
    explanations: sections.Explanations = sections.Explanations()
    ensemble: sections.Ensemble = sections.Ensemble()
    stability: sections.Stability = sections.Stability()
    connectivity: sections.Connectivity = sections.Connectivity()
    deployment: sections.Deployment = sections.Deployment()
    figures: sections.Figures = sections.Figures()
    # Train nothing, and do what `winning-tickets partial` does.
    partial: bool = False

    @property
    def disabled(self) -> list[str]:
        enabled = {name: getattr(self, name).enabled for name in ANALYSES}
        if self.deployment.enabled is None:
            enabled["deployment"] = bool({"structured", "narrow"} & set(self.pruning.methods))
        return [name for name in ANALYSES if not enabled[name]]

    @property
    def trainings(self) -> list[TrainingSettings]:
        return [self.training, *self.model_training.values(), self.pruning.training]

    def training_of(self, model: str) -> TrainingSettings:
        settings = self.training
        for name, of_model in self.model_training.items():
            if canonical_name(name) == canonical_name(model):
                settings = settings.overridden_by(of_model)
        return settings

    @property
    def all_models(self) -> list[str]:
        return [*self.models, *filter(None, [self.pruning.student])]

    @property
    def given_models(self) -> list[str]:
        """Those that are fine-tuned already, and are taken as they are."""
        if self.pruning.training.epochs == 0:
            return self.models
        return [model for model in self.models if self.training_of(model).epochs == 0]

    def steps_of(self, cleaning: str) -> list[str]:
        return spelt_out(self.cleaning_steps.get(cleaning, [cleaning]))

    def covers(self, part: Pruning | sections.Explanations, model: str, cleaning: str) -> bool:
        """Whether that section applies. By default it takes all models and the first cleaning."""
        models = self.models if part.models is None else part.models
        cleanings = self.cleanings[:1] if part.cleanings is None else part.cleanings
        return cleaning in cleanings and canonical_name(model) in map(canonical_name, models)

    @property
    def word_list_paths(self) -> dict[str, str]:
        """The word lists that are set and that some cleaning uses, by cleaning step."""
        lists = self.word_lists
        paths = {"misspellings": lists.misspellings, "jamspell": lists.jamspell}
        paths |= dict.fromkeys(["stop_words", "lemmas"], lists.nltk_data)
        used = {step for cleaning in self.cleanings for step in self.steps_of(cleaning)}
        return {step: path for step, path in paths.items() if path and step in used}

    @field_validator("results")
    @classmethod
    def _is_no_pattern(cls, results: str) -> str:
        if re.search("[{}]", results):
            raise ValueError("Snakemake reads braces in a path as wildcards. Leave them out.")
        return results

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for name, steps in self.cleaning_steps.items():
            if name in CLEANINGS or not re.fullmatch(r"\w[\w-]*", name):
                raise ValueError(
                    f"cleaning_steps.{name}: choose a name that is not built in, "
                    "of letters, digits, - and _."
                )
            for step in spelt_out(steps):
                if step.startswith("-") and step[1:] in STEPS:
                    raise ValueError(f"cleaning_steps.{name}: no {step[1:]} stands before {step}.")
                _check_among(f"cleaning_steps.{name}", [step], [*STEPS, *CLEANINGS], "a step")
        _check_among("cleanings", self.cleanings, [*CLEANINGS, *self.cleaning_steps], "a cleaning")
        for key, part in (("pruning", self.pruning), ("explanations", self.explanations)):
            _check_among(f"{key}.cleanings", part.cleanings, self.cleanings, "in cleanings")
        models = [*self.models, *map(canonical_name, self.models)]
        for key, names in (
            ("pruning.models", self.pruning.models or []),
            ("explanations.models", self.explanations.models or []),
            ("model_training", self.model_training),
        ):
            others = [name for name in names if canonical_name(name) not in models]
            _check_among(key, others, self.models, "in models")
        return self


class DatasetConfig(Settings):
    """The settings as they hold for one data set."""

    data: Data

    @property
    def task(self) -> Task:
        positive = None
        if self.metric == "f1":
            positive = self.positive_class or self._renamed_positive_class
        return task_named(self.data.task, self.metric, positive)

    @property
    def _renamed_positive_class(self) -> str | None:
        """Under {0: ok, 1: fraud} the class 1 stays positive, though `ok` sorts last."""
        names = {number: name for number, name in self.data.labels.items() if name}
        return names["1"] if names.keys() in ({"0", "1"}, {"-1", "1"}) else None

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        kind = self.data.task
        if self.metric is not None and self.metric not in TASKS[kind].metrics:
            _check_among("metric", [self.metric], list(METRIC_NAMES), "a metric")
            suited = next(name for name, task in TASKS.items() if self.metric in task.metrics)
            raise ValueError(
                f"metric: {self.metric} has no meaning for data.task: {kind}. Choose from "
                f"{', '.join(TASKS[kind].metrics)}, or set data.task to {suited}."
            )
        if not self.task.has_classes:
            if any(training.class_weights for training in self.trainings):
                raise ValueError("training.class_weights: regression has no classes. Leave it out.")
            if self.split.min_class_rows:
                raise ValueError("split.min_class_rows: regression has no classes. Leave it out.")
        negates = any(ADD_NEGATED in self.steps_of(cleaning) for cleaning in self.cleanings)
        if self.data.texts_alone:
            self._check_it_needs_no_labels(negates)
        if negates and (kind != "single_label" or self.data.has_pairs):
            raise ValueError(
                f"cleaning_steps: {ADD_NEGATED} gives a negated text the opposite class, so it "
                "needs single texts and data.task: single_label. Leave it out."
            )
        return self

    def _check_it_needs_no_labels(self, negates: bool) -> None:
        needs = {
            "training.epochs above 0": any(self.training_of(m).epochs for m in self.models)
            or self.pruning.training.epochs * ("epochs" in self.pruning.training.model_fields_set),
            "pruning.train_fraction": self.pruning.train_fraction < 1,
            f"the cleaning step {ADD_NEGATED}": negates,
            **{
                f"split.{key}": getattr(self.split, key) is not None
                for key in ("group_column", "order_column", "min_class_rows")
            },
        }
        for setting in filter(needs.get, needs):
            raise ValueError(
                f"data.path: {self.data.texts_alone[0].texts} has no labels, which {setting} "
                "needs. Only a fine-tuned model, under training.epochs: 0, can do without them."
            )


class Config(Settings):
    # In place of `data`, by name.
    datasets: dict[Text, Dataset] = Field(default={})

    @property
    def by_dataset(self) -> dict[str | None, DatasetConfig]:
        """The one data set under `data` has no name."""
        shared = self.model_dump(exclude_unset=True, exclude={"datasets"})
        configs: dict[str | None, DatasetConfig] = {}
        for name, dataset in self.datasets.items():
            values = merged(shared, own := dataset.model_dump(exclude_unset=True))
            # Weights by class belong together, and another set's classes would be refused.
            if "class_weights" in own.get("training", {}):
                values["training"]["class_weights"] = own["training"]["class_weights"]
            configs[name] = DatasetConfig.check(values, f"datasets.{name}")
        return configs or {None: DatasetConfig.check(shared)}

    @property
    def data_paths(self) -> list[str]:
        return list(dict.fromkeys(path for data in self._data_sections for path in data.paths))

    @property
    def unlabelled_paths(self) -> list[str]:
        files = (file for data in self._data_sections for file in data.unlabelled)
        return list(dict.fromkeys(file.path for file in files))

    @property
    def _data_sections(self) -> list[Data]:
        return [self.data] if self.data else [one.data for one in self.datasets.values()]

    @model_validator(mode="after")
    def _has_sound_data(self) -> Self:
        if not (self.data or self.datasets):
            raise ValueError("data: missing. Add it, as in data: {path: texts.csv}.")
        if self.data and self.datasets:
            raise ValueError(
                "data and datasets are both set. Move data under a name in datasets, "
                "which retrains nothing."
            )
        for name in self.datasets:
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise ValueError(
                    f"datasets.{name}: the name is a folder's too. Use letters, digits, -, _ and ."
                )
        try:
            _ = self.by_dataset
        except UserError as error:
            raise ValueError(str(error)) from None
        return self


def _check_among(key: str, names: list[str] | None, known: list[str], what: str) -> None:
    for name in names or []:
        if name not in known:
            raise ValueError(f"{key}: {name} is not {what}. {suggest(name, known)}")
