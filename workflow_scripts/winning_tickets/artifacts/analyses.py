"""What stands beside the runs: the bag of words, analyses, exports and their latency."""

from dataclasses import dataclass

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.inputs import Cleaned
from winning_tickets.artifacts.run import Run
from winning_tickets.tasks import Task, task_named

# Word subsets for one text's Shapley values: enough to rank a tweet's words, yet cheap.
SUBSETS_FOR_WORD_SCORES = 256


@dataclass(frozen=True)
class BagOfWords(Artifact):
    """A linear model's predictions, size and time. The model itself is not kept."""

    cleaned: Cleaned
    metric: str
    positive_class: str | None

    @property
    def task(self) -> Task:
        return task_named(self.cleaned.splits.files[0].task, self.metric, self.positive_class)

    @property
    def inputs(self) -> list[Artifact]:
        return [self.cleaned]

    @property
    def stem(self) -> str:
        return "analyses/bag_of_words"


@dataclass(frozen=True)
class MaskCounts(Artifact):
    """How many weights each mask of one model and cleaning keeps, and how many pairs share."""

    runs: tuple[Run, ...]

    @property
    def inputs(self) -> tuple[Run, ...]:
        return self.runs

    @property
    def stem(self) -> str:
        return f"analyses/masks-{self.runs[0].tokens.model.name}"


@dataclass(frozen=True)
class Inference(Artifact):
    """An analysis that runs a trained model on a sample of test rows."""

    run: Run
    rows: int

    @property
    def inputs(self) -> list[Artifact]:
        return [self.run, self.run.tokens.cleaned, self.run.tokens.model]

    @property
    def texts(self) -> int:
        """Roughly how many texts go through the model, for estimates of time."""
        raise NotImplementedError


@dataclass(frozen=True)
class WordScores(Inference):
    """Each word's attribution and attention, to compare with another run's."""

    @property
    def stem(self) -> str:
        return f"analyses/words-{_flat_name(self.run)}"

    @property
    def texts(self) -> int:
        return self.rows * SUBSETS_FOR_WORD_SCORES


@dataclass(frozen=True)
class Explained(Inference):
    """The best and worst predictions by every explainer, and each explainer's faithfulness."""

    examples: int
    among: int
    perturbations: int

    @property
    def stem(self) -> str:
        return f"analyses/explained-{_flat_name(self.run)}"

    @property
    def texts(self) -> int:
        return (self.rows + 4 * self.examples) * 2 * self.perturbations


@dataclass(frozen=True)
class Interpolation(Artifact):
    """The test scores of (1 - alpha) times a run's weights plus alpha times its twin's."""

    run: Run
    twin: Run
    alphas: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)

    @property
    def inputs(self) -> list[Artifact]:
        return [self.run, self.twin, self.run.tokens, self.run.tokens.model]

    @property
    def stem(self) -> str:
        return f"analyses/interpolated-{_flat_name(self.run)}"


@dataclass(frozen=True)
class Exports(Artifact):
    """A run's export in each format, and what these predict for the held-out rows."""

    run: Run
    batch_sizes: tuple[int, ...]

    @property
    def inputs(self) -> list[Artifact]:
        return [self.run, self.run.tokens, self.run.tokens.cleaned, self.run.tokens.model]

    @property
    def stem(self) -> str:
        return f"analyses/shipped-{_flat_name(self.run)}"


@dataclass(frozen=True)
class Latency(Artifact):
    """How long each export takes for a text, on one machine."""

    CAN_BE_REPEATED = True

    shipped: tuple[Exports, ...]
    threads: int

    @property
    def inputs(self) -> list[Artifact]:
        tokens = dict.fromkeys(one.run.tokens for one in self.shipped)
        return [*self.shipped, *tokens, *dict.fromkeys(own.cleaned for own in tokens)]

    @property
    def stem(self) -> str:
        return "analyses/latency"


def _flat_name(run: Run) -> str:
    return run.stem.removeprefix("runs/").replace("/", "-")
