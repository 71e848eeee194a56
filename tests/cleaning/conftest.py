from functools import cache

import pytest

from tests.support.extras import MISSPELLINGS
from winning_tickets.cleaning import jamspell_model, mitton, nltk_corpora
from winning_tickets.cleaning.cleanings import STEPS_WITH_A_FILE, clean, spelt_out
from winning_tickets.files import write_json

LEARNT = ["we wash the house", "they ride the horse", "a wonderful morning", "ten miles to go"] * 20
TABLES = {
    "misspellings": lambda: mitton.corrections(MISSPELLINGS.splitlines()),
    "stop_words": lambda: nltk_corpora.stop_words(None),
    "lemmas": lambda: nltk_corpora.lemmas(None),
}


@pytest.fixture(scope="session")
def cleaned(tmp_path_factory):
    """Cleans a text with the named steps. Their word lists are made on first use."""

    @cache
    def word_list(step):
        path = tmp_path_factory.mktemp(step) / "file"
        if step == "jamspell":
            jamspell_model.learn(LEARNT, path)
        else:
            write_json(path, TABLES[step]())
        return path

    def run(text, *names):
        steps = spelt_out(names)
        return next(
            clean([text], steps, {s: word_list(s) for s in steps if s in STEPS_WITH_A_FILE})
        )

    return run
