"""`winning-tickets predict`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from winning_tickets.commands import options
from winning_tickets.config.data import Data
from winning_tickets.errors import UserError, exit_on_user_error


def predict(
    model: options.AnyModel,
    file: Annotated[Path, Argument(help="A table, or a text a line. - is standard input.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .csv or .parquet file. By default, CSV is printed."),
    ] = None,
    ids: Annotated[
        bool, Option("--ids", help="Split each line at its first comma into an id and a text.")
    ] = False,
    text_column: options.TextColumns = None,
    task: options.TaskKind = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    quoting: options.Quoting = None,
    sheet: options.Sheet = None,
    batch_size: Annotated[int, Option(min=1, help="As training.batch_size.")] = 32,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    precision: Annotated[
        Literal["fp32", "auto", "bf16", "fp16"], Option(help="auto is the fastest.")
    ] = "fp32",
) -> None:
    """Label every row of a file, cleaned as the model's text was."""
    reading = {"text_column": text_column or None, "encoding": encoding, "separator": separator}
    with exit_on_user_error():
        data = Data.check(
            {"path": str(file), **reading, "quoting": quoting, "sheet": sheet, "task": task},
            "Error",
        )
        _check_output(output, file)
        from winning_tickets.export.labelling import predict_file

        rows = predict_file(model, data, ids, output, batch_size, device, precision)
    if output:
        print(f"Labelled {rows:,} rows: {output}")


def _check_output(output: Path | None, file: Path) -> None:
    if output and (output.suffix.lower() not in (".csv", ".parquet") or output.is_dir()):
        raise UserError(f"--output: {output} is no .csv or .parquet file. Name one.")
    if output and output.resolve() == file.resolve():
        raise UserError(f"--output would overwrite {file}. Name another file.")
