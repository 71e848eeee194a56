"""Emoticons and emoji as words."""

import re
from functools import cache

from winning_tickets.cleaning.words import LONGEST_CHUNK, ChunkStep

_BETTER_NAMES = {"tong": "playful", "seallips": "sealed lips", "highfive": "high five"}
# Emoticons of ekphrasis that are more often a name, a score or a bracket: XP, 8-0, (page 8).
_AMBIGUOUS = re.compile(r"(?!xd)\w+|[08]\W*\w?|\W[08]|\w-\w|d\W|\*\)", re.IGNORECASE)
# Emoticons that are unambiguous even with no space before them, as in `thanks:)`.
_AFTER_A_WORD = re.compile(
    r"(?:(?<=[^\W\d]{2})|(?<=[.,!?>]))(?:[:;=]'?-?(?:\)+|\(+|[DPp])|(?:<3+)+)$"
)
_REPEATED_END = re.compile(r"(\D)\1+$|(<3)[<3]+$")


@ChunkStep
def emoticons(chunk: str) -> str:
    """`:-)))` to `happy`."""
    if len(chunk) > LONGEST_CHUNK:
        return chunk
    for body in (chunk, chunk.rstrip(".,!?")):
        starts = [0]
        if attached := _AFTER_A_WORD.search(body):
            starts.append(attached.start())
        for start in starts:
            if name := _emoticon_names().get(_REPEATED_END.sub(r"\1\2", body[start:])):
                return f"{body[:start]} {name}{chunk[len(body) :]}".lstrip()
    return chunk


@cache
def _emoticon_names() -> dict[str, str]:
    from ekphrasis.dicts.emoticons import emoticons as tags

    names = {face: tag.strip("<>") for face, tag in tags.items()} | {"</3": "broken heart"}
    return {
        face: _BETTER_NAMES.get(name, name)
        for face, name in names.items()
        if not _AMBIGUOUS.fullmatch(face)
    }


def name_emoji(text: str) -> str:
    """`👍🏽` to `thumbs up`."""
    import emoji

    def name(characters: str, data: dict[str, str]) -> str:
        plain = re.sub(r"_?(?:medium-)?(?:light|medium|dark)_skin_tone", "", data["en"].strip(":"))
        return characters if characters[0] in "©®™" else f" {plain.replace('_', ' ')} "

    return " ".join((text if text.isascii() else emoji.replace_emoji(text, name)).split())


# An export's card has the source of `name_emoji`, so that stands alone.
emoji = ChunkStep(name_emoji)
