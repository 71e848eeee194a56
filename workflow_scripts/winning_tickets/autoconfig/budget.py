"""Which sizes could serve a budget of time and space, known before any is trained."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from winning_tickets.artifacts.artifact import fingerprint
from winning_tickets.autoconfig.sizes import Size
from winning_tickets.config.sections import Deployment
from winning_tickets.data.texts import Text
from winning_tickets.files import read_optional_json, write_json
from winning_tickets.models.fetch import plain_model

if TYPE_CHECKING:
    from winning_tickets.export.mock_ups import MockUps

WHOLE = Size("structured", 0)
_LADDER = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.94, 0.97, 0.98]
# A trained model's layers are uneven, and it may be this much slower than its mock-up.
_HEADROOM = 1.1
# Times vary, and the same command must not choose another size when it is run again.
_MEASURED = Path(".snakemake/shrink-sizes.json")


class Budget:
    def __init__(self, limits: Deployment, model: str, key: str, texts: Sequence[Text]) -> None:
        """`model` is the one that is cut, and `key` changes with it."""
        self._limits, self._model, self._texts = limits, model, texts
        self._key = fingerprint([key, texts])

    def sizes(self, ratios: list[float] | None) -> Iterator[Size]:
        """From the largest down, among these ratios or else among all."""
        for ratio in [0, *sorted(ratios or _LADDER)]:
            size = Size.at(ratio)
            if ratio and not ratios and not self._limits.allows(0, self.cost(size)[1]):
                # Only narrowing makes the embeddings smaller.
                size = Size("narrow", ratio)
            milliseconds, megabytes = self.cost(size)
            is_last = ratio == max(ratios or _LADDER)
            if self._limits.allows(milliseconds * (1 if is_last else _HEADROOM), megabytes):
                yield size

    def refusal(self, ratios: list[float] | None) -> str:
        milliseconds, megabytes = self.cost(smallest := Size.at(max(ratios or _LADDER)))
        return (
            f"Nothing can meet that budget, so nothing was trained. The smallest size, {smallest}, "
            f"would take about {milliseconds:.2g} ms a text and {megabytes:.3g} MB. Raise the "
            f"budget, or {'leave --ratios out' if ratios else 'name a smaller --student'}."
        )

    def cost(self, size: Size) -> tuple[float, float]:
        """In milliseconds and in MB."""
        measured, key = read_optional_json(_MEASURED), f"{self._key} {size}"
        if key not in measured:
            measured[key] = self._mock_ups.cost(size.ratio, is_narrow=size.method == "narrow")
            write_json(_MEASURED, measured)
        milliseconds, megabytes = measured[key]
        return milliseconds, megabytes

    @cached_property
    def _mock_ups(self) -> "MockUps":
        # It imports torch, which a later start can do without.
        from winning_tickets.export.mock_ups import MockUps

        with plain_model(self._model) as files:
            return MockUps(files, self._texts)
