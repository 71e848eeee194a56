"""Mitton's corpora of misspellings: a line `$word`, and then its misspellings, one a line."""

import hashlib
from collections.abc import Iterable
from http.client import HTTPException
from urllib.request import urlopen

from winning_tickets.cleaning.typos import is_typo, may_be_misspelt
from winning_tickets.errors import UserError

URL = "https://www.dcs.bbk.ac.uk/~ROGER/missp.dat"
SHA256 = "ed7d8c91961a1201632351943571e77af2011cdf45d24304c4d7cad6cf77ea15"
_LETTERS_PER_EDIT = 3


def fetch() -> bytes:
    try:
        with urlopen(URL, timeout=30) as response:
            content: bytes = response.read()
        cause = "its checksum is wrong"
        if hashlib.sha256(content).hexdigest() == SHA256:
            return content
    except (OSError, HTTPException) as error:
        cause = str(error)
    raise UserError(
        f"Mitton's misspellings cannot be fetched ({cause}). Save {URL} on this machine, and set "
        "word_lists.misspellings to its path."
    )


def corrections(lines: Iterable[str]) -> dict[str, str]:
    """Map misspellings to corrections, keeping only non-words with a single, similar correction.

    The corpora also record real-word errors, such as a child's `love` for `laugh`.
    """
    intended_words: dict[str, set[str]] = {}
    right = None
    for line in filter(str.strip, lines):
        # Holbrook's list has a count after each misspelling.
        entry = line.split()[0].lower()
        if entry.startswith("$"):
            right = entry[1:].replace("_", " ")
        elif right is not None:
            intended_words.setdefault(entry, set()).add(right)
        else:
            break
    if not intended_words:
        raise UserError(
            "It is not in Mitton's format: a line `$word`, then its misspellings, one a line."
        )
    return {
        wrong: right
        for wrong, (right, *others) in intended_words.items()
        if right.strip()
        and not others
        and may_be_misspelt(wrong)
        and is_typo(wrong, right, edits=len(wrong) // _LETTERS_PER_EDIT)
    }
