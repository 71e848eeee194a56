"""The card's own lines give what `predict` gives, on texts that need cleaning."""

from pathlib import Path

import pytest

from tests.support.command import assert_card_gives_what_predict_gives, command
from tests.support.studies import edited, make, plan, run_of

DIRTY = [
    "@ann so g&#111;od, see https://example.org/bad.",
    "cafÃ© &amp;amp;  a   s&#97;d day WWW.bad.org/a",
    "\N{THUMBS UP SIGN} #happyday </s> [SEP] saaaaad",
    "so good " * 100 + "bad",
    "",
]


@pytest.mark.parametrize(
    ("family", "format_", "steps"),
    [
        ("roberta", "torch", ["light"]),
        ("roberta", "onnx_int8", ["light", "emoji", "bertweet_tags"]),
        ("xlm-roberta", "onnx", ["light"]),
        ("bertweet", "onnx", ["social"]),
    ],
)
def test_it_reads_raw_text(family, format_, steps, settings, tiny_model):
    edits = {"models": [str(tiny_model(family))], "cleaning_steps": {"own": steps}}
    edits |= {"cleanings": ["own"], "training": {"epochs": 3}, "pruning": {"methods": []}}
    study = make(plan(edited(settings, edits)))
    command("export", study.folder(run_of(study, "baseline")), "out", "--format", format_)
    barred = () if steps == ["social"] else ("winning_tickets",)
    assert_card_gives_what_predict_gives(Path("out"), DIRTY, barred=barred)

    # Without their cleaning, the lines would give something else.
    card = Path("out/README.md")
    card.write_text(
        card.read_text().replace("clean(text)]", "text]").replace("(clean(text)", "(text")
    )
    with pytest.raises(AssertionError, match="are different"):
        assert_card_gives_what_predict_gives(Path("out"), DIRTY, barred=barred)
