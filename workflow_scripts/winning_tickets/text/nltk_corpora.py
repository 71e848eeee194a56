"""NLTK's stop words and WordNet, as tables from a word to what takes its place."""

import io
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nltk
from nltk.corpus import LazyCorpusLoader, WordListCorpusReader, WordNetCorpusReader

from winning_tickets.errors import UserError
from winning_tickets.internals.text_apis import noun_lemmas
from winning_tickets.text.english import common_words, word_counts

_NEGATING = {"no", "not", "nor", "ain", "t"}
# Without these, `not only good` would read `not good`, and thumbs up as thumbs down.
_NEGATING |= {"but", "only", "just", "more", "up", "down", "against"}
_SHORTEST_PLURAL = 4


def stop_words(nltk_data: Path | None) -> dict[str, str]:
    with _corpus("stopwords", nltk_data):
        words = set(LazyCorpusLoader("stopwords", WordListCorpusReader, "english").words())
    # The list has `don't`, and `don` for tokenizers that cut it.
    kept = _NEGATING | {word for word in words if word.endswith("n't") or f"{word}'t" in words}
    plain = sorted(word for word in words - kept if "'" not in word)
    # Older lists lack `that's` and `i'd`.
    return {word + end: "" for word in plain for end in ("", "'s", "'d", "'ll", "'m", "'re", "'ve")}


def lemmas(nltk_data: Path | None) -> dict[str, str]:
    with _corpus("wordnet", nltk_data):
        # It warns that it was given no corpus of other languages.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            wordnet = WordNetCorpusReader(nltk.data.find("corpora/wordnet"), None)
        found = ((word, _lemma(word, wordnet)) for word in sorted(common_words()))
        return {word: lemma for word, lemma in found if lemma != word}


def _lemma(word: str, wordnet: WordNetCorpusReader) -> str:
    """With no part of speech known, the commonest reading: `was` is `be`, not a plural of `wa`."""
    if word in (wordnet.morphy(word, wordnet.ADJ), wordnet.morphy(word, wordnet.ADV)):
        # `boring` is no `bore`.
        return word
    readings = {wordnet.morphy(word, wordnet.VERB)}
    if len(word) >= _SHORTEST_PLURAL and not word.endswith("ss"):
        readings |= set(noun_lemmas(wordnet, word))
    if wordnet.morphy(word, wordnet.NOUN) == word:
        # Nor is `evening` a form of `even`.
        readings = {r for r in readings if r and not wordnet.morphy(r, wordnet.ADV)} | {word}
    known = sorted(readings & common_words())
    return max(known, key=lambda reading: word_counts().get(reading, 0), default=word)


@contextmanager
def _corpus(name: str, nltk_data: Path | None) -> Iterator[None]:
    """Make NLTK read a private copy. It refuses folders that a group may write to, or links."""
    usual = list(nltk.data.path)
    roots = [nltk_data] if nltk_data else map(Path, usual)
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
            nltk.data.path[:] = usual


def _download(name: str, folder: str) -> Path:
    said = io.StringIO()
    if not nltk.download(name, folder, quiet=True, print_error_to=said):
        raise UserError(
            f"NLTK's corpus {name} is not on this machine, and cannot be fetched. Where there is "
            "a network, run `python -m nltk.downloader -d nltk_data stopwords wordnet`. Copy that "
            f"folder here, and set word_lists.nltk_data to it. {' '.join(said.getvalue().split())}"
        )
    return Path(folder, "corpora", f"{name}.zip")
