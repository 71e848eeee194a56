import pytest
from hypothesis import given
from hypothesis import strategies as st

from winning_tickets.cleaning.cleanings import CLEANINGS, clean


def light(text):
    return next(clean([text], CLEANINGS["light"], {}))


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("&quot;tea&quot; &amp;amp; cake &lt;3", '"tea" & cake <3'),
        ("the cafÃ© isnâ€™t open", "the café isn\N{RIGHT SINGLE QUOTATION MARK}t open"),
        ("@ann_1: hi .@Bo", "<user>: hi .<user>"),
        ("see https://example.org/@a?b=1&copy=2.", "see <url>."),
        ("(www.example.org) HTTP://example.org", "(<url>) <url>"),
        (" a\t\N{NO-BREAK SPACE}b\r\nc ", "a b c"),
    ],
)
def test_light_cleans(raw, cleaned):
    assert light(raw) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "ann@example.org",
        "lunch @ 1",
        "Awww.so cute",
        "www...no",
        "this&nothing",
        "<url> #Tag :) 😀",
    ],
)
def test_light_leaves_what_is_right(text):
    assert light(text) == text


@given(st.text())
def test_light_takes_any_text_and_leaves_single_spaces(text):
    cleaned = light(text)
    assert cleaned == " ".join(cleaned.split())
