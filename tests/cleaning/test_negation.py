import pytest

from winning_tickets.cleaning.negation import negate


@pytest.mark.parametrize(
    ("raw", "glued"),
    [
        ("I don't like movies", "I do not.like movies"),
        ("No way , never again", "No.way , never.again"),
        ("why not ? no <url> not 10 knot tied", "why not ? no <url> not 10 knot tied"),
    ],
)
def test_a_negation_is_glued_to_the_next_word_and_to_nothing_else(raw, glued, cleaned):
    assert cleaned(raw, "contractions", "glue_negations") == glued


@pytest.mark.parametrize(
    ("text", "negated", "is_praise"),
    [
        ("I like movies", "I do not like movies", True),
        ("@ann the soup was so bad!", "<user> the soup was not so bad!", False),
        ("it's great", "it's not great", True),
        ("the film wasn't funny", "the film was funny", False),
        ("i dont hate rainy days", "i hate rainy days", True),
    ],
)
def test_a_plain_verdict_is_turned_round(text, negated, is_praise):
    assert negate(text) == (negated, is_praise)
    assert negate(negated)[1] != is_praise


@pytest.mark.parametrize(
    "text",
    [
        "the soup is good but cold",
        "is the soup good?",
        "the soup is good?",
        "if it is good",
        "nothing is good",
        "I doubt it is good",
        "I don't like it either",
        "I love bad films",
        "I like it and you",
        "the soup is good. The bread is bad",
        "the soup is good :)",
        "the soup is hot",
        "",
    ],
)
def test_what_a_negation_might_not_turn_round_is_left(text):
    assert negate(text) is None
