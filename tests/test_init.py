"""`winning-tickets init FILE`."""

import random
import re
from itertools import cycle
from pathlib import Path

import pandas as pd
import pytest

from tests.support.command import command, refusal
from tests.support.files import saved
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import make, plan
from tests.support.tasks import write_tasks
from winning_tickets import __version__
from winning_tickets.cleaning.cleanings import CLEANINGS
from winning_tickets.cli import COMMANDS
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.config.schema import read_yaml
from winning_tickets.plan.warnings import study_warnings

pytestmark = pytest.mark.usefixtures("settings")


def written(*arguments):
    output = command("init", *arguments)
    return read_yaml(Path("config.yaml")), output


def warnings_once_split(config):
    study = plan(config)
    return study_warnings(make(study, study.only_dataset.splits))


@pytest.mark.parametrize(("model", "rate"), [("bert", 3e-5), ("bert-tiny", 3e-4)])
def test_a_large_file_gets_the_usual_margin_enough_rows_and_the_model_s_rate(model, rate):
    write_csv(Path("a.csv"), invented_rows(20_000))
    config, _ = written("a.csv", "--model", model)
    assert (config["margin"], config["training"]["learning_rate"]) == (0.01, rate)
    assert 0.1 <= config["split"]["test"] < 0.13
    assert (warnings_once_split(config), Path("slurm/config.yaml").exists()) == ([], True)


def test_an_imbalanced_file_gets_a_metric_and_weights_and_a_margin_that_it_can_decide():
    rows = [row for n, row in enumerate(invented_rows(9000)) if n % 2 or n % 16 == 0]
    write_csv(Path("a.csv"), [*rows, ("a typing error", "positve")])
    config, output = written("a.csv")
    assert (config["metric"], config["training"]["class_weights"]) == ("macro_f1", "balanced")
    assert "are left out: positve" in output
    assert (config["margin"] > 0.01, "The usual margin of 0.01 would need" in output) == (
        True,
        True,
    )
    assert ["positve" in warning for warning in warnings_once_split(config)] == [True]


def test_a_message_of_the_reader_names_the_option_that_helps():
    rows = (f'{text} "x,{label}\n' for text, label in invented_rows())
    Path("a.csv").write_text('text,label\n"odd" one,positive\n' + "".join(rows))
    assert "set --quoting to false" in refusal("init", "a.csv")
    assert written("a.csv", "--quoting", "false")[0]["data"]["quoting"] is False


@pytest.mark.parametrize(
    ("columns", "header", "expected"),
    [
        ({"first": "Body: #1", "mood": "How"}, True, ["Body: #1", "How", "single_label"]),
        ({"mood": "a", "customer": "b", "both": "c"}, False, [2, 0, "single_label"]),
        ({"both": "text", "labels": "tags"}, True, ["text", "tags", "multi_label"]),
        ({"both": "a", "labels": "b"}, False, [0, 1, "multi_label"]),
        (
            {"first": "sentence1", "second": "sentence2", "price": "score"},
            True,
            [["sentence1", "sentence2"], "score", "regression"],
        ),
    ],
)
def test_columns_and_task_are_told_from_the_cells(columns, header, expected):
    table = pd.read_csv(write_tasks("all.csv")).sort_values("mood")
    table[list(columns)].rename(columns=columns).to_csv("a.csv", index=False, header=header)
    config, _ = written("a.csv")
    assert [config["data"][key] for key in ("text_column", "label_column", "task")] == expected
    warnings_once_split(config)
    assert plan(config).summary(plan(config).only_dataset.splits)["counts"]["read"] == len(table)


def test_doubt_is_left_to_the_user_and_nothing_is_written():
    write_tasks("a.csv")
    assert "Name it with --text-column" in refusal("init", "a.csv")
    pd.read_csv("a.csv").rename(columns={"labels": "x"}).to_csv("a.csv", index=False)
    assert "Name it with --label-column" in refusal("init", "a.csv", "--text-column", "both")
    assert "there is no file b.csv" in refusal("init", "b.csv")
    assert "need a file" in refusal("init", "--model", "bert")
    assert not Path("config.yaml").exists()
    config, _ = written("a.csv", "--text-column", "both", "--label-column", "3", "--margin", "0.3")
    assert (config["data"]["label_column"], config["margin"]) == ("mood", 0.3)
    assert "exists already" in refusal("init", "a.csv")


def test_long_texts_raise_the_length_and_given_splits_are_kept():
    draw = random.Random(0)
    for name in ("a.csv", "b.csv"):
        rows = invented_rows(seed=draw.randrange(99))
        write_csv(Path(name), [(f"{text} " * 12 + name, label) for text, label in rows])
    config, _ = written("a.csv", "--test", "b.csv")
    assert (config["training"]["max_length"], list(config["split"])) == (256, ["validation"])


def test_a_fine_tuned_model_is_taken_as_it_is(fine_tuned, settings):
    config, _ = written(settings["data"]["path"], "--model", fine_tuned)
    assert (config["training"]["epochs"], config["pruning"]["methods"]) == (0, ["structured"])


def test_the_version_and_the_targets_are_shown():
    assert command("--version") == f"winning-tickets {__version__}\n"
    listed = [line.split()[0] for line in command("run", "--help").splitlines() if line[:2] == "  "]
    table = (WORKFLOW / "docs/outputs.md").read_text().split("\n\n| Target")[1].split("\n\n")[0]
    documented = {t for row in table.splitlines()[2:] for t in row.split("|")[1].split("`")[1::2]}
    assert {name for name in listed if name[0] != "-"} == documented


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": range(300)}, "--label-column"),
        ({"score": ["#DIV/0!", *(n / 7 for n in range(299))]}, "line 2 of a.csv has the label"),
        (
            {"stance": ["for", "against"] * 150, "a": [0, 1] * 150, "b": [1, 0] * 150},
            "--label-column",
        ),
        ({"label": [f"{n % 7},{n % 5}" for n in range(300)]}, "--task"),
        ({"label": [n % 150 for n in range(300)]}, "--task"),
    ],
)
def test_labels_that_could_be_read_in_two_ways_are_not_guessed(columns, message):
    pd.DataFrame({"text": dict(invented_rows()).keys(), **columns}).to_csv("a.csv", index=False)
    assert message in refusal("init", "a.csv")


def test_the_columns_taken_are_named_beside_others_that_look_like_labels():
    table = pd.DataFrame(invented_rows(), columns=["tweet", "stance"])
    table.assign(target=["tax", "tax", "war"] * 100).to_csv("a.csv", index=False)
    _, output = written("a.csv")
    assert "the labels in 'target'. These look like labels too" in output
    assert "['stance']" in output


@pytest.mark.parametrize("header", [("TEXT", "Label"), ("body", "mood")])
@pytest.mark.parametrize("titles", [[("Exported by", "Ann")], [("Survey", "all"), ("Rows", "1")]])
def test_a_title_as_wide_as_the_table_is_skipped(titles, header):
    Path("a.csv").write_bytes(saved(invented_rows(), header, above=titles))
    options = []
    if header[0] == "body":
        assert "may be the header, or a title above" in refusal("init", "a.csv")
        options = ["--text-column=body", "--label-column=mood"]
    config, output = written("a.csv", *options)
    assert (config["data"]["text_column"], config["data"]["label_column"]) == header
    assert "one of 2 classes" in output
    assert "left out" not in output


@pytest.mark.parametrize("labels", [range(101), range(0, 101, 10), range(0, 101, 25)], ids=str)
def test_whole_scores_are_not_taken_for_classes(labels):
    write_csv(Path("a.csv"), zip(dict(invented_rows(3000)), cycle(labels)))
    assert "Say which with --task" in refusal("init", "a.csv")
    assert written("a.csv", "--task=regression")[0]["metric"] == "pearson"


@pytest.mark.parametrize(
    ("classes", "odd", "renames"),
    [
        ("abc", "-", {"-": None}),
        ("01", "?", {"?": None}),
        ("abc", "N/A", {"n/a": None}),
        ("+0", "-", None),
    ],
)
def test_a_mark_for_no_label_is_no_class(classes, odd, renames):
    labels = [*classes * 10, odd]
    write_csv(Path("a.csv"), zip(dict(invented_rows(600)), cycle(labels)))
    config, output = written("a.csv")
    assert config["data"].get("labels") == renames
    assert ("means no label" in output) == (config["metric"] == "accuracy") == bool(renames)


@pytest.mark.parametrize(
    "first", [[("hi", "greet"), ("good morning", "greet")], [("Thanks!", "-")]]
)
def test_short_first_rows_are_no_header(first):
    Path("a.csv").write_bytes(saved(first + invented_rows(), ("utterance", "intent")))
    assert written("a.csv")[0]["data"]["text_column"] == "utterance"


def test_a_title_above_numbers_needs_no_usual_name():
    rows = [(text, n % 5) for n, (text, _) in enumerate(invented_rows())]
    Path("a.csv").write_bytes(saved(rows, ("What do you think?", "Stars"), [("Comment", "2")]))
    assert written("a.csv")[0]["data"]["label_column"] == "Stars"


def test_a_dash_on_many_rows_may_be_a_class():
    write_csv(Path("a.csv"), zip(dict(invented_rows()), cycle(["hate", "spam", "-"])))
    assert "may be a class, or mean no label" in refusal("init", "a.csv")
    assert "none (33.3%)" in written("a.csv", "--labels=-=none")[1]


def test_each_file_may_have_its_own_usual_names_and_marks():
    rows = invented_rows(600)
    write_csv(Path("a.csv"), rows[:300])
    Path("b.csv").write_bytes(saved([*rows[300:], ("who knows", "-")], ("sentence", "sentiment")))
    assert written("a.csv", "--test=b.csv")[0]["data"]["labels"] == {"-": None}


def test_a_rare_minus_one_is_asked_about():
    write_csv(Path("a.csv"), zip(dict(invented_rows(600)), cycle([*"012" * 20, "-1"])))
    assert "--labels='-1=null'" in refusal("init", "a.csv")
    assert "one of 3 classes" in written("a.csv", "--labels=-1=null")[1]


@pytest.mark.parametrize(("model", "is_named"), [("bert", True), ("roberta", False)])
@pytest.mark.parametrize("is_local", [True, False])
def test_emoji_that_the_model_lacks_become_words(model, is_named, is_local, tiny_model):
    faces = cycle(["", "", "\N{GRINNING FACE}", ""])
    write_csv(Path("a.csv"), [(text + next(faces), label) for text, label in invented_rows()])
    config, _ = written("a.csv", "--model", tiny_model(model) if is_local else model)
    (cleaned,) = plan(config).only_dataset.cleanings.values()
    assert cleaned.cleaning_steps[-1] == ("emoji" if is_named else "whitespace")


def test_a_pair_gets_no_warning_of_further_text():
    table = pd.read_csv(write_tasks("a.csv"))[["first", "second", "both", "mood"]]
    table.to_csv("a.csv", index=False, header=["sentence1", "sentence2", "parse", "label"])
    assert "holds text too" not in written("a.csv")[1]


def test_an_export_keeps_its_cleaning_and_one_held_out_file_is_enough(fine_tuned):
    rows = invented_rows(600)
    write_csv(Path("a.csv"), rows[:200]), write_csv(Path("b.csv"), rows[200:])
    config, _ = written("a.csv", "--test=b.csv", "--model", fine_tuned)
    assert config["cleaning_steps"] == {"own": CLEANINGS["light"]}
    assert (config["margin"], warnings_once_split(config)) == (0.04, [])


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_no_python_types(name):
    text = command(name, "--help")
    assert name in text.splitlines()[0]
    assert not re.search(r"<(str|int|float|bool|path|list)", text, re.IGNORECASE)
