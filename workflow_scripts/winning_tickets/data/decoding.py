"""Decoding a text file line by line, so that its size does not matter."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self

import chardet

from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError

# Opens a file anew for each pass over it.
Opener = Callable[[], AbstractContextManager[IO[bytes]]]

# Among all that chardet knows, it mistakes some short files for rare code pages.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1", "iso8859-2", "iso8859-5", "koi8-r"),
    *("cp866", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "iso2022_jp_2", "cp949"),
]
# One accent among English words fits several code pages. The Western one is the commonest, and
# wins with this share of the best one's confidence.
_WESTERN, _TIE = "Windows-1252", 0.65
_BLOCK = 1_000_000


def on_disk(path: Path) -> Opener:
    return lambda: path.open("rb")


def in_memory(content: bytes) -> Opener:
    return partial(io.BytesIO, content)


@dataclass(frozen=True)
class TextFile:
    open_bytes: Opener
    encoding: str

    @classmethod
    def checked(cls, open_bytes: Opener, encoding: str | None) -> Self:
        """Reads the file through, so that a fault shows before any line is used."""
        file = cls(open_bytes, encoding or guessed_encoding(open_bytes))
        try:
            has_nul = any("\0" in block for block in file.blocks())
        except (UnicodeError, LookupError) as error:
            is_known = isinstance(error, UnicodeDecodeError)
            where = f"Line {file._first_unreadable_line()}" if is_known else "It"
            raise UserError(
                f"{where} cannot be read as {file.encoding} ({getattr(error, 'reason', error)}). "
                "Set data.encoding to the file's, such as utf-8 or cp1252, or mend the file."
            ) from None
        if has_nul:
            line = next(number for number, line in enumerate(file.lines(), 1) if "\0" in line)
            raise UserError(
                f"Line {line} has a NUL character. Remove it or, if the file is not damaged, "
                "set data.encoding."
            )
        if encoding is None and not is_unicode(file.encoding):
            file.warn_of_guess()
        return file

    def lines(self) -> Iterator[str]:
        """With Unix line endings. `str.splitlines` would also split at form feeds or U+2028."""
        with self._opened() as text:
            yield from filter(None, [text.readline().removeprefix("\ufeff")])
            yield from text

    def blocks(self) -> Iterator[str]:
        with self._opened() as text:
            yield from iter(partial(text.read, _BLOCK), "")

    def read(self, characters: int = -1) -> str:
        with self._opened() as text:
            return text.read(characters).removeprefix("\ufeff")

    def warn_of_guess(self) -> None:
        for number, line in enumerate(self.lines(), start=1):
            if not line.isascii() and (found := re.search(r".{,20}[^\0-\x7f].{,60}", line)):
                warn_of_data(
                    f"It is not UTF-8, and was read as {self.encoding}, which makes line {number} "
                    f"read {found[0]!r}. If that is garbled, set data.encoding."
                )
                return

    @contextmanager
    def _opened(self, errors: str = "strict") -> Iterator[IO[str]]:
        with self.open_bytes() as file, io.TextIOWrapper(file, self.encoding, errors) as text:
            yield text

    def _first_unreadable_line(self) -> int:
        with self._opened("replace") as replaced, self._opened("backslashreplace") as escaped:
            lines = enumerate(zip(replaced, escaped, strict=False), start=1)
            return next((number for number, (one, other) in lines if one != other), 1)


def guessed_encoding(open_bytes: Opener) -> str:
    sample = _telling_bytes(open_bytes)
    guesses = chardet.detect_all(
        sample, True, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS
    )
    likely = [g["encoding"] for g in guesses if g["confidence"] >= _TIE * guesses[0]["confidence"]]
    encoding = _WESTERN if _WESTERN in likely else likely[0]
    if encoding is None:
        raise UserError(
            "It is not text. Give it the ending of its format, such as .xlsx or .parquet, "
            "unpack it if it is an archive, or set data.encoding."
        )
    # A code page would read UTF-8 with a bad row without an error, and garble all the good rows.
    return encoding if is_unicode(encoding) or not _is_mostly_utf8(sample) else "utf-8"


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


def _telling_bytes(open_bytes: Opener) -> bytes:
    """The first lines that are not ASCII, since English lines around them would drown them out."""
    sample = b""
    with open_bytes() as file:
        while len(sample) < _BLOCK and (block := file.read(_BLOCK) + file.readline(_BLOCK)):
            if not sample and (b"\0" in block or b"\x1b$" in block):
                # UTF-16, ISO-2022 with its escapes, or no text at all.
                return block
            if not block.isascii():
                sample += b"".join(line for line in io.BytesIO(block) if not line.isascii())
    return sample


def _is_mostly_utf8(sample: bytes) -> bool:
    lines = [line for line in sample.splitlines() if not line.isascii()]
    valid = sum(line.decode(errors="ignore").encode() == line for line in lines)
    return 2 * valid >= len(lines) > 0
