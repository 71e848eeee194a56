"""Gluing a negation to its word, and negating a whole text."""

import re

from winning_tickets.cleaning import light
from winning_tickets.cleaning.words import lookup_form

_NEGATION = re.compile(
    r"(?<![\w'/-])(not|no|never|nor|cannot|\w+n['\u2019]t) +(?=[^\W\d_])", re.IGNORECASE
)

_POSITIVE = """
    amazing awesome beautiful brilliant cool cute delicious enjoyable excellent excited
    fantastic fun funny glad good gorgeous great happy helpful impressive interesting lovely nice
    perfect pleased proud sweet wonderful
"""
_NEGATIVE = """
    angry annoyed annoying awful bad bored boring depressed depressing disappointed disappointing
    dull horrible lame lonely miserable painful rude sad sick stupid terrible ugly unhappy upset
    useless
"""
_IS_POSITIVE = dict.fromkeys([*_POSITIVE.split(), "like", "love", "enjoy"], True)
_IS_POSITIVE |= dict.fromkeys([*_NEGATIVE.split(), "hate", "dislike"], False)

# A text is negated only if it is one short opinion, optionally with tags and final punctuation.
_CLAUSE = r"(?:<user>[\s,:]*)*{}[\s.!]*(?:<url>|<user>|\s)*"
_A_FEW_WORDS = r"(?:\ [a-z]+){1,4}"
_OPINIONS = [
    re.compile(_CLAUSE.format(opinion), re.IGNORECASE | re.VERBOSE)
    for opinion in (
        # "the film is (not) good"
        rf"""(?: (?:[a-z]+\ ){{1,4}} (?:is|are|was|were|am) | i['\u2019]?m | (?:it|that)['\u2019]s )
            (?P<negation>\ not|n['\u2019]t|) (?:\ (?:so|very|really))?
            \ (?P<word>{"|".join([*_POSITIVE.split(), *_NEGATIVE.split()])})""",
        # "i (do not) like the film"
        rf"""(?:i|we) (?P<negation>\ do\ not|\ don['\u2019]?t|)
            \ (?P<word>like|love|enjoy|hate|dislike) {_A_FEW_WORDS}""",
    )
]
# These words mark a question, hedge, comparison or further negation, so `not` may not flip it.
_UNSAFE_WORDS = """
    not no never nothing nobody none neither nor hardly barely only but and or because if when
    though although yet than how why what who where which wish hope think thought guess maybe every
    everything everyone all some something someone too also still even lol
    sure know thinks says said any anymore anything anyone either few doubt
"""
_MAX_TEXT_LENGTH = 200


def glue_negations(text: str) -> str:
    """`do not like` to `do not.like`."""
    return _NEGATION.sub(r"\1.", text)


def negate(raw: str) -> tuple[str, bool] | None:
    """The negated text and whether the original was positive, or None if negating is unsafe."""
    if len(raw) > _MAX_TEXT_LENGTH:
        return None
    text = light.whitespace(light.users(light.urls(raw)))
    found = next(filter(None, (opinion.fullmatch(text) for opinion in _OPINIONS)), None)
    if not found:
        return None
    before, after = text[: found.start("negation")], text[found.end("negation") :]
    words = re.findall(r"[a-z]+", lookup_form(f"{before} {after}"))
    if set(words) & set(_UNSAFE_WORDS.split()) or sum(word in _IS_POSITIVE for word in words) > 1:
        return None
    word_is_positive = _IS_POSITIVE[lookup_form(found["word"])]
    if found["negation"]:
        return before + after, not word_is_positive
    added = " do not" if found.re is _OPINIONS[1] else " not"
    return before + added + after, word_is_positive
