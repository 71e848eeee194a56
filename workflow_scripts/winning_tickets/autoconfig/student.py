"""Choosing the pretrained model that is taught and cut, where the parent cannot be cut."""

import re
from collections.abc import Sequence

from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.config.pruning import LONGEST_FOR_A_STUDENT
from winning_tickets.plan.model_sizes import DEEP_STUDENT, MULTILINGUAL_STUDENT, SMALL_STUDENT

# From so many weights in its layers on, a parent is worth a student that is twice as deep.
_LARGE_PARENT = 60e6
# These make up over a fifth of English text, and are rare in other languages.
_ENGLISH_WORDS = {"the", "and", "of", "to", "is", "it", "that", "for", "with", "you", "this", "my"}
_ENGLISH_WORDS |= {"what", "how", "not", "are", "have", "but", "on", "be", "at", "from", "very"}
_LEAST_ENGLISH_WORDS, _MOST_FOREIGN_LETTERS = 0.08, 0.01
_CHARACTERS_FOR_A_TOKEN = 4.5


def student_for(parent: NamedModel, texts: Sequence[str]) -> tuple[str, str]:
    """Its name, and why it suits."""
    if not _are_english(texts):
        return MULTILINGUAL_STUDENT, "the texts are not all English"
    if parent.size.prunable_parameters >= _LARGE_PARENT:
        return DEEP_STUDENT, "the texts are English and the model is large"
    return SMALL_STUDENT, "the texts are English"


def length_for(parent: NamedModel) -> int:
    """How many tokens the student reads: as many as its parent, as far as it can."""
    return min(parent.length or LONGEST_FOR_A_STUDENT, LONGEST_FOR_A_STUDENT)


def length_note(parent: NamedModel, texts: Sequence[str]) -> str:
    length = length_for(parent)
    longer = sum(estimated_tokens(len(text)) > length for text in texts) / len(texts)
    if length == parent.length or not longer:
        return f"It reads up to {length} tokens."
    return f"It reads {length} tokens, and so misses the ends of about {longer:.0%} of the texts."


def estimated_tokens(characters: float) -> float:
    return characters / _CHARACTERS_FOR_A_TOKEN


def _are_english(texts: Sequence[str]) -> bool:
    words = re.findall(r"[^\W\d_]+", " ".join(texts).casefold())
    letters = "".join(words)
    foreign = len(letters) - len(letters.encode("ascii", "ignore"))
    common = sum(word in _ENGLISH_WORDS for word in words)
    return common >= _LEAST_ENGLISH_WORDS * len(words) and foreign <= _MOST_FOREIGN_LETTERS * len(
        letters
    )
