"""The sections `data` and `split` of the config."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from winning_tickets.config.schema import Section, suggest
from winning_tickets.config.values import Column, Columns, OneOrMany, Seed, StrictFraction, Text
from winning_tickets.tasks.labels import label_key

SPLITS = ("train", "validation", "test")
# One file, or {texts: FILE, labels: FILE}, whose lines belong together.
Files = str | dict[str, str]

_SPLIT_NAMES = {name: name for name in SPLITS} | {"training": "train"}
_SPLIT_NAMES |= dict.fromkeys(["dev", "val", "valid"], "validation")


class Reading(Section):
    """How a file of texts is read, where that cannot be told from the file."""

    text_column: Columns | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    quoting: bool | Literal["'", '"'] | None = None
    sheet: Text | None = None

    @property
    def has_pairs(self) -> bool:
        return isinstance(self.text_column, tuple)


class UnlabelledFile(Reading):
    path: str

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_path_alone(cls, file: Any) -> Any:
        return {"path": file} if isinstance(file, str) else file


class TextsAlone(Reading):
    """A split without labels."""

    texts: str


class Data(Reading):
    path: str | dict[str, TextsAlone | Files]
    # For titles and captions.
    name: Text | None = None
    task: Literal["single_label", "multi_label", "regression"] = "single_label"
    label_column: Columns | None = None
    labels: dict[str, str | None] = Field(default={})
    # More texts for the runs that learn from a teacher.
    unlabelled: Annotated[list[UnlabelledFile], OneOrMany] = Field(default=[])
    # That a given model has seen none of the training file, from which held-out rows are drawn.
    new_to_model: bool = False

    @property
    def paths(self) -> list[str]:
        return _paths_in(self.path)

    @property
    def texts_alone(self) -> list[TextsAlone]:
        entries = [] if isinstance(self.path, str) else self.path.values()
        return [entry for entry in entries if isinstance(entry, TextsAlone)]

    @property
    def has_held_out_file(self) -> bool:
        return not isinstance(self.path, str) and "train" in self.path and len(self.path) > 1

    @property
    def has_a_file_for_each_class(self) -> bool:
        return not isinstance(self.path, str) and "train" not in self.path

    @field_validator("path", mode="before")
    @classmethod
    def _is_one_file_or_named_files(cls, path: Any) -> Any:
        if isinstance(path, str):
            return path
        if _is_two_files(path) or _is_texts_alone(path):
            path = {"train": path}
        if not isinstance(path, Mapping) or not all(
            isinstance(files, str) or _is_two_files(files) or _is_texts_alone(files)
            for files in path.values()
        ):
            raise ValueError(
                "name one file, or one for each class as in {positive: pos.txt, negative: neg.txt},"
                " or for each split as in {train: a.tsv, validation: b.tsv, test: c.tsv}. "
                "A split may be two files, as in {train: {texts: a.txt, labels: b.txt}}, "
                "or `texts` alone."
            )
        files = {
            str(name).strip(): TextsAlone(**file) if _is_texts_alone(file) else file
            for name, file in path.items()
        }
        if len(set(_paths_in(files))) < len(_paths_in(path)):
            raise ValueError("a file or a key is named twice. Name each once.")
        if not any(name.lower() in _SPLIT_NAMES for name in files):
            too_few = len(set(map(label_key, files))) < 2 or "" in files
            if too_few or not all(isinstance(file, str) for file in files.values()):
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

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        if isinstance(self.text_column, tuple) and len(self.text_column) > 2:
            raise ValueError("text_column names one column, or two for pairs. Join the others.")
        if isinstance(self.label_column, tuple) and self.task != "multi_label":
            raise ValueError("several columns in label_column need data.task: multi_label.")
        if self.has_a_file_for_each_class and self.task != "single_label":
            raise ValueError("a file for each class needs data.task: single_label.")
        for file in self.texts_alone:
            if file.text_column is not None and file.has_pairs != self.has_pairs:
                raise ValueError(
                    f"text_column names a pair for some files, and one column for others, such as "
                    f"{file.texts}. Name as many for each."
                )
        return self


def _is_two_files(files: Any) -> bool:
    is_named_so = isinstance(files, Mapping) and set(files) == {"texts", "labels"}
    return is_named_so and all(isinstance(path, str) for path in files.values())


def _is_texts_alone(files: Any) -> bool:
    return (
        isinstance(files, Mapping) and isinstance(files.get("texts"), str) and "labels" not in files
    )


def _paths_in(files: str | TextsAlone | Mapping[str, Any]) -> list[str]:
    if isinstance(files, str):
        return [files]
    if isinstance(files, TextsAlone):
        return [files.texts]
    if _is_texts_alone(files):
        return [files["texts"]]
    return [path for inner in files.values() for path in _paths_in(inner)]


class Split(Section):
    """It enters fingerprints whole, so a new key must default to None."""

    # The fractions of the rows that are held out.
    validation: StrictFraction = 0.05
    test: StrictFraction = 0.05
    seed: Seed = 0
    # Rows with one value in this column, such as a customer's, stay in one split.
    group_column: Column | None = None
    # The rows with the latest dates or highest numbers in this column are held out.
    order_column: Column | None = None
    # The order of day, month and year, for dates whose digits leave it open.
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # Classes with fewer distinct texts outside ready-made held-out files are left out.
    min_class_rows: PositiveInt | None = None

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test leave no rows to train on. Lower them.")
        if self.group_column is not None and self.order_column is not None:
            raise ValueError("set group_column or order_column, not both.")
        return self
