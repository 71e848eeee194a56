"""Slang as the words that it stands for."""

import re
from functools import cache

from winning_tickets.cleaning.english import common_words, english_words, word_counts
from winning_tickets.cleaning.words import each_word, lookup_form, replace_word
from winning_tickets.internals.text_apis import ekphrasis_slang

# Slang that ekphrasis' list lacks or gets wrong, or that the filter in `respellings` rejects.
_PHRASES = {
    "tomorrow": "2mrow 2morrow 2moro 2mrw 2morow 2moz tmr tmrw tomoz",
    "tonight": "2nite 2night tonite",
    "you": "u",
    "your": "ur",
    "before": "b4",
    "later": "l8r",
    "hate": "h8",
    "love": "luv",
    "because": "cuz coz bcoz bcuz",
    "thanks": "thx thnx thanx tnx",
    "going to": "gonna gona gunna",
    "want to": "wanna wana",
    "got to": "gotta",
    "kind of": "kinda",
    "do not know": "dunno",
    "a lot": "alot",
    "good night": "gnight gnite",
    "laughing": "lol lolz lols lolol lmao lmfao rofl",
    "oh my god": "omg omfg",
    "by the way": "btw",
    "i do not know": "idk",
    "i do not care": "idc",
    "i know right": "ikr",
    "i love you": "ily ilu",
    "i miss you": "imy",
    "in my opinion": "imo imho",
    "to be honest": "tbh",
    "just kidding": "jk",
    "shaking my head": "smh",
    "what the fuck": "wtf",
    "what the heck": "wth",
    "fuck my life": "fml",
    "for the win": "ftw",
    "for your information": "fyi",
    "be right back": "brb",
    "got to go": "gtg g2g",
    "talk to you later": "ttyl",
    "never mind": "nvm",
    "in real life": "irl",
    "how about you": "hbu",
    "hugs and kisses": "xoxo xox",
    "best friend": "bff",
    "boyfriend": "bf",
    "girlfriend": "gf",
}
_EXPANSIONS = {short: long for long, shorts in _PHRASES.items() for short in shorts.split()}
# Matches three characters or more, except a number with a unit (10m) or a product name (ps3).
_MAY_BE_RESPELT = re.compile(r"(?!\d+[a-z]{0,2}$|[a-z]+[02-79]\d*$)[a-z\d]{3,}")
_MIN_FREQUENCY_RATIO = 50
_AMBIGUOUS = {"prob", "probs"}


@each_word
def slang(word: str) -> str:
    """`2mrow` to `tomorrow`."""
    # Respellings match only in lower case, because a capitalised one is more likely a name.
    return replace_word(word, _EXPANSIONS.get(lookup_form(word)) or respellings().get(word))


@cache
def respellings() -> dict[str, str]:
    """The entries of ekphrasis' slang list that are non-standard spellings of one English word.

    The full list is unsafe: it expands `kit` to "keep in touch", and `bbq` to "be back quick".
    """
    counts = word_counts()
    return {
        short: long
        for short, long in ekphrasis_slang().items()
        if _MAY_BE_RESPELT.fullmatch(short)
        and short not in english_words()
        and short not in _AMBIGUOUS
        and long in common_words()
        and (short[0] == long[0] or short[0].isdigit())
        and counts.get(short, 0) * _MIN_FREQUENCY_RATIO < counts.get(long, 0)
    }
