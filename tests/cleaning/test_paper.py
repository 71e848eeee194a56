import hashlib
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import nltk
import pytest

from tests.support.extras import MISSPELLINGS, needs_corpora, needs_jamspell
from winning_tickets.cleaning import jamspell_model, mitton, nltk_corpora
from winning_tickets.cleaning.cleanings import ADD_NEGATED, CLEANINGS, STEPS
from winning_tickets.cleaning.negation import negate
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.errors import UserError

EXAMPLES = re.findall(
    r"^\| `(\w+)` \| `(.+?)` \| `(.+?)` \|", (WORKFLOW / "docs/data.md").read_text(), re.MULTILINE
)
NEEDS = {"jamspell": needs_jamspell, "stop_words": needs_corpora, "lemmas": needs_corpora}


@pytest.fixture
def server(tmp_path):
    """Serves the test's folder."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_the_manual_shows_every_step_in_the_order_of_paper():
    assert [step for step, _, _ in EXAMPLES] == [*CLEANINGS["paper"], "bertweet_tags", ADD_NEGATED]
    assert {step for step, _, _ in EXAMPLES} == set(STEPS)


@pytest.mark.parametrize(
    ("step", "before", "after"), [pytest.param(*e, marks=NEEDS.get(e[0], ())) for e in EXAMPLES]
)
def test_the_manual_s_examples_are_true(step, before, after, cleaned):
    assert (negate(before)[0] if step == ADD_NEGATED else cleaned(before, step)) == after


def test_mitton_s_list_corrects_only_what_is_no_word_and_has_one_reading():
    expected = {"laugth": "laugh", "recieve": "receive", "alott": "a lot"}
    assert mitton.corrections(MISSPELLINGS.splitlines()) == expected


def test_a_capital_spares_a_short_word_which_may_be_a_name(cleaned):
    assert cleaned("Recieve Alott alott", "misspellings") == "Receive Alott a lot"


def test_a_list_in_another_format_is_refused():
    with pytest.raises(UserError, match="not in Mitton's format"):
        mitton.corrections(["recieve->receive"])


def test_mitton_s_list_is_fetched_only_with_its_checksum(server, tmp_path, monkeypatch):
    monkeypatch.setattr(mitton, "URL", f"{server}/list.dat")
    monkeypatch.setattr(mitton, "SHA256", hashlib.sha256(b"right").hexdigest())
    with pytest.raises(UserError, match=r"404.*set word_lists\.misspellings"):
        mitton.fetch()
    (tmp_path / "list.dat").write_bytes(b"wrong")
    with pytest.raises(UserError, match="checksum"):
        mitton.fetch()
    (tmp_path / "list.dat").write_bytes(b"right")
    assert mitton.fetch() == b"right"


def test_corpora_that_cannot_be_fetched_get_a_message_that_says_what_to_put_where(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setattr(nltk, "download", lambda *_, **__: False)
    with pytest.raises(UserError, match=r"nltk\.downloader.*set word_lists\.nltk_data"):
        nltk_corpora.stop_words(None)


def test_stop_words_are_read_from_a_zip_and_from_a_folder_that_a_group_may_write(tmp_path):
    words = tmp_path / "folder/corpora/stopwords/english"
    words.parent.mkdir(parents=True)
    words.write_text("the\nnot\nwon\nwon't\n")
    shutil.make_archive(tmp_path / "zip/corpora/stopwords", "zip", words.parents[1])
    for path in (words, *words.parents[:3]):
        path.chmod(0o777)
    for root in ("folder", "zip"):
        assert [w for w in nltk_corpora.stop_words(tmp_path / root) if "'" not in w] == ["the"]


@needs_corpora
def test_negations_survive_the_removal_of_stop_words(cleaned):
    kept = "no not nor never don't isn't ain't can't but only up down won <url> <user> 10"
    assert cleaned(f"It was the {kept} that's", "stop_words") == kept


@needs_corpora
def test_lemmas_are_real_words_that_mean_the_same(cleaned):
    assert cleaned("Movies was has days hoped geese", "lemmas") == "Movie be have day hope goose"
    kept = "us as less boss news boring evening physics AIDS <url> 1990s"
    assert cleaned(kept, "lemmas") == kept


@needs_jamspell
def test_jamspell_chooses_by_the_words_round_a_slip(cleaned):
    assert cleaned("We wash the hourse!", "jamspell") == "We wash the house!"
    assert cleaned("they ride the hourse", "jamspell") == "they ride the horse"


@needs_jamspell
def test_jamspell_leaves_words_names_numbers_and_tags(cleaned):
    text = "we wash the horse mile Hourse miley hahaha <url> <user> 10 h0use ride the mouse"
    assert cleaned(text, "jamspell") == text


@needs_jamspell
def test_jamspell_learns_only_from_texts_that_are_all_english(tmp_path):
    assert jamspell_model.learn(["<user> it's 10 miles!", "a hourse", "<url>"], tmp_path / "m") == 1
    with pytest.raises(UserError, match="nothing to learn from"):
        jamspell_model.learn(["a hourse"], tmp_path / "m")


@needs_corpora
@needs_jamspell
def test_paper_is_the_whole_chain(cleaned):
    tweet = "@ann I don't like the movies 2mrow, I'll recieve a wondrful 1000 :( http://a.org"
    expected = "<user> not.like movie tomorrow , receive wonderful 1000 sad <url>"
    assert cleaned(tweet, "paper") == expected
