"""The section `pruning` of the config."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from winning_tickets.config import values
from winning_tickets.config.schema import Section
from winning_tickets.config.training import Training, TrainingSettings
from winning_tickets.errors import UserError

# Gradual pruning's default epochs and learning rate, as multiples of the parent's.
_EPOCHS_FACTOR, _LEARNING_RATE_FACTOR = 3, 5
_HIGHEST_DEFAULT_LEARNING_RATE = 3e-4
# The defaults, unless the parent was trained at a higher rate.
_RATE_AFTER_A_CUT, _RATE_OF_A_STUDENT = 2e-4, 1e-4
_SMALL_BATCH = 32
LONGEST_FOR_A_STUDENT = 512
TWO_OF_FOUR = "2:4"


class Iterative(Section):
    # The fraction of the remaining weights that each round prunes.
    rate: values.StrictFraction
    rounds: PositiveInt

    @model_validator(mode="after")
    def _leaves_weights(self) -> Self:
        if round((1 - self.rate) ** self.rounds, values.SPARSITY_DIGITS) == 0:
            raise ValueError("the last round would leave no weights. Lower rate or rounds.")
        return self


class Gradual(Section):
    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    # The fraction of the steps after which the target sparsity is reached.
    ramp: Annotated[values.Fraction, Field(gt=0)] = 0.7

    def training(self, parent: Training) -> Training:
        epochs = self.epochs or _EPOCHS_FACTOR * max(parent.epochs, 1)
        raised = min(_LEARNING_RATE_FACTOR * parent.learning_rate, _HIGHEST_DEFAULT_LEARNING_RATE)
        rate = self.learning_rate or max(raised, parent.learning_rate)
        return _distilling(parent, epochs, rate)


class Structured(Section):
    # Of the distillation after each ratio's cut.
    epochs: PositiveInt = 4
    learning_rate: PositiveFloat | None = None
    # Texts are made up until an epoch has so many tokens.
    least_tokens: NonNegativeInt = 0
    # What the hidden states count for in the loss, beside the outputs. None is the loss's own.
    weight_of_states: PositiveFloat | None = None

    def training(self, parent: Training) -> Training:
        rate = self.learning_rate or max(_RATE_AFTER_A_CUT, parent.learning_rate)
        return _distilling(parent, self.epochs, rate)


class Narrow(Section):
    # Its own, in place of `pruning.ratios`.
    ratios: Annotated[list[values.StrictFraction], values.NotEmpty, values.OneOrMany] | None = None
    # Of the hidden states. By default it follows from the ratio.
    width: Annotated[int, Field(ge=8, multiple_of=8)] | None = None
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 7e-4
    least_tokens: NonNegativeInt = 2_000_000
    weight_of_states: PositiveFloat | None = None

    def training(self, parent: Training) -> Training:
        return _distilling(_in_small_batches(parent), self.epochs, self.learning_rate)


class Tutoring(Section):
    """How the parent teaches `pruning.student`."""

    epochs: PositiveInt = 3
    learning_rate: PositiveFloat | None = None
    least_tokens: NonNegativeInt = 1_000_000
    # By default the parent's or, if that is a given model, as much as a BERT can read.
    max_length: Annotated[int, Field(ge=4)] | None = None

    def training(self, parent: Training, parents_length: int | None) -> Training:
        length = {"max_length": self.max_length or parents_length or LONGEST_FOR_A_STUDENT}
        rate = self.learning_rate or max(_RATE_OF_A_STUDENT, parent.learning_rate)
        return _distilling(_in_small_batches(parent).model_copy(update=length), self.epochs, rate)


def _in_small_batches(parent: Training) -> Training:
    """The rates were chosen for such batches. Without labels, sorting by length does no harm."""
    batches = {"batch_size": min(parent.batch_size, _SMALL_BATCH), "batches": "by_length"}
    return parent.model_copy(update=batches)


def _distilling(parent: Training, epochs: int, rate: float) -> Training:
    # The rate is rounded, so that spelling out the default keeps the fingerprint.
    changes = {"epochs": epochs, "patience": epochs, "learning_rate": float(f"{rate:.12g}")}
    # Averaging with the weights of earlier steps would bring pruned weights back.
    return parent.model_copy(update=changes | {"averaging": None})


class Pruning(Section):
    # What is pruned. By default, all models under the first cleaning.
    models: Annotated[list[str], values.OneOrMany] | None = None
    cleanings: Annotated[list[str], values.OneOrMany] | None = None
    methods: Annotated[list[str], values.OneOrMany] = Field(default=["one_shot", "iterative"])
    # How one-shot and iterative pruning score weights: names in `criteria.py`, or FILE:FUNCTION.
    criteria: Annotated[list[str], values.NotEmpty, values.OneOrMany] = Field(default=["magnitude"])
    # The target sparsities.
    ratios: Annotated[list[values.StrictFraction], values.OneOrMany] = Field(
        default=[0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    )
    iterative: Iterative | None = None
    gradual: Gradual = Gradual()
    structured: Structured = Structured()
    narrow: Narrow = Narrow()
    # A pretrained model that the parent teaches, and that is then cut in the parent's place.
    student: str | None = None
    tutoring: Tutoring = Tutoring()
    # Whether weights compete across all matrices or within each, or in fours: see `selection.py`.
    ranking: Literal["global", "layer", "2:4"] = "global"
    embeddings: bool = False
    # The fractions of the parent's training that tickets are rewound to. 1 is no rewinding.
    rewind: Annotated[list[values.Fraction], values.NotEmpty, values.OneOrMany] = Field(
        default=[0.0]
    )
    controls: Annotated[list[str], values.OneOrMany] = Field(default=[])
    # Parents and pruned runs, but not baselines, take this fraction of the training rows and
    # these overrides of the section `training`.
    train_fraction: Annotated[values.Fraction, Field(gt=0)] = 1.0
    training: TrainingSettings = TrainingSettings()
    # Whether each data set's tickets are also trained on the other sets.
    transfer: bool = False

    @property
    def has_runs(self) -> bool:
        sizes = self.ratios or self.iterative or self.narrow.ratios or self.student
        return bool(self.methods and sizes) or bool(self.controls)

    @property
    def names_criteria(self) -> bool:
        """Whether tables and figures say which criterion a ticket has."""
        return set(self.criteria) != {"magnitude"}

    @property
    def own_criteria(self) -> list[tuple[str, str]]:
        """The file and the function of each criterion that is not built in."""
        return [file_and_function(name) for name in self.criteria if ":" in name]


def file_and_function(criterion: str) -> tuple[str, str]:
    file, _, function = criterion.rpartition(":")
    return file, function


def check_two_of_four(model: str, obstacle: str | None) -> None:
    if obstacle:
        raise UserError(
            f"pruning.ranking: {model} cannot have the pattern 2:4. {obstacle} "
            "Choose another ranking, or take the model out of pruning.models."
        )
