import re
from pathlib import Path

import pytest

from tests.support.studies import edited, plan
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.config.files import load_config
from winning_tickets.config.schema import read_yaml
from winning_tickets.errors import UserError

DEMO = {"data": {"path": "demo"}}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"seed": [1]}, "seed: unknown key. Did you mean seeds?"),
        ({"training": {"epoch": 2}}, "training.epoch: unknown key. Did you mean epochs?"),
        ({"model_training": {"bert": {"batchsize": 2}}}, "Did you mean batch_size?"),
        ({"pruning": {"iterative": {"rate": 0.3, "rounds": 2, "round": 1}}}, "mean rounds?"),
        ({"pruning": {"ratios": [90]}}, "pruning.ratios: 90 is not between 0 and 1"),
        ({"pruning": {"ratios": [90]}}, "0.9 for 90%"),
        ({"pruning": {"ratios": [1]}}, "pruning.ratios: must be above 0 and below 1"),
        (
            {"pruning": {"methods": ["oneshot"]}},
            "pruning.methods: oneshot is not a method. Did you mean one_shot?",
        ),
        ({"pruning": {"models": ["roberta"]}}, "pruning.models: roberta is not in models"),
        ({"pruning": {"iterative": {"rate": 0.9, "rounds": 9}}}, "would leave no weights"),
        ({"pruning": {"rewind": [5]}}, "pruning.rewind: 5 is not between 0 and 1"),
        ({"pruning": {"methods": "gradual", "controls": "reinit"}}, "gradual makes none"),
        ({"models": ["brt"]}, "models: brt is no short name"),
        ({"models": ["robert"]}, "Did you mean roberta?"),
        ({"models": ["./gone"]}, "models: ./gone is no short name, folder or"),
        ({"models": ["."]}, "holds no config.json"),
        ({"models": []}, "models: "),
        ({"cleanings": ["lite"]}, "cleanings: lite is not a cleaning"),
        ({"cleaning_steps": {"mine": ["url"]}}, "mine: url is not a step. Did you mean urls?"),
        ({"cleaning_steps": {"../up": ["urls"]}}, "choose a name"),
        ({"split": {"validation": 0.5, "test": 0.5}}, "split: validation and test leave no rows"),
        ({"training": {"learning_rate": "fast"}}, "training.learning_rate: should be a valid num"),
        ({"training": 3}, "training: expected settings"),
        ({"data": {"path": "gone.csv"}}, "data.path: there is no file gone.csv"),
        ({"data": {"path": ["a.csv", "b.csv"]}}, "data.path: name one file, or one for each"),
        ({"data": {"path": {"positive": "a"}}}, "two classes or more"),
        ({"data": {"path": {"yes": "a", "no": "a"}}}, "named twice"),
        ({"data": {"path": {"train": "a", "tset": "b"}}}, "Did you mean test?"),
        ({"data": {"path": {"dev": "a", "test": "b"}}}, "name one file for train"),
        ({"cleaning_steps": {"mine": ["light", "-slang"]}}, "no slang stands before -slang"),
        ({"cleanings": "paper", "word_lists": {"nltk_data": "."}}, "word_lists: . is no file, and"),
        ({"figures": {"width": "wide"}}, "figures.width: write one_column, two_columns or a num"),
        ({"figures": {"width": 85}}, "inches up to 20, not 85"),
        ({"figures": {"width": 2}}, "8 points needs a width of at least 2.34 inches, not 2"),
        ({"figures": {"formats": ["eps"]}}, "figures.formats: should be 'pdf', 'svg' or 'png'"),
        ({"data": None}, "data: missing"),
    ],
)
def test_a_fault_gets_a_line_or_two_with_its_key_and_fix(edit, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=re.escape(message)) as error:
        plan(edited(DEMO, edit))
    assert len(str(error.value).splitlines()) <= 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_a_config_as_editors_save_it(encoding, tmp_path):
    text = "data:\r\n  path: é.csv\r\n  labels: {no: off, 1.0: ~}\r\nseeds: 4\r\npruning:\r\n"
    (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
    config = load_config([tmp_path / "study.yaml"], {})
    assert (config.data.path, config.seeds) == ("é.csv", [4])
    assert config.data.labels == {"no": "off", "1": None}


@pytest.mark.parametrize("text", ["seeds: [1]\nseeds: [2]\n", "training:\n\tepochs: 1\n"])
def test_broken_yaml_is_refused_with_its_line(text, tmp_path):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(UserError, match=r"study\.yaml, line 2"):
        load_config([tmp_path / "study.yaml"], {})


def test_config_yaml_is_read_only_when_no_file_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.yaml").write_text("data: {path: demo}\ntraining: {epochs: 1, patience: 1}")
    Path("mine.yaml").write_text("data: {path: mine.csv}")
    overrides = {"training": {"patience": "7"}}
    demo, mine = load_config([], overrides), load_config([Path("mine.yaml")], overrides)
    assert (demo.training.epochs, demo.training.patience) == (1, 7)
    assert (mine.training.epochs, mine.training.patience) == (10, 7)


def test_the_paper_s_study_has_the_paper_s_runs():
    study = plan(edited(read_yaml(WORKFLOW / "studies/paper.yaml"), DEMO))
    # 9 baselines and, for each seed, a parent and 7 + 7 tickets of which the first two are one.
    assert len(study.runs) == 9 + 3 * (1 + 13)
