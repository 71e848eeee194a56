import pytest

from tests.support.samples import invented_rows, write_csv
from tests.support.studies import edited, plan
from winning_tickets.plan.changes import why_unused

BASE = {"data": {"path": "demo"}, "seeds": [1, 2], "pruning": {"ratios": [0.3, 0.6]}}


def reasons(edit):
    before, after = plan(BASE), plan(edited(BASE, edit))
    unused = before.runs.keys() - after.runs.keys()
    return {why_unused(after, folder, before.runs[folder].settings) for folder in unused}


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"training": {"epochs": 4}}, "training.epochs changed from 10 to 4"),
        ({"training": {"max_length": 64}}, "training.max_length changed from 128 to 64"),
        ({"training": {"averaging": "aswa"}}, "averaging changed from none to aswa"),
        ({"split": {"seed": 1}}, "split.seed changed from 0 to 1"),
        ({"data": {"text_column": "tweet"}}, "data.text_column changed from none to tweet"),
        ({"pruning": {"ranking": "layer"}}, "pruning.ranking changed from global to layer"),
        ({"pruning": {"train_fraction": 0.5}}, "pruning.train_fraction changed from 1.0 to 0.5"),
        ({"pruning": {"ratios": [0.3, 0.5, 0.6]}}, "the sparsity of an earlier round"),
        ({"pruning": {"methods": ["one_shot"]}}, "no longer asks for iterative-0.6"),
        ({"seeds": [1]}, "seeds no longer has 2"),
        ({"models": ["roberta"]}, "models no longer has bert"),
    ],
)
def test_names_the_one_setting_that_changed(edit, reason):
    (found,) = reasons(edit)
    assert reason in found
    assert ";" not in found


def test_names_the_changed_one_of_several_raw_files(tmp_path):
    files = {name: tmp_path / name for name in ("good", "bad")}
    settings = BASE | {"data": {"path": {name: str(file) for name, file in files.items()}}}
    for name, file in files.items():
        file.write_text(name)
    folder, run = next(iter(plan(settings).runs.items()))
    files["bad"].write_text("worse")
    assert why_unused(plan(settings), folder, run.settings).startswith("the content of data.bad ch")


def test_names_a_changed_raw_file(tmp_path):
    (found,) = reasons({"data": {"path": str(write_csv(tmp_path / "new.csv", invented_rows()))}})
    assert found.startswith("the content of data.path changed from a5796c45 to ")
