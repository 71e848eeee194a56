"""Expanding contractions."""

import re

from winning_tickets.cleaning.words import each_word, lookup_form, replace_word

# These are recognised even with a missing or misplaced apostrophe. `i'll`, `we'll` and `we're`
# are left out, because `ill`, `well` and `were` are words.
_CONTRACTIONS = """
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't needn't
    shouldn't wasn't weren't won't wouldn't i'm i've you're you've you'll they're they've they'll
    we've could've should've would've y'all that's what's there's
"""
_WITH_APOSTROPHE = {word.replace("'", ""): word for word in _CONTRACTIONS.split()}
_WITH_APOSTROPHE |= {"cannot": "can't", "dnt": "don't", "arnt": "aren't", "havnt": "haven't"}
# Endings for contractions that ekphrasis misses (`wasn't`). `ain't`, `'s` and `'d` are ambiguous.
_ENDINGS = {"n't": " not", "'ll": " will", "'re": " are", "'ve": " have"}
_ENDING = re.compile(r"(?<=[a-z])(?:(?<!ai)n't|'ll|'re|'ve)\b")
_SPACE_BEFORE_CLITIC = re.compile(r" (?<=[^\W\d] )(?=n't\b|'(?:ll|re|ve|m|s|d)\b(?!'))")


def rejoin(text: str) -> str:
    """`ca n't`, as treebanks have it, to `can't`."""
    return _SPACE_BEFORE_CLITIC.sub("", text) if " n't" in text or " '" in text else text


@each_word
def contractions(word: str) -> str:
    """`don't` to `do not`."""
    short = _WITH_APOSTROPHE.get(lookup_form(word).replace("'", ""), lookup_form(word))
    if "'" not in short:
        return word
    # Imported late, because it loads NLTK, which takes a second.
    from ekphrasis.utils.nlp import unpack_contractions

    long = _ENDING.sub(lambda ending: _ENDINGS[ending[0]], unpack_contractions(short))
    return replace_word(word, long)
