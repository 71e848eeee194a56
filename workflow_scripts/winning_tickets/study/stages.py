"""The stages of a study: raw file -> splits -> cleaned text -> tokens -> run -> run ..."""

from dataclasses import dataclass, field, replace
from typing import Literal

from winning_tickets.study.config import SPARSITY_DIGITS, SPLITS, Split, Training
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
# In a model's folder, the folder that `transformers` loads.
PRETRAINED = "pretrained"
# In a word list's folder. A cleaning that has learnt its own JamSpell model holds that itself.
WORD_TABLE = "table.json"
JAMSPELL_MODEL = "jamspell.bin"
# The files of the splits, and those of a view of them at a fixed path.
SPLIT_FILES = [f"{split}.parquet" for split in SPLITS]
DATA_CARD = "data_card"
VIEW_FILES = [*SPLIT_FILES, f"{DATA_CARD}.csv", f"{DATA_CARD}.md"]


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
    quoting: bool | None = None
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

    source: "Run"
    sparsity: float
    ranking: Ranking


@dataclass(frozen=True)
class Run(Stage):
    MARKER = METRICS

    tokens: Tokens
    seed: int
    training: Training
    train_fraction: float = 1.0
    mask: MaskRecipe | None = None

    def pruned(self, sparsity: float, ranking: Ranking) -> "Run":
        """The same training from the same initial weights, under a mask taken from this run."""
        # Rounded, since 1 - (1 - 0.3) is not 0.3.
        return replace(self, mask=MaskRecipe(self, round(sparsity, SPARSITY_DIGITS), ranking))

    @property
    def inputs(self) -> list[Stage]:
        return [self.tokens, self.tokens.model, *([self.mask.source] if self.mask else [])]

    @property
    def sparsity(self) -> float:
        return self.mask.sparsity if self.mask else 0.0

    @property
    def parent(self) -> "Run":
        """The dense run that this one descends from."""
        return self.mask.source.parent if self.mask else self

    @property
    def stem(self) -> str:
        if self.mask is None:
            kind = "dense"
        elif self.mask.ranking == "random":
            kind = f"random_mask-{self.sparsity:g}"
        else:
            kind = f"{'iterative' if self.mask.source.mask else 'one_shot'}-{self.sparsity:g}"
        return f"runs/{self.tokens.model.name}/seed{self.seed}/{kind}"
