"""Criteria: how much each weight matters. The weights with the highest scores stay.

A user's own criterion is written just as these are.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from winning_tickets.errors import UserError

# The planner imports this module, and must start without the seconds that torch's import takes.
if TYPE_CHECKING:
    from torch import Tensor
    from transformers import PreTrainedModel

    from winning_tickets.pruning.trained_on_rows import TrainedOnRows

Scores = Mapping[str, "Tensor"]
Batch = dict[str, "Tensor"]
T = TypeVar("T")

ROWS_TO_SCORE_ON = 1024
# Fixed, so that scores do not depend on `training.batch_size`.
TEXTS_IN_A_BATCH = 32
TOKENS_IN_A_PART = 4096


@dataclass(frozen=True)
class Context:
    """What a criterion may look at. Nothing here leads to a validation or test row."""

    # The trained weights that may be pruned, by name. They are the parameters of `model`.
    weights: Mapping[str, "Tensor"]
    # Only in a run that prunes while it trains: AdamW's running mean of each squared gradient,
    # which is empty before the first step. Such a run has none of the properties below.
    squared_gradients: Mapping[str, "Tensor"] | None = None
    _trained: "TrainedOnRows | None" = None

    @property
    def initial_weights(self) -> Mapping[str, "Tensor"]:
        """The same weights before fine-tuning, as the pretrained model has them."""
        return self._finished_run.initial_weights

    @property
    def model(self) -> "PreTrainedModel":
        """A copy of the trained model, in fp32 and without dropout, on the job's device."""
        return self._finished_run.model

    def batches(self, rows: int | None = ROWS_TO_SCORE_ON) -> Iterator[Batch]:
        """So many training rows, or all for None, as the model's inputs with their `labels`.

        The run's seed draws them, so every call gives the same batches.
        """
        return self._finished_run.batches(rows)

    def loss(self, batch: Batch) -> "Tensor":
        """The model's mean training loss on the batch, ready for `backward`."""
        return self._finished_run.loss(batch)

    def in_parts(self, work: Callable[[list[Batch]], T], batch: Batch) -> T:
        """Call `work` on the batch's parts, and again on smaller ones if memory runs out."""
        return self._finished_run.in_parts(work, batch)

    @property
    def _finished_run(self) -> "TrainedOnRows":
        if self._trained is None:
            raise UserError("A run that prunes while it trains has only weights and gradients.")
        return self._trained


Criterion = Callable[[Context], Scores]


def magnitude(context: Context) -> Scores:
    """|w|, as in Han et al. (2015)."""
    return {name: weight.abs() for name, weight in context.weights.items()}


def taylor(context: Context) -> Scores:
    """|w * dL/dw|, summed over batches: to first order, how far the loss moves without a weight.

    The absolute value is taken for each batch, since a trained model's mean gradient is near zero.
    """

    def backward(parts: list[Batch]) -> None:
        context.model.zero_grad()
        for part in parts:
            share = len(part["labels"]) / len(batch["labels"])
            (share * context.loss(part)).backward()

    scores = {name: weight.new_zeros(weight.shape) for name, weight in context.weights.items()}
    for batch in context.batches():
        context.in_parts(backward, batch)
        for name, weight in context.weights.items():
            if weight.grad is not None:
                scores[name] += (weight.detach() * weight.grad).abs()
    return scores


def movement(context: Context) -> Scores:
    """w^2 - w0^2: how far fine-tuning has moved a weight away from zero.

    Sanh et al. (2020) sum -w * dL/dw over the steps of training. Under gradient descent with small,
    equal steps, that sum is proportional to this difference, which needs only the two ends.
    """
    initial = context.initial_weights
    return {name: weight**2 - initial[name] ** 2 for name, weight in context.weights.items()}


def wanda(context: Context) -> Scores:
    """|w| times the L2 norm of its input feature over all tokens, as in Sun et al. (2023).

    Wanda compares only the weights of one output, so the score is a weight's rank within its row.
    Every row then loses the same share, under either `pruning.ranking`.
    """
    import torch

    layers = {
        name: context.model.get_submodule(name.rpartition(".")[0]) for name in context.weights
    }
    for name, layer in layers.items():
        if not hasattr(layer, "in_features"):
            raise UserError(
                f"wanda scores only linear layers, and {name} is in none. "
                "Take it out of pruning.criteria, or leave pruning.embeddings off."
            )

    def squared_inputs(parts: list[Batch]) -> dict[Any, Any]:
        def add(layer: Any, inputs: tuple["Tensor", ...]) -> None:
            features, is_real = inputs[0], part["attention_mask"].bool()
            tokens = features[is_real] if features.shape[:-1] == is_real.shape else features
            sums[layer] += tokens.flatten(end_dim=-2).square().sum(dim=0)

        sums: dict[Any, Any] = dict.fromkeys(layers.values(), 0)
        with ExitStack() as hooks:
            for layer in sums:
                hooks.enter_context(layer.register_forward_pre_hook(add))
            for part in parts:
                context.loss(part)
        return sums

    def ranks(name: str, weight: "Tensor") -> "Tensor":
        norms = sum(of_batch[layers[name]] for of_batch in squares) ** 0.5
        order: Tensor = (weight.abs() * norms).argsort(stable=True)
        return (order.argsort() + 0.5) / weight.shape[1]

    with torch.no_grad():
        squares = [context.in_parts(squared_inputs, batch) for batch in context.batches()]
        return {name: ranks(name, weight) for name, weight in context.weights.items()}


# By their names in `pruning.criteria`.
CRITERIA: dict[str, Criterion] = {c.__name__: c for c in (magnitude, taylor, movement, wanda)}


def weight_times_gradient(context: Context) -> Scores:
    """Gradual pruning's criterion: |w| times the root mean square of its gradient.

    The small constant makes this rank by magnitude for as long as there is no gradient.
    """
    if context.squared_gradients is None:
        raise UserError("weight_times_gradient needs a run with a ramp, which has gradients.")
    return {
        name: weight.abs() * (context.squared_gradients.get(name, 0) ** 0.5 + 1e-12)
        for name, weight in context.weights.items()
    }
