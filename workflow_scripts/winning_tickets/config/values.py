"""The types of value that settings take, each with its check."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, WrapValidator

SPARSITY_DIGITS = 6


def _check_fraction(value: float) -> float:
    if 0 <= value <= 1:
        return value
    example = f"{value / 100:g} for {value:g}%" if 1 < value <= 100 else "0.9 for 90%"
    raise ValueError(f"{value:g} is not between 0 and 1. Write a fraction: {example}.")


def _check_neither_zero_nor_one(value: float) -> float:
    if round(value, SPARSITY_DIGITS) in (0, 1):
        raise ValueError(f"must be above 0 and below 1, as in 0.1 for 10%, not {value:g}.")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_column(value: Any) -> int | str:
    # Values nested in --config arrive as strings.
    return int(value) if str(value).isdecimal() else str(value).strip().casefold()


def _as_columns(value: Any) -> int | str | tuple[int | str, ...]:
    columns = tuple(map(_as_column, _as_list(value)))
    if not columns or len(set(columns)) < len(columns):
        raise ValueError("name at least one column, and each only once.")
    return columns[0] if len(columns) == 1 else columns


def _as_rates(value: Any, _: Any) -> float | list[float]:
    rates = sorted(set(_RATES.validate_python(_as_list(value))))
    return rates[0] if len(rates) == 1 else rates


_RATES: TypeAdapter[list[float]] = TypeAdapter(
    Annotated[list[Annotated[float, Field(gt=0, allow_inf_nan=False)]], Field(min_length=1)]
)
# One learning rate, or several in rising order.
Rates = Annotated[float | list[float], WrapValidator(_as_rates)]
# From 0 to 1, with both ends and without them.
Fraction = Annotated[float, AfterValidator(_check_fraction)]
StrictFraction = Annotated[Fraction, AfterValidator(_check_neither_zero_nor_one)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Column = Annotated[int | str, BeforeValidator(_as_column)]
Columns = Annotated[int | str | tuple[int | str, ...], BeforeValidator(_as_columns)]
# YAML reads a name such as 1 as a number.
Text = Annotated[str, BeforeValidator(str)]
OneOrMany = BeforeValidator(_as_list)
NotEmpty = Field(min_length=1)


def listed(columns: int | str | tuple[int | str, ...] | None) -> tuple[int | str, ...]:
    """A value of `Columns`, or None, as a tuple."""
    return () if columns is None else columns if isinstance(columns, tuple) else (columns,)
