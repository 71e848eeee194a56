"""The rows of a raw file, in each format that is read."""

import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.parquet as pq
from ftfy.fixes import fix_surrogates
from python_calamine import CalamineError, CalamineWorkbook

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.config.schema import suggest
from winning_tickets.data import limits
from winning_tickets.data.decoding import Opener, TextFile
from winning_tickets.data.delimited import delimited_rows
from winning_tickets.data.rows import Row
from winning_tickets.errors import UserError
from winning_tickets.files import Json

_JSON_FIX = 'Mend it, or save one object a line, as in {"text": "hello", "label": 1}.'
_NEXT_OBJECT = re.compile(r"\s*,\s*(?=\{)")
_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 1 << 20
_PARQUET_ROWS_AT_ONCE = 256
_DAMAGED_FILE_ERRORS = (
    *(gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile),
    *(pa.ArrowException, CalamineError, OSError),
)


def read_rows(open_bytes: Opener, raw: RawFile) -> Iterator[Row]:
    """If the format itself names the columns, the names come first, as a row with line 0."""
    try:
        open_bytes = _unpacked(open_bytes)
        yield from _READERS[raw.format](open_bytes, raw)
    except _DAMAGED_FILE_ERRORS as error:
        if "Cell limit exceeded" in str(error):
            raise UserError(
                f"A sheet has a stray cell far from its table, at {_farthest_cell(open_bytes)}. "
                "Delete that cell's row and column, and save the file again."
            ) from None
        raise UserError(
            f"It is damaged, or not what its ending says ({error}). Save or fetch it again."
        ) from None


def _unpacked(open_bytes: Opener) -> Opener:
    @contextmanager
    def open_unpacked() -> Iterator[IO[bytes]]:
        with open_bytes() as packed, gzip.open(packed) as file:
            yield cast(IO[bytes], file)

    with open_bytes() as file:
        if file.read(len(_GZIP_MAGIC)) != _GZIP_MAGIC:
            return open_bytes
    with open_unpacked() as file:
        while file.read(_BLOCK):
            limits.check_size(file.tell())
    return open_unpacked


def _line_rows(open_bytes: Opener, raw: RawFile) -> Iterator[Row]:
    yield Row(0, ["text"])
    for number, line in enumerate(TextFile.checked(open_bytes, raw.encoding).lines(), start=1):
        yield Row(number, [line.removesuffix("\n")])


def _json_rows(open_bytes: Opener, raw: RawFile) -> Iterator[Row]:
    file = TextFile.checked(open_bytes, raw.encoding)
    # A record may leave keys out, so the columns are known only after a pass over all.
    keys = list(dict.fromkeys(key for _, record in _records(file) for key in record))
    yield Row(0, keys)
    for number, record in _records(file):
        # A tweet truncated inside an emoji ends in a lone surrogate, which UTF-8 cannot encode.
        cells = map(record.get, keys)
        yield Row(number, [fix_surrogates(c) if isinstance(c, str) else c for c in cells])


def _records(file: TextFile) -> Iterator[tuple[int, Json]]:
    """Records with their line numbers (JSON Lines) or their positions (one JSON array)."""
    if file.read(1000).lstrip().startswith("["):
        yield from _check_objects(enumerate(_array_items(file), start=1))
    else:
        numbered = enumerate(file.lines(), start=1)
        yield from _check_objects(
            (n, _parse_json(s.rstrip(), line=n)) for n, s in numbered if s.strip()
        )


def _array_items(file: TextFile) -> Iterator[Any]:
    """An array's objects, block by block. The whole is parsed only for a rest that is no such."""
    decoder, rest, count, mark = json.JSONDecoder(), "", 0, re.compile(r"\ufeff?\s*\[\s*(?=\{)")
    for block in file.blocks():
        rest, end = rest + block, 0
        with suppress(ValueError, RecursionError):
            while found := mark.match(rest, end):
                item, end = decoder.raw_decode(rest, found.end())
                count, mark = count + 1, _NEXT_OBJECT
                yield item
        rest = rest[end:]
    if not count or rest.strip() != "]":
        yield from _parse_json(file.read(), line=1)[count:]


def _check_objects(records: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Json]]:
    for number, record in records:
        if not isinstance(record, dict):
            raise UserError(f"Line {number} is not a JSON object. {_JSON_FIX}")
        yield number, record


def _parse_json(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = line + error.lineno - 1
        raise UserError(f"Line {place} is not valid JSON ({error.msg}). {_JSON_FIX}") from None
    except (RecursionError, ValueError):
        raise UserError(
            f"Line {line} has lists or objects nested too deeply, or a number of thousands of "
            f"digits. {_JSON_FIX}"
        ) from None


def _parquet_rows(open_bytes: Opener, _raw: RawFile) -> Iterator[Row]:
    with open_bytes() as source:
        # By default, Arrow would hold whole groups of rows.
        file = pq.ParquetFile(source, buffer_size=_BLOCK, pre_buffer=False)
        yield Row(0, file.schema_arrow.names)
        rows = size = 0
        for batch in file.iter_batches(_PARQUET_ROWS_AT_ONCE, use_threads=False):
            size += batch.nbytes
            limits.check_size(size)
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                rows += 1
                yield Row(rows, cells)


def _xlsx_rows(open_bytes: Opener, raw: RawFile) -> Iterator[Row]:
    with open_bytes() as file, zipfile.ZipFile(file) as archive:
        limits.check_size(sum(member.file_size for member in archive.infolist()))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    if raw.sheet is None:
        widths = {name: book.get_sheet_by_name(name).width for name in book.sheet_names}
        # Beside a wider sheet, a one-column sheet is taken for notes, unless the file is one class.
        min_width = 2 if max(widths.values()) > 1 and not raw.label else 1
        filled = [name for name, width in widths.items() if width >= min_width]
        if len(filled) > 1:
            raise UserError(f"It has the sheets {', '.join(filled)}. Set data.sheet to one.")
    elif raw.sheet in book.sheet_names:
        filled = [raw.sheet]
    else:
        raise UserError(
            f"data.sheet: there is no {raw.sheet}. {suggest(raw.sheet, book.sheet_names)}"
        )
    for name in filled:
        cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for number, row in enumerate(cells, start=1):
            yield Row(number, row)


def _farthest_cell(open_bytes: Opener) -> str:
    """The longest cell reference, since references grow longer with the distance from A1."""
    with open_bytes() as file, zipfile.ZipFile(file) as archive:
        sheets = [archive.read(n) for n in archive.namelist() if n.startswith("xl/worksheets/")]
    cells = (cell for sheet in sheets for cell in re.findall(rb'<c r="(\w+)"', sheet))
    return str(max(cells, key=len, default=b"an unknown place").decode())


_READERS: dict[str | None, Callable[[Opener, RawFile], Iterator[Row]]] = {
    None: delimited_rows,
    "lines": _line_rows,
    "jsonl": _json_rows,
    "parquet": _parquet_rows,
    "xlsx": _xlsx_rows,
}
