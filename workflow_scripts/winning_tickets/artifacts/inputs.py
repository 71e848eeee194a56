"""The artifacts that lead to a run: raw file -> splits -> cleaned text -> tokens, and the model."""

from dataclasses import dataclass, field
from typing import Literal, Self

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.file_names import JAMSPELL_MODEL, WORD_TABLE
from winning_tickets.config.data import SPLITS, Split
from winning_tickets.config.model_names import readable_name, repository_and_revision


@dataclass(frozen=True)
class RawFile:
    """A file's digest and how to read it. Its path stays out of fingerprints."""

    sha256: str
    path: str = field(compare=False)
    # None for CSV and TSV.
    format: str | None = None
    # The split or the class of all its rows, if `data.path` names one file for each.
    split: str | None = None
    label: str | None = None
    # Two columns of text are a pair, and several columns of labels hold 0 and 1.
    text_column: int | str | tuple[int | str, ...] | None = None
    label_column: int | str | tuple[int | str, ...] | None = None
    labels: tuple[tuple[str, str | None], ...] | None = None
    encoding: str | None = None
    separator: str | None = None
    quoting: bool | str | None = None
    sheet: str | None = None
    # None is single_label.
    task: str | None = None
    # The file whose lines are the labels of this file's lines.
    labels_sha256: str | None = None
    labels_path: str | None = field(default=None, compare=False)
    group_column: int | str | None = None
    order_column: int | str | None = None
    without_labels: Literal[True] | None = None


@dataclass(frozen=True)
class Splits(Artifact):
    data: RawFile | tuple[RawFile, ...]
    split: Split
    # Whether texts that differ only in punctuation are drawn into one split.
    twins_together: Literal[True] | None = True
    # Whether a model was fine-tuned elsewhere, so that no held-out row may be in the training file.
    for_given_model: Literal[True] | None = None

    @property
    def files(self) -> tuple[RawFile, ...]:
        return self.data if isinstance(self.data, tuple) else (self.data,)

    @property
    def ready_made(self) -> list[str]:
        """The held-out splits that come as files of their own."""
        return [raw.split for raw in self.files if raw.split and raw.split != "train"]

    @property
    def drawn_from_training(self) -> list[str]:
        if self.for_given_model:
            return []
        return [name for name in ("validation", "test") if name not in self.ready_made]

    @property
    def with_labels(self) -> list[str]:
        """The splits whose rows come from a file that has labels."""
        sources = {name: name if name in self.ready_made else "train" for name in SPLITS}
        if self.for_given_model and len(self.ready_made) == 1:
            sources |= dict.fromkeys(["validation", "test"], self.ready_made[0])
        lacking = {raw.split for raw in self.files if raw.without_labels}
        return [name for name in SPLITS if sources[name] not in lacking]

    @property
    def has_held_out_labels(self) -> bool:
        return {"validation", "test"} <= set(self.with_labels)

    @property
    def stem(self) -> str:
        return "prepared/splits"


@dataclass(frozen=True)
class WordList(Artifact):
    """The word list of the cleaning step `name`. One without a digest is fetched only once."""

    name: str
    sha256: str | None = None
    path: str | None = field(default=None, compare=False)

    @property
    def stem(self) -> str:
        return f"word_lists/{self.name}"

    @property
    def file(self) -> str:
        return JAMSPELL_MODEL if self.name == "jamspell" else WORD_TABLE


@dataclass(frozen=True)
class Cleaned(Artifact):
    splits: Splits
    cleaning_steps: tuple[str, ...]
    word_lists: tuple[WordList, ...] | None = None
    # Like VERSION, but it makes only the cleanings with the step `add_negated` stale.
    negation_version: int | None = None

    @property
    def inputs(self) -> list[Artifact]:
        return [self.splits, *(self.word_lists or ())]

    @property
    def stem(self) -> str:
        return "prepared/cleaned"


@dataclass(frozen=True)
class Pretrained(Artifact):
    """A model from the hub, known by its name, or from a folder, known by its digest."""

    hub_name: str | None = None
    sha256: str | None = None
    path: str | None = field(default=None, compare=False)
    # A branch, tag or commit on the hub.
    revision: str | None = None

    @classmethod
    def on_hub(cls, name: str) -> Self:
        repository, revision = repository_and_revision(name)
        return cls(hub_name=repository, revision=revision)

    @property
    def source(self) -> str:
        """Its folder, or its full name on the hub."""
        return "@".join(filter(None, [self.hub_name or self.path, self.revision]))

    @property
    def name(self) -> str:
        return readable_name(self.hub_name) if self.hub_name else f"folder-{self.sha256!s:.8}"

    @property
    def label(self) -> str:
        """For messages. A folder is called as the user calls it."""
        return readable_name(self.hub_name) if self.hub_name else str(self.path)

    @property
    def stem(self) -> str:
        return f"models/{self.name}"


@dataclass(frozen=True)
class Tokens(Artifact):
    cleaned: Cleaned
    model: Pretrained
    # None for a given model, which reads texts with its own length and special tokens.
    max_length: int | None

    @property
    def inputs(self) -> list[Artifact]:
        return [self.cleaned, self.model]

    @property
    def stem(self) -> str:
        return f"prepared/tokens-{self.model.name}"


@dataclass(frozen=True)
class UnlabelledTokens(Artifact):
    """The texts of `data.unlabelled`, cleaned and tokenized as those of `tokens` are."""

    tokens: Tokens
    files: tuple[RawFile, ...]

    @property
    def inputs(self) -> list[Artifact]:
        cleaned = self.tokens.cleaned
        return [cleaned, *cleaned.inputs, self.tokens.model, self.tokens]

    @property
    def stem(self) -> str:
        return f"prepared/unlabelled-{self.tokens.model.name}"
