"""An export works in the oldest libraries that its card names."""

import re
from importlib.metadata import distributions
from pathlib import Path

import pytest

from tests.support.command import assert_card_gives_what_predict_gives, command
from tests.support.extras import OLDEST, needs_oldest
from tests.support.samples import CUT_FAMILIES
from tests.support.studies import edited, make, plan, run_of

pytestmark = needs_oldest

TEXTS = ["@ann so g&#111;od, see https://example.org/bad.", "a SAD [SEP] </s> day", "good " * 200]
# Those that are installed beside ours, and that transformers 4 would import if it found them.
BARRED = ("winning_tickets", "accelerate", "peft", "scipy", "sklearn")


@pytest.mark.parametrize(
    ("family", "method", "format_"),
    [
        *((family, "structured", "torch") for family in CUT_FAMILIES),
        ("electra", "narrow", "torch"),
        ("distilbert", "structured", "onnx"),
        ("roberta", "structured", "onnx_int8"),
    ],
)
def test_the_card_s_lines_give_the_same(family, method, format_, settings, tiny_model):
    pruning = {"methods": method, "ratios": 0.4, "controls": [], "structured": {"epochs": 1}}
    pruning["narrow"] = {"epochs": 1, "least_tokens": 0}
    edits = {"models": [str(tiny_model(family))], "training": {"epochs": 1}, "pruning": pruning}
    study = make(plan(edited(settings, edits)))
    command("export", study.folder(run_of(study, method, 0.4)), "out", "--format", format_)

    named = dict(re.findall(r"`(\w+)>=([\d.]+)`", Path("out/README.md").read_text()))
    installed = {one.name: one.version for one in distributions(path=[str(OLDEST)])}
    assert named
    assert named.items() <= installed.items()
    assert_card_gives_what_predict_gives(Path("out"), TEXTS, barred=BARRED, libraries=OLDEST)
