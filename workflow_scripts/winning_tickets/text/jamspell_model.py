"""Spelling by JamSpell, which chooses among similar words by the words round them."""

import locale
import os
import string
import sys
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from winning_tickets.errors import UserError
from winning_tickets.text.english import is_english, one_edit_away
from winning_tickets.text.slips import is_slip, may_be_misspelt
from winning_tickets.text.words import CACHED_WORDS, WORD, Step, plain, words_of

# Where `make jamspell` builds the locale.
_LOCALES = Path(sys.prefix, "share/jamspell")
# Shorter words are one slip away from too many others.
_LENGTHS = range(5, 26)
_CONTEXT = 2


def check_installed() -> None:
    if find_spec("jamspell") is None:
        raise UserError(
            "The step `jamspell` needs JamSpell, which is not installed. Run `make jamspell` in a "
            "clone of winning-tickets or, for this Python, "
            f"`envs/build-jamspell.sh {sys.executable}`. "
            "Or clean without it: cleaning_steps: {mine: [paper, -jamspell]}."
        )
    if _LOCALES.is_dir():
        os.environ["LOCPATH"] = str(_LOCALES)
    before = locale.setlocale(locale.LC_COLLATE)
    try:
        locale.setlocale(locale.LC_COLLATE, "en_US.UTF-8")
    except locale.Error:
        # Its import would abort the process.
        raise UserError(
            "JamSpell needs the locale en_US.UTF-8, which this machine lacks. Install the "
            "system's package `locales`, and run `make jamspell` again."
        ) from None
    locale.setlocale(locale.LC_COLLATE, before)


def learn(texts: Iterable[str], model: Path) -> int:
    """Learn from the texts whose words are all English, and count them.

    From the others it would learn the very misspellings that it is to correct.
    """
    sentences = [" ".join(words) for words in map(words_of, texts) if _all_english(words)]
    if not sentences:
        raise UserError(
            "JamSpell has nothing to learn from: no training text is all English words. Set "
            "word_lists.jamspell to a model file, or leave the step `jamspell` out."
        )
    with TemporaryDirectory() as folder:
        corpus, alphabet = Path(folder, "corpus"), Path(folder, "alphabet")
        corpus.write_text(".\n".join(sentences), encoding="utf-8")
        alphabet.write_text(f"{string.ascii_lowercase}'")
        if not _corrector().TrainLangModel(str(corpus), str(alphabet), str(model)):
            raise UserError(f"JamSpell could not write {model}. Check the room on the disk.")
    return len(sentences)


def _all_english(words: list[str]) -> bool:
    spelt = [word for word in words if not word.isdecimal()]
    return bool(spelt) and all(map(is_english, spelt))


def jamspell(model: Path) -> Step:
    corrector = _corrector()
    if not corrector.LoadLangModel(str(model)):
        raise UserError("It is not a JamSpell model. Name one, such as its authors' en.bin.")
    # It cuts its list of candidates, and breaks ties, by their addresses in memory.
    corrector.SetMaxCandiatesToCheck(1_000_000)

    @lru_cache(CACHED_WORDS)
    def candidates(word: str) -> frozenset[str]:
        if len(word) not in _LENGTHS or not may_be_misspelt(word):
            return frozenset()
        safe = frozenset(near for near in one_edit_away(word) if _is_safe(word, near))
        # Asked about any other word, it would spend milliseconds looking further off.
        return safe and safe.intersection(corrector.GetCandidates([word], 0))

    @lru_cache(CACHED_WORDS)
    def is_doubtful(chunk: str) -> bool:
        return any(map(candidates, WORD.findall(chunk)))

    def choose(words: list[str], place: int) -> str:
        start = max(0, place - _CONTEXT)
        window = words[start : place + _CONTEXT + 1]
        scores = dict(corrector.GetCandidatesWithScores(window, place - start))
        return max(sorted({words[place], *candidates(words[place])}), key=scores.__getitem__)

    def step(text: str) -> str:
        if not any(map(is_doubtful, text.split())):
            return text
        found = [match for match in WORD.finditer(text) if match["word"]]
        words = [plain(match[0]) for match in found]
        right = {m.start(): choose(words, i) for i, m in enumerate(found) if candidates(m[0])}
        return WORD.sub(lambda match: right.get(match.start(), match[0]), text)

    return step


def _is_safe(word: str, candidate: str) -> bool:
    """A changed consonant mostly makes a word of a name: `miley` to `miles`."""
    same_length = len(word) == len(candidate)
    changed = set(Counter(word) - Counter(candidate)) | set(Counter(candidate) - Counter(word))
    return (not same_length or changed <= set("aeiou")) and is_slip(word, candidate, edits=1)


def _corrector() -> Any:
    check_installed()
    from jamspell import TSpellCorrector

    return TSpellCorrector()
