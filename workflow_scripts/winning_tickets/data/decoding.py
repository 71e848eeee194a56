"""From a text file's bytes to its lines."""

import codecs
import io
import logging
from collections.abc import Iterator

import chardet

from winning_tickets.errors import UserError

log = logging.getLogger(__name__)


def to_utf8(content: bytes, encoding: str | None) -> bytes:
    """With plain line ends. Bytes, since one emoji makes a `str` four times their size."""
    encoding = encoding or chardet.detect(
        content,
        max_bytes=len(content) + 1,
        prefer_superset=True,
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1"],
    ).get("encoding")
    if encoding is None:
        raise UserError(
            "It is not text. Give it the ending of its format, such as .xlsx or .parquet, "
            "unpack it if it is an archive, or set data.encoding."
        )
    log.info("Reading as %s", encoding)
    try:
        file = io.TextIOWrapper(io.BytesIO(content), encoding)
        utf8 = b"".join(part.encode() for part in iter(lambda: file.read(1_000_000), ""))
    except (UnicodeError, LookupError) as error:
        raise UserError(
            f"It cannot be read as {encoding} ({error}). "
            "Set data.encoding to the file's, such as utf-8 or cp1252."
        ) from None
    if b"\0" in utf8:
        line = utf8.count(b"\n", 0, utf8.index(b"\0")) + 1
        raise UserError(
            f"Line {line} has a NUL character. Remove it or, if the file is not damaged, "
            "set data.encoding."
        )
    return utf8.removeprefix(codecs.BOM_UTF8)


def lines(utf8: bytes) -> Iterator[str]:
    """With their ends. Unlike `str.splitlines`, this splits at no character inside a text."""
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")
