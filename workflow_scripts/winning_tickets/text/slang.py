"""Slang as the words that it stands for."""

import re
from functools import cache

from winning_tickets.internals.text_apis import ekphrasis_slang
from winning_tickets.text.english import common_words, english_words, word_counts
from winning_tickets.text.words import each_word, plain, replaced

# What ekphrasis' list lacks, has wrong, or has among too much else to be taken by rule.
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
_SURE = {short: long for long, shorts in _PHRASES.items() for short in shorts.split()}
# Three characters or more, and not a number with a unit or a model's name: 10m, ps3.
_MAY_BE_RESPELT = re.compile(r"(?!\d+[a-z]{0,2}$|[a-z]+[02-79]\d*$)[a-z\d]{3,}")
_TIMES_RARER = 50
_AMBIGUOUS = {"prob", "probs"}


@each_word
def slang(word: str) -> str:
    """`2mrow` to `tomorrow`."""
    # With a capital, a doubtful one is rather a name.
    return replaced(word, _SURE.get(plain(word)) or respellings().get(word))


@cache
def respellings() -> dict[str, str]:
    """The entries of ekphrasis' list that are no word, and only another way to spell one.

    The others read `kit` as "keep in touch", and `bbq` as "be back quick".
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
        and counts.get(short, 0) * _TIMES_RARER < counts.get(long, 0)
    }
