"""Every setting of a study, with its type and default."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from winning_tickets.labels import label_key
from winning_tickets.pruning.controls import CONTROLS
from winning_tickets.pruning.methods import METHODS
from winning_tickets.pruning.settings import Pruning
from winning_tickets.settings.hashed import SPLITS, Averaging, Split, Training
from winning_tickets.settings.model_names import canonical_name
from winning_tickets.settings.schema import Section, suggest
from winning_tickets.settings.values import (
    Column,
    NotEmpty,
    OneOrMany,
    Seed,
    StrictFraction,
)
from winning_tickets.text.cleanings import CLEANINGS, STEPS, spelt_out

ANALYSES = ("explanations", "ensemble", "stability")
Format = Literal["pdf", "svg", "png"]
FORMATS: tuple[Format, ...] = ("pdf", "svg", "png")
_SPLIT_NAMES = {name: name for name in SPLITS} | {"training": "train"}
_SPLIT_NAMES |= dict.fromkeys(["dev", "val", "valid"], "validation")
_INCHES = {"one_column": 3.25, "two_columns": 6.75}
_MOST_INCHES = 20
# A figure's labels do not fit if it is narrower than this many font sizes.
_FEWEST_EMS = 21


class Data(Section):
    path: str | dict[str, str]
    text_column: Column | None = None
    label_column: Column | None = None
    labels: dict[str, str | None] = Field(default={})
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    quoting: bool | Literal["'", '"'] | None = None
    sheet: Annotated[str, BeforeValidator(str)] | None = None

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else list(self.path.values())

    @field_validator("path", mode="before")
    @classmethod
    def _is_one_file_or_named_files(cls, path: Any) -> Any:
        if isinstance(path, str):
            return path
        if not (isinstance(path, Mapping) and all(isinstance(p, str) for p in path.values())):
            raise ValueError(
                "name one file, or one for each class as in {positive: pos.txt, negative: neg.txt},"
                " or for each split as in {train: a.tsv, validation: b.tsv, test: c.tsv}."
            )
        files = {str(name).strip(): file for name, file in path.items()}
        if len(set(files.values())) < len(path):
            raise ValueError("a file or a key is named twice. Name each once.")
        if not any(name.lower() in _SPLIT_NAMES for name in files):
            if len(set(map(label_key, files))) < 2 or "" in files:
                raise ValueError("name a file for each of two classes or more.")
            return files
        for name in files:
            if name.lower() not in _SPLIT_NAMES:
                raise ValueError(f"{name} is no split, as other keys are. {suggest(name, SPLITS)}")
        splits = {_SPLIT_NAMES[name.lower()]: file for name, file in files.items()}
        if "train" not in splits or len(splits) < len(files):
            raise ValueError("name one file for train, and at most one for each other split.")
        return splits

    @field_validator("labels", mode="before")
    @classmethod
    def _labels_are_text(cls, labels: Any) -> Any:
        if not isinstance(labels, Mapping):
            return labels
        return {
            label_key(str(old)): None if new in (None, "null") else str(new).strip()
            for old, new in labels.items()
        }


class WordLists(Section):
    misspellings: str | None = None
    nltk_data: str | None = None
    jamspell: str | None = None


class Explanations(Section):
    enabled: bool = True
    models: Annotated[list[str], NotEmpty, OneOrMany] | None = None
    cleanings: Annotated[list[str], NotEmpty, OneOrMany] | None = None
    # So many best and worst predictions of each class are explained, from among so many test rows.
    examples: PositiveInt = 2
    among: PositiveInt = 20_000
    # The test rows on which explainers are scored and runs are compared.
    rows: PositiveInt = 100
    perturbations: Annotated[int, Field(ge=100)] = 5000


class Ensemble(Section):
    enabled: bool = True


class Stability(Section):
    enabled: bool = True
    rows: PositiveInt = 100
    averaging: Annotated[list[Averaging], OneOrMany] = Field(default=[])


class Figures(Section):
    width: float = _INCHES["two_columns"]
    font_size: Annotated[float, Field(ge=4)] = 8
    font: str | None = None
    formats: Annotated[list[Format], NotEmpty, OneOrMany] = Field(default=list(FORMATS))

    @property
    def ems(self) -> float:
        return 72 * self.width / self.font_size

    @field_validator("width", mode="before")
    @classmethod
    def _is_columns_or_inches(cls, width: Any) -> Any:
        width = _INCHES.get(str(width), width)
        if not re.fullmatch(r"\d*\.?\d+", str(width)) or float(width) > _MOST_INCHES:
            raise ValueError(
                f"write {', '.join(_INCHES)} or a number of inches up to {_MOST_INCHES}, "
                f"not {width!r}."
            )
        return width

    @model_validator(mode="after")
    def _labels_fit(self) -> Self:
        if self.ems < _FEWEST_EMS:
            raise ValueError(
                f"a font of {self.font_size:g} points needs a width of at least "
                f"{_FEWEST_EMS * self.font_size / 72 + 0.005:.2f} inches, not {self.width:g}. "
                f"Lower font_size, or raise width, as to {' or '.join(_INCHES)}."
            )
        return self


class Config(Section):
    results: str = "results"
    data: Data
    split: Split = Split()
    cleanings: Annotated[list[str], NotEmpty, OneOrMany] = Field(default=["light"])
    cleaning_steps: dict[str, Annotated[list[str], OneOrMany]] = Field(default={})
    word_lists: WordLists = WordLists()
    models: Annotated[list[str], NotEmpty, OneOrMany] = Field(default=["bert"])
    seeds: Annotated[list[Seed], NotEmpty, OneOrMany] = Field(default=[1, 2, 3])
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    cuda_graphs: bool = False
    compile: bool | Literal["always"] = False
    checkpoint_minutes: NonNegativeFloat = 10
    training: Training = Training()
    model_training: dict[str, Training] = Field(default={})
    pruning: Pruning = Pruning()
    # The non-inferiority margin: the largest loss in the metric that still counts as a match.
    margin: StrictFraction = 0.01
    explanations: Explanations = Explanations()
    ensemble: Ensemble = Ensemble()
    stability: Stability = Stability()
    figures: Figures = Figures()
    # Train nothing, and do what `winning-tickets partial` does.
    partial: bool = False

    @property
    def disabled(self) -> list[str]:
        return [name for name in ANALYSES if not getattr(self, name).enabled]

    def steps_of(self, cleaning: str) -> list[str]:
        return spelt_out(self.cleaning_steps.get(cleaning, [cleaning]))

    def covers(self, part: Pruning | Explanations, model: str, cleaning: str) -> bool:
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
    def _methods_are_known(self) -> Self:
        pruning = self.pruning
        _check_among("pruning.methods", pruning.methods, [m.name for m in METHODS], "a method")
        _check_among("pruning.controls", pruning.controls, [c.name for c in CONTROLS], "a control")
        with_tickets = [method.name for method in METHODS if method.finds_tickets]
        need_tickets = [c.name for c in CONTROLS if c.needs_tickets and c.name in pruning.controls]
        if need_tickets and pruning.methods and not set(pruning.methods) & set(with_tickets):
            raise ValueError(
                f"pruning: the control {min(need_tickets)} stands beside a ticket, and "
                f"{pruning.methods[0]} makes none. Add {' or '.join(with_tickets)} to methods, "
                "or take it out of controls."
            )
        return self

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


def _check_among(key: str, names: list[str] | None, known: list[str], what: str) -> None:
    for name in names or []:
        if name not in known:
            raise ValueError(f"{key}: {name} is not {what}. {suggest(name, known)}")
