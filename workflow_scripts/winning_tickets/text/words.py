"""What the steps take for a word, and how they change one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

Step = Callable[[str], str]

# What only looks like words. No step changes it.
KEPT = r"""
    <\w+>
  | (?:https?://|www\.)\S+
  | (?<![\w.+-]) [\w.+-]++ @ [\w-]+ (?:\.[\w-]+)+
  | (?<![\w.-]) (?:[\w-]++\.)+ (?:com|org|net|edu|gov|info|io|ly|fm|tv|uk) \b (?:/\S*)?
  | (?<![\w.]) [A-Za-z] (?:\.[A-Za-z])+ \b \.?
  | [@#]\w+ | \$[A-Za-z]+\b
"""
WORD = re.compile(rf"{KEPT} | (?P<word> \w+ (?:['\u2019\u00b4`*-]\w+)* )", re.VERBOSE)

_APOSTROPHES = str.maketrans("\u2019\u00b4`", "'''")

CACHED_WORDS = 2**18
# For patterns whose time grows with the square of a chunk's length.
LONGEST_CHUNK = 300


@dataclass(frozen=True)
class ChunkStep:
    """A step that changes what stands between two spaces, whatever stands round it."""

    change: Step

    def __call__(self, text: str) -> str:
        return " ".join(filter(None, map(self.change, text.split())))


def each_word(change: Step) -> ChunkStep:
    """A step that changes words, and leaves the punctuation round them."""

    def in_chunk(chunk: str) -> str:
        return WORD.sub(lambda found: change(found[0]) if found["word"] else found[0], chunk)

    return ChunkStep(in_chunk)


def fused(steps: Sequence[Step]) -> ChunkStep:
    """Chunk steps as one, which works out each chunk once. Most are in many texts."""

    @lru_cache(CACHED_WORDS)
    def change(chunk: str) -> str:
        for step in steps:
            chunk = step(chunk)
        return chunk

    return ChunkStep(change)


def words_of(text: str) -> list[str]:
    return [plain(word) for word in WORD.findall(text) if word]


def plain(word: str) -> str:
    """As word lists have it."""
    return word.lower().translate(_APOSTROPHES)


def replaced(word: str, new: str | None) -> str:
    """`new` with the capitals of `word`, or `word` if there is nothing new."""
    if new is None or new == plain(word):
        return word
    if word.isupper() and len(word) > 1:
        return new.upper()
    return new[0].upper() + new[1:] if word[0].isupper() else new
