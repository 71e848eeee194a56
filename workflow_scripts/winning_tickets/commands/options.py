"""What several commands share: their options, the study that these name, and printing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from rich.console import Console, RenderableType
from typer import Argument, Option

from winning_tickets.config.option_names import as_options
from winning_tickets.errors import UserError, exit_on_user_error
from winning_tickets.escaping import printable_lines
from winning_tickets.files import Json
from winning_tickets.internals.snakemake_api import parse_overrides
from winning_tickets.plan.study import Study

ConfigFiles = Annotated[list[Path] | None, Option(metavar="FILE", help="If not config.yaml.")]
Overrides = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="As given to `run`.")]
AnyModel = Annotated[str, Argument(help="A run's folder, an export, or any fine-tuned model.")]

TextColumns = Annotated[list[str] | None, Option(help="A name or place from 0. Twice, for pairs.")]
LabelColumns = Annotated[list[str] | None, Option(help="The same. Repeat it for 0/1 columns.")]
Encoding = Annotated[str | None, Option(help="Such as cp1251.")]
Separator = Annotated[str | None, Option(help="One character.")]
Quoting = Annotated[
    Literal["true", "false", "'"] | None,
    Option(help="false if quotes are plain text, or ' for single quotes."),
]
Sheet = Annotated[str | None, Option(help="Which sheet of a workbook to read.")]
Metric = Annotated[str | None, Option(help="Such as macro_f1.")]
Labels = Annotated[str | None, Option(help="Renames them: 0=NO,1=YES. OLD=null leaves rows out.")]
TaskKind = Annotated[
    Literal["single_label", "multi_label", "regression"] | None,
    Option(help="By default, as the labels and the model suggest."),
]
ReadyMade = Annotated[str | None, Option(metavar="FILE", help="A ready-made split.")]


def given(**options: object) -> Json:
    return {name: value for name, value in options.items() if value is not None}


def data_options(labels: str | None, quoting: str | None, **others: object) -> Json:
    """The keys of the section `data` that options have set."""
    pairs = [pair.split("=") for pair in labels.split(",")] if labels else []
    if any(len(pair) != 2 or not all(map(str.strip, pair)) for pair in pairs):
        raise UserError("--labels takes OLD=NEW with commas between, as in 0=NEGATIVE,1=POSITIVE.")
    return given(
        **others,
        labels={old.strip(): new.strip() for old, new in pairs} or None,
        quoting={"true": True, "false": False}.get(str(quoting), quoting),
    )


@contextmanager
def naming_options(reworded: Callable[[str], str] = as_options) -> Iterator[None]:
    """The readers name keys of the config, which does not exist yet: data.task becomes --task."""
    try:
        yield
    except UserError as error:
        raise UserError(reworded(str(error))) from None


def show(parts: Iterable[RenderableType]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    with exit_on_user_error():
        for part in parts:
            if isinstance(part, str):
                console.print(printable_lines(part), soft_wrap=True)
            else:
                console.print(part)


def study_of(files: list[Path] | None, overrides: list[str] | None) -> Study:
    try:
        parsed = parse_overrides(overrides) if overrides else {}
    except ValueError:
        raise UserError("--config takes KEY=VALUE, as in --config seeds=[1,2].") from None
    return Study.load(files or [], parsed)
