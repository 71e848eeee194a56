"""Gluing a negation to its word, and negating a whole text."""

import re

from winning_tickets.text import light
from winning_tickets.text.words import plain

_NEGATION = re.compile(
    r"(?<![\w'/-])(not|no|never|nor|cannot|\w+n['\u2019]t) +(?=[^\W\d_])", re.IGNORECASE
)

_PRAISE = """
    amazing awesome beautiful brilliant cool cute delicious enjoyable excellent excited
    fantastic fun funny glad good gorgeous great happy helpful impressive interesting lovely nice
    perfect pleased proud sweet wonderful
"""
_BLAME = """
    angry annoyed annoying awful bad bored boring depressed depressing disappointed disappointing
    dull horrible lame lonely miserable painful rude sad sick stupid terrible ugly unhappy upset
    useless
"""
_IS_PRAISE = dict.fromkeys([*_PRAISE.split(), "like", "love", "enjoy"], True)
_IS_PRAISE |= dict.fromkeys([*_BLAME.split(), "hate", "dislike"], False)

# One short clause that is nothing but its verdict, with tags and a full stop round it.
_CLAUSE = r"(?:<user>[\s,:]*)*{}[\s.!]*(?:<url>|<user>|\s)*"
_A_FEW_WORDS = r"(?:\ [a-z]+){1,4}"
_VERDICTS = [
    re.compile(_CLAUSE.format(verdict), re.IGNORECASE | re.VERBOSE)
    for verdict in (
        rf"""(?: (?:[a-z]+\ ){{1,4}} (?:is|are|was|were|am) | i['\u2019]?m | (?:it|that)['\u2019]s )
            (?P<negation>\ not|n['\u2019]t|) (?:\ (?:so|very|really))?
            \ (?P<word>{"|".join([*_PRAISE.split(), *_BLAME.split()])})""",
        rf"""(?:i|we) (?P<negation>\ do\ not|\ don['\u2019]?t|)
            \ (?P<word>like|love|enjoy|hate|dislike) {_A_FEW_WORDS}""",
    )
]
# With one of these, the clause asks, supposes, compares or already denies something.
_UNSAFE = """
    not no never nothing nobody none neither nor hardly barely only but and or because if when
    though although yet than how why what who where which wish hope think thought guess maybe every
    everything everyone all some something someone too also still even lol
    sure know thinks says said any anymore anything anyone either few doubt
"""
_LONGEST_TEXT = 200


def glue_negations(text: str) -> str:
    """`do not like` to `do not.like`."""
    return _NEGATION.sub(r"\1.", text)


def negate(raw: str) -> tuple[str, bool] | None:
    """The text with its verdict turned round, and whether it was praise. None if that is unsafe."""
    if len(raw) > _LONGEST_TEXT:
        return None
    text = light.whitespace(light.users(light.urls(raw)))
    found = next(filter(None, (verdict.fullmatch(text) for verdict in _VERDICTS)), None)
    if not found:
        return None
    before, after = text[: found.start("negation")], text[found.end("negation") :]
    words = re.findall(r"[a-z]+", plain(f"{before} {after}"))
    if set(words) & set(_UNSAFE.split()) or sum(word in _IS_PRAISE for word in words) > 1:
        return None
    added = " do not" if found.re is _VERDICTS[1] else " not"
    negated = before + after if found["negation"] else before + added + after
    return negated, _IS_PRAISE[plain(found["word"])] != bool(found["negation"])
