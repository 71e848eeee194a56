"""The stages of a study: raw file -> splits -> cleaned text -> tokens -> run -> run ..."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from winning_tickets.study.config import SPLITS, Split, Training
from winning_tickets.study.fingerprint import Stage
from winning_tickets.study.model_names import readable_name

Ranking = Literal["global", "layer", "random"]

# The files in a run's folder.
METRICS = "metrics.json"
PREDICTIONS = "predictions.parquet"
HISTORY = "history.csv"
WEIGHTS = "model.safetensors"
MASK = "mask.safetensors"
STATE = "state.safetensors"
DIVERGED = "diverged.txt"
# In the folder of a run's word scores.
WORD_SCORES = "word_scores.parquet"
# In a model's folder, the folder that `transformers` loads.
PRETRAINED = "pretrained"
# In a word list's folder. A cleaning that has learnt its own JamSpell model holds that itself.
WORD_TABLE = "table.json"
JAMSPELL_MODEL = "jamspell.bin"
# The files of the splits, and those of a view of them at a fixed path.
SPLIT_FILES = [f"{split}.parquet" for split in SPLITS]
DATA_CARD = "data_card"
CARD_FILES = [f"{DATA_CARD}.csv", f"{DATA_CARD}.md"]
NOTICED = f"{DATA_CARD}_noticed.csv"
VIEW_FILES = [*SPLIT_FILES, *CARD_FILES, NOTICED]
# The folder of the data card's part on tokens.
TOKEN_CARD = "tokens"


@dataclass(frozen=True)
class RawFile:
    """A file's bytes and how to read them. Where it lies does not matter."""

    sha256: str
    path: str = field(compare=False)
    # None for CSV and TSV.
    format: str | None = None
    # What all its rows are, if it is one of several files.
    split: str | None = None
    label: str | None = None
    text_column: int | str | None = None
    label_column: int | str | None = None
    labels: tuple[tuple[str, str | None], ...] | None = None
    encoding: str | None = None
    separator: str | None = None
    quoting: bool | str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Splits(Stage):
    data: RawFile | tuple[RawFile, ...]
    split: Split

    @property
    def files(self) -> tuple[RawFile, ...]:
        return self.data if isinstance(self.data, tuple) else (self.data,)

    @property
    def ready_made(self) -> list[str]:
        """The held-out splits that come as files of their own."""
        return [raw.split for raw in self.files if raw.split and raw.split != "train"]

    @property
    def stem(self) -> str:
        return "prepared/splits"


@dataclass(frozen=True)
class WordList(Stage):
    """What the cleaning step `name` reads. One without a digest stays as it was first fetched."""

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
class Cleaned(Stage):
    splits: Splits
    cleaning_steps: tuple[str, ...]
    word_lists: tuple[WordList, ...] | None = None
    # Stands in for VERSION where only the step `add_negated` was corrected.
    negation_version: int | None = None

    @property
    def inputs(self) -> list[Stage]:
        return [self.splits, *(self.word_lists or ())]

    @property
    def stem(self) -> str:
        return "prepared/cleaned"


@dataclass(frozen=True)
class Pretrained(Stage):
    """A model from the hub, known by its name, or from a folder, known by its digest."""

    hub_name: str | None = None
    sha256: str | None = None
    path: str | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return readable_name(self.hub_name) if self.hub_name else f"folder-{self.sha256!s:.8}"

    @property
    def stem(self) -> str:
        return f"models/{self.name}"


@dataclass(frozen=True)
class Tokens(Stage):
    cleaned: Cleaned
    model: Pretrained
    max_length: int

    @property
    def stem(self) -> str:
        return f"prepared/tokens-{self.model.name}"


@dataclass(frozen=True)
class MaskRecipe:
    """How to get a mask: from the weights that `source` trained or, at random, from its mask."""

    # None ranks the pretrained weights.
    source: "Run | None"
    sparsity: float
    ranking: Ranking
    embeddings: Literal[True] | None = None


@dataclass(frozen=True)
class Run(Stage):
    MARKER = METRICS

    tokens: Tokens
    seed: int
    training: Training
    train_fraction: float = 1.0
    mask: MaskRecipe | None = None
    # In place of the initial weights: another run's, those of the mask's source, or new draws.
    # Naming the source twice would double the settings with every round.
    start: "Run | Literal['source', 'fresh'] | None" = None
    # A rewind point repeats this share of its parent's steps.
    stop: float | None = None
    # The mask grows over this share of the steps, while its source teaches.
    ramp: float | None = None

    @property
    def source(self) -> "Run | None":
        return self.mask.source if self.mask else None

    @property
    def continues(self) -> "Run | None":
        """The run whose weights this one starts from."""
        if self.start == "source":
            return self.source
        return self.start if isinstance(self.start, Run) else None

    @cached_property
    def parent(self) -> "Run":
        """The dense run that this one is compared with."""
        if self.source:
            return self.source.parent
        is_parent = not (self.mask or self.start or self.stop)
        return self if is_parent else replace(self, mask=None, start=None, stop=None)

    @property
    def earlier_runs(self) -> list["Run"]:
        """Those that must have finished before this one starts."""
        runs = [self.source, self.continues, self.parent if self.stop else None]
        return list({run.folder: run for run in runs if run}.values())

    @property
    def inputs(self) -> list[Stage]:
        return [self.tokens, self.tokens.model, *self.earlier_runs]

    @property
    def sparsity(self) -> float:
        return self.mask.sparsity if self.mask else 0.0

    @property
    def prunes_embeddings(self) -> bool:
        return bool(self.mask and self.mask.embeddings)

    @property
    def kind(self) -> str:
        if self.mask is None:
            return "rewind_point" if self.stop else "scratch" if self.start else "dense"
        if self.mask.source is None:
            return "pretrained_mask"
        if self.mask.ranking == "random":
            return "random_mask"
        if self.start == "fresh":
            return "reinit"
        return "gradual" if self.ramp else "iterative" if self.mask.source.mask else "one_shot"

    @property
    def stem(self) -> str:
        name = f"{self.kind}-{share:g}" if (share := self.sparsity or self.stop) else self.kind
        if self.continues and not self.ramp:
            name += f"-rewind{self.continues.stop or 1:g}"
        if self.training.averaging:
            name += f"-{self.training.averaging}"
        return f"runs/{self.tokens.model.name}/seed{self.seed}/{name}"
