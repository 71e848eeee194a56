"""Building blocks of cleaning steps that work on words or on chunks (text between spaces)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

Step = Callable[[str], str]

# Tokens that word-level steps leave alone: tags, links, e-mail addresses, domains, dotted
# abbreviations, mentions, hashtags and stock symbols.
PROTECTED = r"""
    <\w+>
  | (?:https?://|www\.)\S+
  | (?<![\w.+-]) [\w.+-]++ @ [\w-]+ (?:\.[\w-]+)+
  | (?<![\w.-]) (?:[\w-]++\.)+ (?:com|org|net|edu|gov|info|io|ly|fm|tv|uk) \b (?:/\S*)?
  | (?<![\w.]) [A-Za-z] (?:\.[A-Za-z])+ \b \.?
  | [@#]\w+ | \$[A-Za-z]+\b
"""
WORD = re.compile(rf"{PROTECTED} | (?P<word> \w+ (?:['\u2019\u00b4`*-]\w+)* )", re.VERBOSE)

_APOSTROPHES = str.maketrans("\u2019\u00b4`", "'''")

CACHED_WORDS = 2**18
# Steps whose patterns take quadratic time skip longer chunks.
LONGEST_CHUNK = 300


@dataclass(frozen=True)
class ChunkStep:
    """A step that changes each chunk independently of its neighbours."""

    change: Step

    def __call__(self, text: str) -> str:
        return " ".join(filter(None, map(self.change, text.split())))


def each_word(change: Step) -> ChunkStep:
    """A step that changes words, and leaves the punctuation round them."""

    def in_chunk(chunk: str) -> str:
        return WORD.sub(lambda found: change(found[0]) if found["word"] else found[0], chunk)

    return ChunkStep(in_chunk)


def fused(steps: Sequence[Step]) -> ChunkStep:
    """Combine chunk steps behind one cache, since most chunks recur in many texts."""

    @lru_cache(CACHED_WORDS)
    def change(chunk: str) -> str:
        for step in steps:
            chunk = step(chunk)
        return chunk

    return ChunkStep(change)


def words_of(text: str) -> list[str]:
    return [lookup_form(word) for word in WORD.findall(text) if word]


def lookup_form(word: str) -> str:
    """The word as word lists store it: in lower case, with ASCII apostrophes."""
    return word.lower().translate(_APOSTROPHES)


def replace_word(word: str, new: str | None) -> str:
    """`new`, capitalised like `word`. Returns `word` if `new` is None or the same word."""
    if new is None or new == lookup_form(word):
        return word
    if word.isupper() and len(word) > 1:
        return new.upper()
    return new[0].upper() + new[1:] if word[0].isupper() else new
