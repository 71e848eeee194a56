"""Spelling correction with JamSpell, which ranks candidate words by their context."""

import locale
import os
import string
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from winning_tickets.cleaning.english import is_english, one_edit_away
from winning_tickets.cleaning.typos import is_typo, may_be_misspelt
from winning_tickets.cleaning.words import CACHED_WORDS, WORD, Step, lookup_form, words_of
from winning_tickets.errors import UserError

# Where `make jamspell` builds the locale.
_LOCALES = Path(sys.prefix, "share/jamspell")
# Shorter words are one edit away from too many other words to correct safely.
_CORRECTED_LENGTHS = range(5, 26)
_CONTEXT_WORDS = 2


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
        # Without this locale, importing JamSpell would abort the process.
        raise UserError(
            "JamSpell needs the locale en_US.UTF-8, which this machine lacks. Install the "
            "system's package `locales`, and run `make jamspell` again."
        ) from None
    locale.setlocale(locale.LC_COLLATE, before)


def learn(texts: Iterable[str], model: Path) -> int:
    """Train a language model on the texts whose words are all English, and return their number.

    The other texts would teach JamSpell the very misspellings that it should correct.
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
        corrector = _corrector()
        with _without_its_chatter():
            is_written = corrector.TrainLangModel(str(corpus), str(alphabet), str(model))
        if not is_written:
            raise UserError(f"JamSpell could not write {model}. Check the room on the disk.")
    return len(sentences)


@contextmanager
def _without_its_chatter() -> Iterator[None]:
    """Its C++ code writes to the process's standard error, past `sys.stderr`."""
    with open(os.dup(2), "wb") as before, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(before.fileno(), 2)


def _all_english(words: list[str]) -> bool:
    non_numeric = [word for word in words if not word.isdecimal()]
    return bool(non_numeric) and all(map(is_english, non_numeric))


def jamspell(model: Path) -> Step:
    corrector = _corrector()
    if not corrector.LoadLangModel(str(model)):
        raise UserError("It is not a JamSpell model. Name one, such as its authors' en.bin.")
    # JamSpell truncates candidates and breaks ties by memory address, which is not reproducible.
    # So keep all candidates, and break ties alphabetically in `choose`.
    corrector.SetMaxCandiatesToCheck(1_000_000)

    @lru_cache(CACHED_WORDS)
    def candidates(word: str) -> frozenset[str]:
        if len(word) not in _CORRECTED_LENGTHS or not may_be_misspelt(word):
            return frozenset()
        safe = frozenset(near for near in one_edit_away(word) if _is_safe(word, near))
        if not safe:
            # Skip JamSpell, which would spend milliseconds searching at larger edit distances.
            return frozenset()
        return safe.intersection(corrector.GetCandidates([word], 0))

    @lru_cache(CACHED_WORDS)
    def has_candidates(chunk: str) -> bool:
        return any(map(candidates, WORD.findall(chunk)))

    def choose(words: list[str], index: int) -> str:
        start = max(0, index - _CONTEXT_WORDS)
        window = words[start : index + _CONTEXT_WORDS + 1]
        scores = dict(corrector.GetCandidatesWithScores(window, index - start))
        return max(sorted({words[index], *candidates(words[index])}), key=scores.__getitem__)

    def step(text: str) -> str:
        if not any(map(has_candidates, text.split())):
            return text
        found = [match for match in WORD.finditer(text) if match["word"]]
        words = [lookup_form(match[0]) for match in found]
        chosen = {m.start(): choose(words, i) for i, m in enumerate(found) if candidates(m[0])}
        return WORD.sub(lambda match: chosen.get(match.start(), match[0]), text)

    return step


def _is_safe(word: str, candidate: str) -> bool:
    """Replacing a consonant is unsafe: it mostly turns a name into a word, `miley` to `miles`."""
    same_length = len(word) == len(candidate)
    changed = set(Counter(word) - Counter(candidate)) | set(Counter(candidate) - Counter(word))
    return (not same_length or changed <= set("aeiou")) and is_typo(word, candidate, edits=1)


def _corrector() -> Any:
    check_installed()
    from jamspell import TSpellCorrector

    return TSpellCorrector()
