"""The sizes that `shrink` trains, and how long it trains each."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from winning_tickets.config.pruning import Narrow
from winning_tickets.files import Json
from winning_tickets.plan.model_sizes import ModelSize

DEFAULT_RATIOS, RATIOS_OF_A_STUDENT = [0.6, 0.8, 0.94], [0.5, 0.8]
# Beyond this ratio, so little is left of each layer that a narrower one does better.
HIGHEST_STRUCTURED = 0.9


class Size(NamedTuple):
    method: str
    ratio: float

    @classmethod
    def at(cls, ratio: float) -> Self:
        return cls("structured" if ratio <= HIGHEST_STRUCTURED else "narrow", ratio)

    def __str__(self) -> str:
        return f"{self.method} {self.ratio:.4g}"


class Effort(NamedTuple):
    """How many tokens a run should see, in how many epochs if they are to be made up."""

    tokens: int
    epochs: int

    def settings(self, real_tokens: float, model: ModelSize) -> Json:
        # A very small model has soon learnt all that it can.
        least = min(self.tokens // self.epochs, model.prunable_parameters // _WEIGHTS_FOR_A_TOKEN)
        if least > real_tokens:
            return {"epochs": self.epochs, "least_tokens": least}
        epochs = min(max(round(self.tokens / real_tokens), 1), _MOST_EPOCHS)
        return {"epochs": epochs, "least_tokens": 0}


_WEIGHTS_FOR_A_TOKEN, _MOST_EPOCHS = 5, 4
# Of `structured`. docs/findings.md has the trials that these come from.
_WEIGHT_OF_STATES, _TIMES_THE_USUAL_RATE, _HIGHEST_RATE = 100, 4, 2e-4
EFFORTS = {
    "structured": Effort(1_500_000, 2),
    "narrow": Effort(Narrow().least_tokens * Narrow().epochs, Narrow().epochs),
    "tutoring": Effort(1_500_000, 2),
}


def pruning_for(sizes: Iterable[Size], real_tokens: float, model: ModelSize) -> Json:
    """The section `pruning`. `model` is the one that is cut."""
    ratios: dict[str, list[float]] = {}
    for size in sorted(sizes, key=lambda size: size.ratio):
        ratios.setdefault(size.method, []).append(size.ratio)
    pruning: Json = {method: EFFORTS[method].settings(real_tokens, model) for method in ratios}
    if "structured" in pruning:
        rate = min(_TIMES_THE_USUAL_RATE * model.usual_rate, _HIGHEST_RATE)
        pruning["structured"] |= {"weight_of_states": _WEIGHT_OF_STATES, "learning_rate": rate}
    if len(ratios) > 1:
        pruning["narrow"]["ratios"] = ratios["narrow"]
    first = ratios.get("structured") or ratios.get("narrow", [])
    return {"methods": list(ratios), "ratios": first, **pruning}
