"""Decoding a text file, and splitting it into lines."""

import codecs
import io
import re
from collections.abc import Iterator

import chardet

from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError

# Code pages of other scripts are left out, because chardet mistakes short Western files for them.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1"]


def to_utf8(content: bytes, encoding: str | None) -> bytes:
    """Re-encode as UTF-8 with Unix line endings, guessing the encoding if none is given.

    The result is bytes, because a single emoji makes a `str` use four bytes for every character.
    """
    is_guessed = encoding is None
    encoding = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, prefer_superset=True, include_encodings=_ENCODINGS
    ).get("encoding")
    if encoding is None:
        raise UserError(
            "It is not text. Give it the ending of its format, such as .xlsx or .parquet, "
            "unpack it if it is an archive, or set data.encoding."
        )
    try:
        file = io.TextIOWrapper(io.BytesIO(content), encoding)
        utf8 = b"".join(part.encode() for part in iter(lambda: file.read(1_000_000), ""))
    except (UnicodeError, LookupError) as error:
        where = "It"
        if isinstance(error, UnicodeDecodeError):
            readable = content.decode(encoding, "replace").partition("\N{REPLACEMENT CHARACTER}")[0]
            where = f"Line {readable.count(chr(10)) + 1}"
        raise UserError(
            f"{where} cannot be read as {encoding} ({error}). "
            "Set data.encoding to the file's, such as utf-8 or cp1252, or mend the file."
        ) from None
    if b"\0" in utf8:
        line = utf8.count(b"\n", 0, utf8.index(b"\0")) + 1
        raise UserError(
            f"Line {line} has a NUL character. Remove it or, if the file is not damaged, "
            "set data.encoding."
        )
    if is_guessed and not encoding.lower().startswith("utf"):
        _warn_of_guessed_encoding(utf8, encoding)
    return utf8.removeprefix(codecs.BOM_UTF8)


def _warn_of_guessed_encoding(utf8: bytes, encoding: str) -> None:
    if non_ascii := re.search(rb"[\x80-\xff][^\n]{,80}", utf8):
        start = max(non_ascii.start() - 20, utf8.rfind(b"\n", 0, non_ascii.start()) + 1)
        line = utf8.count(b"\n", 0, start) + 1
        warn_of_data(
            f"It is not UTF-8, and was read as {encoding}, which makes line {line} read "
            f"{utf8[start : non_ascii.end()].decode(errors='ignore')!r}. "
            "If that is garbled, set data.encoding."
        )


def lines(utf8: bytes) -> Iterator[str]:
    """Lines with their endings. `str.splitlines` would also split at form feeds or U+2028."""
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")
