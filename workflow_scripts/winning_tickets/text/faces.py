"""Emoticons and emoji as words."""

import re
from functools import cache
from typing import Any

from winning_tickets.text.words import LONGEST_CHUNK, ChunkStep

_BETTER_NAMES = {"tong": "playful", "seallips": "sealed lips", "highfive": "high five"}
# In ekphrasis' list, but more often a name, a score or the end of a bracket: XP, 8-0, (page 8).
_SOMETHING_ELSE = re.compile(r"(?!xd)\w+|[08]\W*\w?|\W[08]|\w-\w|d\W|\*\)", re.IGNORECASE)
# Those that are still clear with no space before them.
_AFTER_A_WORD = re.compile(
    r"(?:(?<=[^\W\d]{2})|(?<=[.,!?>]))(?:[:;=]'?-?(?:\)+|\(+|[DPp])|(?:<3+)+)$"
)
_DRAWN_OUT = re.compile(r"(\D)\1+$|(<3)[<3]+$")
_SKIN_TONE = re.compile(r"_?(?:medium-)?(?:light|medium|dark)_skin_tone")
_SIGNS = "©®™"


@ChunkStep
def emoticons(chunk: str) -> str:
    """`:-)))` to `happy`."""
    if len(chunk) > LONGEST_CHUNK:
        return chunk
    for body in (chunk, chunk.rstrip(".,!?")):
        last = _AFTER_A_WORD.search(body)
        for start in (0, last.start()) if last else (0,):
            if name := _emoticon_names().get(_DRAWN_OUT.sub(r"\1\2", body[start:])):
                return f"{body[:start]} {name}{chunk[len(body) :]}".lstrip()
    return chunk


@cache
def _emoticon_names() -> dict[str, str]:
    from ekphrasis.dicts.emoticons import emoticons as tags

    names = {face: tag.strip("<>") for face, tag in tags.items()} | {"</3": "broken heart"}
    return {
        face: _BETTER_NAMES.get(name, name)
        for face, name in names.items()
        if not _SOMETHING_ELSE.fullmatch(face)
    }


@ChunkStep
def emoji(chunk: str) -> str:
    """`👍🏽` to `thumbs up`."""
    if chunk.isascii():
        return chunk
    from emoji import replace_emoji

    return " ".join(replace_emoji(chunk, _emoji_name).split())


def _emoji_name(characters: str, data: dict[str, Any]) -> str:
    if characters[0] in _SIGNS:
        return characters
    return f" {_SKIN_TONE.sub('', data['en'].strip(':')).replace('_', ' ')} "
