"""A cleaning is a named list of steps."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from winning_tickets.cleaning import contractions, faces, hashtags, light, negation, slang, tables
from winning_tickets.cleaning import typing_habits as habits
from winning_tickets.cleaning.jamspell_model import jamspell
from winning_tickets.cleaning.words import ChunkStep, Step, fused

_PLAIN_STEPS: dict[str, Step] = {
    "entities": light.entities,
    "encoding": light.encoding,
    "urls": light.urls,
    "users": light.users,
    "whitespace": light.whitespace,
    "rejoin": contractions.rejoin,
    "emoji": faces.emoji,
    "emoticons": faces.emoticons,
    "hashtags": hashtags.hashtags,
    "emphasis": habits.emphasis,
    "repeats": habits.repeats,
    "contractions": contractions.contractions,
    "slang": slang.slang,
    "tokenize": habits.tokenize,
    "glue_negations": negation.glue_negations,
    "bertweet_tags": light.bertweet_tags,
}
# Each of these steps is built from a file: the word list with the same name as the step.
STEPS_WITH_A_FILE: dict[str, Callable[[Path], Step]] = {
    "misspellings": tables.misspellings,
    "jamspell": jamspell,
    "stop_words": tables.stop_words,
    "lemmas": tables.lemmas,
}
# This step adds training rows and changes no text, so its position in a list does not matter.
ADD_NEGATED = "add_negated"
STEPS = [*_PLAIN_STEPS, *STEPS_WITH_A_FILE, ADD_NEGATED]

_LIGHT = ["entities", "encoding", "urls", "users", "whitespace"]
_SOCIAL = [*_LIGHT, "rejoin", "emoji", "emoticons", "hashtags", "emphasis", "repeats"]
_SOCIAL += ["contractions", "slang", "tokenize"]
_PAPER = [*_SOCIAL, "misspellings", "jamspell", "stop_words", "lemmas", "glue_negations"]
CLEANINGS = {"light": _LIGHT, "social": _SOCIAL, "paper": _PAPER}


def spelt_out(entries: Iterable[str]) -> list[str]:
    """Expand the names of cleanings into their steps. An entry `-step` removes that step."""
    steps: list[str] = []
    for entry in entries:
        if entry.startswith("-") and entry[1:] in steps:
            steps = [step for step in steps if step != entry[1:]]
        else:
            steps += CLEANINGS.get(entry, [entry])
    return text_steps(steps) + [step for step in steps if step == ADD_NEGATED]


def text_steps(steps: Iterable[str]) -> list[str]:
    """The steps that change a text. The other one adds training rows."""
    return [step for step in steps if step != ADD_NEGATED]


def clean(texts: Iterable[str], steps: Iterable[str], files: Mapping[str, Path]) -> Iterator[str]:
    """`files` has the word list of each step that needs one."""
    for step in _load(tuple((name, files.get(name)) for name in text_steps(steps))):
        texts = map(step, texts)
    return iter(texts)


@lru_cache(1)
def _load(steps_and_files: tuple[tuple[str, Path | None], ...]) -> list[Step]:
    steps = [
        STEPS_WITH_A_FILE[name](file) if file else _PLAIN_STEPS[name]
        for name, file in steps_and_files
    ]
    pipeline: list[Step] = []
    for by_chunk, consecutive in groupby(steps, key=lambda step: isinstance(step, ChunkStep)):
        if by_chunk:
            pipeline.append(fused(list(consecutive)))
        else:
            pipeline.extend(consecutive)
    return pipeline
