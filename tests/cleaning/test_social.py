import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from winning_tickets.cleaning.cleanings import CLEANINGS

PIECES = ["do", "n't", "Don't", "#", "sooo", "*", "u", ":)", "<3", "<url>", "👍", "1,000", "!", " "]
TEXTS = st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join))


@pytest.mark.parametrize(
    ("step", "raw", "expected"),
    [
        ("repeats", "saaaaad!!!! NOOOO", "saad!! NOO"),
        ("slang", "c u 2mrow, Thx! gr8 ppl LOL", "c you tomorrow, Thanks! great people LAUGHING"),
        ("emoticons", ":-))) great:( xD! <333 me<3<3", "happy great sad laugh! heart me heart"),
        ("emoji", "ok👍🏽 ❤️", "ok thumbs up red heart"),
        ("hashtags", "#bestdayever #ThisIsUs#top_10", "best day ever This Is Us top 10"),
        ("hashtags", "(#NOTHAPPY) #NOTgood", "(NOT HAPPY) NOT good"),
        ("emphasis", "*very* **good**!", "very good!"),
        ("contractions", "I don't, DON'T, dont, do'nt", "I do not, DO NOT, do not, do not"),
        (
            "contractions",
            "Won\u2019t wasn't it'll im cannot",
            "Will not was not it will i am can not",
        ),
        ("contractions", "don\u00b4t can`t", "do not can not"),
        ("rejoin", "he ca n't , it 's ' late '", "he can't , it's ' late '"),
        ("tokenize", "well,done!(<user>:it's)", "well , done ! ( <user> : it's )"),
        ("social", "@ann sooo gr8!!! #dontcare :(", "<user> so great ! ! do not care sad"),
    ],
)
def test_a_step_does_its_work(step, raw, expected, cleaned):
    assert cleaned(raw, step) == expected


@pytest.mark.parametrize(
    "text",
    [
        "ah , the kit is in the bbq tent yo",
        "we were ill and well , and it lets us",
        "1000 1,000,000 3.5mm 10:30 4/20 $5.99 50% 10m ps3 2nd",
        "<url> <user> ann@example.org example.com/aaa",
        "Windows XP , the Kindle DX , Henry VIII , the U.S. and a u-turn",
        "they won 8-0 , 2:3 , -5 or .99 , a 3-year-old in WWIII",
        "हिन्दी café ©",
    ],
)
def test_social_leaves_what_is_right(text, cleaned):
    assert cleaned(text, "social") == text


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("emoticons", "(page 8) (see this): x<3 at 10:30 http://a.b"),
        ("hashtags", "C# is #1"),
        ("emphasis", "2*3*4 f*c*k *_*"),
        ("tokenize", "f**k well-made"),
    ],
)
def test_a_step_leaves_what_only_looks_like_its_work(step, text, cleaned):
    assert cleaned(text, step) == text


@given(text=TEXTS)
def test_steps_give_together_what_they_give_one_by_one(text, cleaned):
    together = cleaned(text, "social")
    for step in CLEANINGS["social"]:
        text = cleaned(text, step)
    assert together == text == " ".join(text.split())


@given(text=TEXTS)
def test_tokenizing_only_moves_spaces(text, cleaned):
    assert "".join(cleaned(text, "tokenize").split()) == "".join(text.split())


def test_a_very_long_word_or_hashtag_is_no_trouble(cleaned):
    text = " ".join(start + "ab.c" * 20_000 for start in ("", "#", "@"))
    assert cleaned("#" + "ab" * 70 + " " + text, "social").endswith("c")


def test_social_writes_nothing_and_needs_no_network(tmp_path):
    code = (
        "import socket; socket.socket.connect = None;"
        "from winning_tickets.cleaning.cleanings import *;"
        "print(*clean(['#sogood gr8 :) dont,'], CLEANINGS['social'], {}))"
    )
    environment = os.environ | {"HOME": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("so good great happy do not ,\n", "")
    assert list(tmp_path.iterdir()) == []
