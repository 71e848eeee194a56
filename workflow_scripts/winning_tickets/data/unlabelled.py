"""Reading texts that are to be labelled, row by row. Unlike in training, no row is dropped."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple, Self

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.config.data import Reading
from winning_tickets.data import headers
from winning_tickets.data.columns import check_widths
from winning_tickets.data.decoding import on_disk
from winning_tickets.data.formats import read_rows
from winning_tickets.data.limits import MAX_TEXT_CHARACTERS, check_size
from winning_tickets.data.other_columns import holds_text
from winning_tickets.data.raw_files import how_to_read
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.files import Json

STANDARD_INPUT = "-"
_GIVE_TWO_COLUMNS = "The model reads pairs of texts: give --text-column twice, for two columns."
# A value of `data.text_column`.
_Setting = int | str | tuple[int | str, ...] | None


class TrainedColumns(NamedTuple):
    """What is known of the table that a model was trained on."""

    # None for a model from elsewhere.
    is_pair: bool | None = None
    # The columns of text by their names or, if it had no header, by their positions.
    texts: tuple[int | str, ...] = ()
    width: int | None = None

    @classmethod
    def of(cls, layout: Json, text_column: _Setting | list[int | str]) -> Self:
        """From the summary of its splits. Older ones have no layout, and so only the setting."""
        named = text_column if isinstance(text_column, list | tuple) else [text_column]
        texts = layout.get("text_columns") or [column for column in named if column is not None]
        return cls(len(texts) > 1, tuple(texts), layout.get("table_width"))


@dataclass(frozen=True)
class Unlabelled:
    names: list[str]
    text_columns: list[int]
    # Reads the file again, and gives each row's cells.
    rows: Callable[[], Iterator[list[str]]]

    def count_rows(self) -> int:
        """Reads it through, so that a fault shows before any row is labelled."""
        count = 0
        for count, cells in enumerate(self.rows(), start=1):
            if any(len(cells[column]) > MAX_TEXT_CHARACTERS for column in self.text_columns):
                raise UserError(
                    f"Text {count} has over {MAX_TEXT_CHARACTERS:,} characters. Shorten it."
                )
        if not count:
            raise UserError("It has no rows.")
        return count


@contextmanager
def as_file(path: Path) -> Iterator[Path]:
    """Standard input and other pipes can be read only once, so they are copied to disk."""
    if path.is_file() and str(path) != STANDARD_INPUT:
        yield path
    elif str(path) == STANDARD_INPUT or (path.exists() and not path.is_dir()):
        source = sys.stdin.buffer if str(path) == STANDARD_INPUT else path.open("rb")
        with source, NamedTemporaryFile(suffix=".pipe") as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            yield Path(copy.name)
    else:
        raise UserError(f"{path}: There is no such file.")


def read_unlabelled(path: Path, data: Reading, ids: bool, trained: TrainedColumns) -> Unlabelled:
    """With `ids`, each line is `id,text`."""
    check_size(path.stat().st_size)
    is_table = data.text_column is not None or data.separator is not None or bool(trained.is_pair)
    if data.has_pairs and trained.is_pair is False:
        raise UserError("The model reads single texts. Give --text-column once.")
    if trained.is_pair and (ids or not (data.has_pairs or data.text_column is None)):
        raise UserError(f"{'--ids reads one text a line. ' if ids else ''}{_GIVE_TWO_COLUMNS}")
    if ids and is_table:
        raise UserError("--ids reads lines, not columns. Leave out --text-column and --separator.")
    name = "" if ids else _name_with_format(path, trained)
    raw = RawFile("", str(path), **how_to_read(name, data, default_to_lines=not is_table))
    rows = partial(read_rows, on_disk(path), raw)
    if ids:
        return Unlabelled(["id", "text"], [1], lambda: map(_id_and_text, islice(rows(), 1, None)))
    try:
        return _table(rows, raw.text_column, trained)
    except UserError as error:
        raise UserError(f"{error} {_GIVE_TWO_COLUMNS}" if trained.is_pair else str(error)) from None


def _table(
    rows: Callable[[], Iterator[Row]], given: _Setting, trained: TrainedColumns
) -> Unlabelled:
    top = list(islice(rows(), MAX_TITLE_ROWS + 1))
    if not any(row.cells for row in top):
        raise UserError("It has no rows.")
    settings = [given] if given is not None else _likely_columns(top, trained)
    wanted, first = max(
        product(map(headers.wanted_texts, settings), range(len(top))),
        key=lambda both: (headers.columns_found(top[both[1]], both[0]), not top[both[1]].is_blank),
    )
    header, width = top[first], len(top[first].cells)
    columns = [headers.find_column(header, key, column, []) for key, column in wanted.items()]
    has_header = (
        header.line == 0
        or not all(isinstance(column, int) for column in wanted.values())
        or headers.names_in(header)[columns[0]] in {*headers.USUAL_HEADERS["text"], *trained.texts}
        or headers.usual_pair(header)
    )
    above = (row for row in top[:first] if len(row.cells) == width)
    if has_header and any(all(str(cell).strip() for cell in row.cells) for row in above):
        raise UserError(
            f"Line {header.line} looks like the header, but rows stand above it. Remove them "
            f"or, if the file has no header, set data.text_column to {columns[0]}."
        )
    names = [header.text(i) if has_header else str(i) for i in range(width)]
    if given is None and width > 1:
        _say_what_was_taken([names[column] for column in columns], trained)
    if given is None and trained.is_pair is None and len(columns) == 1:
        sample = [row for row in top[first:] if len(row.cells) == width]
        if any(
            holds_text([row.cells[c] for row in sample[1:]])
            for c in range(width)
            if c not in columns
        ):
            warn_of_data("Another column holds text too. For pairs, give --text-column twice.")

    def cells() -> Iterator[list[str]]:
        below = islice(rows(), first + 1 if has_header else 0, None)
        # In a one-column file a blank line is an empty text. In a wider table it is skipped.
        kept = (row for row in below if width == 1 or len(row.cells) > 1 or not row.is_blank)
        for row in check_widths(
            (row if row.cells else Row(row.line, [""]) for row in kept), header
        ):
            yield [row.text(i, strict=i in columns) for i in range(width)]

    return Unlabelled(names, columns, cells)


def _likely_columns(top: list[Row], trained: TrainedColumns) -> list[_Setting]:
    """The trained names, then the usual ones, and then the trained positions."""
    usual: list[_Setting] = [*headers.USUAL_PAIRS] if trained.is_pair else [None]
    if trained.is_pair is None:
        usual = [*filter(None, map(headers.usual_pair, top)), None]
    if not trained.texts:
        return usual
    own = trained.texts if trained.is_pair else trained.texts[0]
    if all(isinstance(column, str) for column in trained.texts):
        return [own, *usual]
    # A file without the labels' column has other positions, and so may any other file.
    rows = [row for row in top if len(row.cells) == trained.width]
    sizes = [sum(len(row.text(c, strict=False)) for row in rows) for c in range(trained.width or 0)]
    longest = sorted(range(len(sizes)), key=sizes.__getitem__)[-len(trained.texts) :]
    return [*usual, own] if rows and {*longest} == {*trained.texts} else usual


def _say_what_was_taken(names: list[str], trained: TrainedColumns) -> None:
    if [name.strip().casefold() for name in names] == list(trained.texts):
        return
    if len(names) > 1:
        warn_of_data(
            f"{names[0]} is read as the first text, and {names[1]} as the second. If the model "
            "learnt them the other way round, give --text-column twice."
        )
    elif trained.texts or names[0].strip().casefold() != "text":
        is_other = trained.texts and isinstance(trained.texts[0], str)
        other = f", and not {trained.texts[0]} as in training" if is_other else ""
        warn_of_data(f"The column {names[0]} is read{other}. --text-column names another.")


def _name_with_format(path: Path, trained: TrainedColumns) -> str:
    """A pipe has no file extension, so make up a name for the format that its start suggests."""
    if path.suffix not in (".pipe", ".txt"):
        return str(path)
    with path.open("rb") as file:
        start = file.read(10_000).decode("utf-8-sig", "ignore")
    line = start.partition("\n")[0].casefold()
    cells = {cell.strip('" \r') for cell in re.split("[,;\t]", line)}
    if path.suffix == ".txt":
        # A table is often called so too, but only the trained header is proof of one.
        is_header = len(cells) == trained.width != 1 and cells >= set(trained.texts)
        return "table.csv" if is_header else str(path)
    if re.match(r'\[?\s*\{\s*"', start):
        return "stream.jsonl"
    has_pair = any(cells.issuperset(pair) for pair in headers.USUAL_PAIRS)
    return (
        "stream.csv" if has_pair or cells & {*headers.USUAL_HEADERS["text"], *trained.texts} else ""
    )


def _id_and_text(row: Row) -> list[str]:
    id_, comma, text = row.text(0).partition(",")
    if id_.strip() and not comma:
        raise UserError(f"Line {row.line} has no comma after its id. Mend it, or leave out --ids.")
    return [id_, text]
