"""The sections on word lists, analyses and figures."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from winning_tickets.config.schema import Section
from winning_tickets.config.training import Averaging
from winning_tickets.config.values import NotEmpty, OneOrMany

Format = Literal["pdf", "svg", "png"]
FORMATS: tuple[Format, ...] = ("pdf", "svg", "png")
_INCHES = {"one_column": 3.25, "two_columns": 6.75}
_MOST_INCHES = 20
# A figure's labels do not fit if it is narrower than this many font sizes.
_FEWEST_EMS = 21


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


class Connectivity(Section):
    enabled: bool = False


class Deployment(Section):
    # By default, only with the method `structured` or `narrow`.
    enabled: bool | None = None
    # The answer goes by the first.
    batch_sizes: Annotated[list[PositiveInt], NotEmpty, OneOrMany] = Field(default=[1, 32])
    threads: PositiveInt = 1
    # With a budget, the answer is the largest export within it, and not the fastest match.
    max_milliseconds: PositiveFloat | None = None
    max_megabytes: PositiveFloat | None = None
    # Copies of to_label.csv that are filled in.
    labelled: Annotated[list[str], OneOrMany] = Field(default=[])

    @property
    def has_budget(self) -> bool:
        return bool(self.max_milliseconds or self.max_megabytes)

    def allows(self, milliseconds: float, megabytes: float) -> bool:
        limits = self.max_milliseconds or milliseconds, self.max_megabytes or megabytes
        return milliseconds <= limits[0] and megabytes <= limits[1]


class Figures(Section):
    width: float = _INCHES["two_columns"]
    font_size: Annotated[float, Field(ge=4)] = 8
    font: str | None = None
    # False leaves out the title that names the model and the data, where a figure has only one.
    titles: bool = True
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
