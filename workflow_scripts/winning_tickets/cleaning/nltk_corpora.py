"""NLTK's stop words and WordNet lemmas, as tables from a word to its replacement."""

import io
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nltk
from nltk.corpus import LazyCorpusLoader, WordListCorpusReader, WordNetCorpusReader

from winning_tickets.cleaning.english import common_words, word_counts
from winning_tickets.errors import UserError
from winning_tickets.internals.text_apis import noun_lemmas

_NEGATIONS = {"no", "not", "nor", "ain", "t"}
# Removing these would turn `not only good` into `not good`, and merge `thumbs up` and `down`.
_MODIFIERS = {"but", "only", "just", "more", "up", "down", "against"}
_SHORTEST_PLURAL = 4


def stop_words(nltk_data: Path | None) -> dict[str, str]:
    with _corpus("stopwords", nltk_data):
        words = set(LazyCorpusLoader("stopwords", WordListCorpusReader, "english").words())
    # NLTK lists both `don't` and its stem `don`, for tokenizers that split at the apostrophe.
    negated_verbs = {word for word in words if word.endswith("n't") or f"{word}'t" in words}
    kept = _NEGATIONS | _MODIFIERS | negated_verbs
    removed = sorted(word for word in words - kept if "'" not in word)
    # Older lists lack `that's` and `i'd`.
    endings = ("", "'s", "'d", "'ll", "'m", "'re", "'ve")
    return {word + ending: "" for word in removed for ending in endings}


def lemmas(nltk_data: Path | None) -> dict[str, str]:
    with _corpus("wordnet", nltk_data):
        # The reader warns that it was given no multilingual corpus, which is not needed here.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            wordnet = WordNetCorpusReader(nltk.data.find("corpora/wordnet"), None)
        found = ((word, _lemma(word, wordnet)) for word in sorted(common_words()))
        return {word: lemma for word, lemma in found if lemma != word}


def _lemma(word: str, wordnet: WordNetCorpusReader) -> str:
    """The most frequent lemma, as the part of speech is unknown: `was` gives `be`, not `wa`."""
    if word in (wordnet.morphy(word, wordnet.ADJ), wordnet.morphy(word, wordnet.ADV)):
        # Adjectives and adverbs stay as they are: `boring` must not become `bore`.
        return word
    candidates = {wordnet.morphy(word, wordnet.VERB)}
    if len(word) >= _SHORTEST_PLURAL and not word.endswith("ss"):
        candidates |= set(noun_lemmas(wordnet, word))
    if wordnet.morphy(word, wordnet.NOUN) == word:
        # A noun may stay as it is, and never becomes an adverb: `evening` is no form of `even`.
        candidates = {r for r in candidates if r and not wordnet.morphy(r, wordnet.ADV)} | {word}
    known = sorted(candidates & common_words())
    return max(known, key=lambda candidate: word_counts().get(candidate, 0), default=word)


@contextmanager
def _corpus(name: str, nltk_data: Path | None) -> Iterator[None]:
    """Point NLTK at a private copy of a corpus: it refuses links and group-writable folders."""
    original_path = list(nltk.data.path)
    roots = [nltk_data] if nltk_data else map(Path, original_path)
    places = (root / "corpora" / f"{name}{ending}" for root in roots for ending in ("", ".zip"))
    found = next((path for path in places if path.exists()), None)
    if nltk_data and not found:
        raise UserError(
            f"It holds no corpora/{name}. Run `python -m nltk.downloader -d {nltk_data} {name}`."
        )
    with TemporaryDirectory() as private:
        nltk.data.path[:] = [private]
        try:
            if found is None:
                found = _download(name, private)
            if found.is_dir():
                shutil.copytree(
                    found, Path(private, "corpora", name), copy_function=shutil.copyfile
                )
                for folder in Path(private).glob("**/"):
                    folder.chmod(0o700)
            else:
                shutil.unpack_archive(found, Path(private, "corpora"))
            yield
        finally:
            nltk.data.path[:] = original_path


def _download(name: str, folder: str) -> Path:
    log = io.StringIO()
    if not nltk.download(name, folder, quiet=True, print_error_to=log):
        raise UserError(
            f"NLTK's corpus {name} is not on this machine, and cannot be fetched. Where there is "
            "a network, run `python -m nltk.downloader -d nltk_data stopwords wordnet`. Copy that "
            f"folder here, and set word_lists.nltk_data to it. {' '.join(log.getvalue().split())}"
        )
    return Path(folder, "corpora", f"{name}.zip")
