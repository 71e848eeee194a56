"""Emphasis, repeated characters and punctuation that clings to words."""

import re
import unicodedata
import warnings
from functools import cache

from ekphrasis.classes.exmanager import ExManager

from winning_tickets.text.words import KEPT, LONGEST_CHUNK, ChunkStep

# Not in `2*3*4`, `f*c*k` or `*_*`.
_EMPHASIS = re.compile(rf"(?<![\w*])(?!\*+_)\**{ExManager.expressions['EMPHASIS']}\**(?!\w)")
_SPELT_SO = r"\b(?:AAA | (?i: www | (?:ww|x{0,3}v?)iii | xxxl? | ieee))\b"
_REPEATS = re.compile(rf"{KEPT} | {_SPELT_SO} | (?P<repeated>\D)(?P=repeated){{2,}}", re.VERBOSE)
_NUMBER = r"(?<![\w.<:-]) [-+]? [$€£]? \.? \d\w* (?:[.,:/]\d\w* | [-']\w+)* %?"
_KEPT = re.compile(f"({KEPT} | {_NUMBER})", re.VERBOSE)
# ekphrasis cuts `it's`, `well-made` and `v1.2` apart.
_WRONG_CUT = re.compile(r"(?<=\w) (['\u2019-]) (?=\w)|(?<=\d) ([.,:/]) (?=\d)")


@ChunkStep
def emphasis(chunk: str) -> str:
    """`*very*` to `very`."""
    return _EMPHASIS.sub(lambda found: found[0].strip("*"), chunk)


@ChunkStep
def repeats(chunk: str) -> str:
    """`saaaaad` to `saad`. Numbers stay, Roman ones too."""
    return _REPEATS.sub(lambda found: found[0][:2] if found["repeated"] else found[0], chunk)


@ChunkStep
def tokenize(chunk: str) -> str:
    """`well,done!` to `well , done !`."""
    # ekphrasis would cut a word of Hindi, say, at each vowel sign.
    has_marks = not chunk.isascii() and any(unicodedata.category(c)[0] == "M" for c in chunk)
    if chunk.isalnum() or has_marks or len(chunk) > LONGEST_CHUNK:
        return chunk
    parts = _KEPT.split(chunk)
    parts[::2] = [_WRONG_CUT.sub(r"\1\2", " ".join(_token().findall(part))) for part in parts[::2]]
    return " ".join(filter(None, parts))


@cache
def _token() -> re.Pattern[str]:
    from ekphrasis.classes.tokenizer import SocialTokenizer

    # Its pattern alone, since `tokenize` would also read `this&nothing` as an HTML entity.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        pattern: re.Pattern[str] = SocialTokenizer(emojis=False, phones=False, date=False).tok
    return pattern
