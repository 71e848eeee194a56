"""What cleaning needs of ekphrasis and NLTK beyond their public functions."""

import ast
import warnings
from collections.abc import Mapping
from importlib.resources import files
from typing import Any


def offline_segmenter(word_counts: Mapping[str, float], pair_counts: Mapping[str, float]) -> Any:
    """ekphrasis' word segmenter with these counts. Its own constructor would download some."""
    from ekphrasis.classes.segmenter import Pdist, Segmenter

    class OfflineSegmenter(Segmenter):  # type: ignore[misc]
        def __init__(self) -> None:
            # The longest word, and the probabilities of words and of pairs of words.
            self.L = 20
            self.Pw = Pdist(word_counts, sum(word_counts.values()), self.unk_probability)
            self.P2w = pair_counts

        def splits(self, text: str) -> list[tuple[str, str]]:
            """Cut only after a known word or a letter. Other cuts would take most of the time."""
            ends = range(1, min(len(text), self.L) + 1)
            return [(text[:end], text[end:]) for end in ends if text[:end] in self.Pw]

    return OfflineSegmenter()


def ekphrasis_slang() -> dict[str, str]:
    # The module is parsed and not imported, since importing it writes into the working folder.
    source = (files("ekphrasis") / "dicts/noslang/slangdict.py").read_text(encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        entries = next(node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Dict))
    return {short: long.lower() for short, long in ast.literal_eval(entries).items()}


def noun_lemmas(wordnet: Any, word: str) -> list[str]:
    """Every base form. The public `morphy` gives only the first, which for `days` is `days`."""
    return list(wordnet._morphy(word, wordnet.NOUN))
