"""Emphasis, repeated characters and punctuation that clings to words."""

import re
import unicodedata
import warnings
from functools import cache

from ekphrasis.classes.exmanager import ExManager

from winning_tickets.cleaning.words import LONGEST_CHUNK, PROTECTED, ChunkStep

# The asterisks in `2*3*4`, `f*c*k` and `*_*` are not emphasis.
_EMPHASIS = re.compile(rf"(?<![\w*])(?!\*+_)\**{ExManager.expressions['EMPHASIS']}\**(?!\w)")
_REAL_TRIPLE_LETTERS = r"\b(?:AAA | (?i: www | (?:ww|x{0,3}v?)iii | xxxl? | ieee))\b"
_REPEATS = re.compile(
    rf"{PROTECTED} | {_REAL_TRIPLE_LETTERS} | (?P<repeated>\D)(?P=repeated){{2,}}", re.VERBOSE
)
_NUMBER = r"(?<![\w.<:-]) [-+]? [$€£]? \.? \d\w* (?:[.,:/]\d\w* | [-']\w+)* %?"
_PROTECTED_OR_NUMBER = re.compile(f"({PROTECTED} | {_NUMBER})", re.VERBOSE)
# ekphrasis splits `it's`, `well-made` and `v1.2`. This pattern finds such splits, to undo them.
_WRONG_SPLIT = re.compile(r"(?<=\w) (['\u2019-]) (?=\w)|(?<=\d) ([.,:/]) (?=\d)")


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
    # ekphrasis would split a word at each combining mark, such as a Hindi vowel sign.
    has_marks = not chunk.isascii() and any(unicodedata.category(c)[0] == "M" for c in chunk)
    if chunk.isalnum() or has_marks or len(chunk) > LONGEST_CHUNK:
        return chunk
    # `split` puts the protected matches at odd indices, so only the even ones are tokenized.
    parts = _PROTECTED_OR_NUMBER.split(chunk)
    parts[::2] = [
        _WRONG_SPLIT.sub(r"\1\2", " ".join(_token_pattern().findall(part))) for part in parts[::2]
    ]
    return " ".join(filter(None, parts))


@cache
def _token_pattern() -> re.Pattern[str]:
    from ekphrasis.classes.tokenizer import SocialTokenizer

    # Only the pattern is used: SocialTokenizer.tokenize would find an entity in `this&nothing`.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        pattern: re.Pattern[str] = SocialTokenizer(emojis=False, phones=False, date=False).tok
    return pattern
