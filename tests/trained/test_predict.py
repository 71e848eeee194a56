import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from tests.support.command import command, refusal
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import edited, make, plan, run_of
from winning_tickets.data.store import read_splits

SHARES = ["probability_negative", "probability_positive"]


@pytest.fixture
def run(finished, settings):
    return finished.folder(run_of(finished, "one_shot", 0.5))


def predict(run, name, content, *options):
    Path(name).write_bytes(content.encode())
    printed = command("predict", run, name, *options)
    return pd.read_csv(io.StringIO(printed), dtype=str, keep_default_na=False)


def test_raw_text_gets_the_stored_predictions_from_a_run_and_from_its_export(settings):
    # Only the cleaning makes words of these that the model knows.
    rows = [(text.replace("a", "&#97;"), label) for text, label in invented_rows()]
    data = {"path": str(write_csv(Path("texts.csv"), rows))}
    edits = {"data": data, "precision": "fp32", "pruning": {"methods": []}}
    study = make(plan(edited(settings, edits)))
    run = study.folder(run_of(study, "baseline"))
    test = read_splits(study.folder(study.splits))["test"]
    test.to_csv("new.csv", index=False)
    stored = test[["id"]].merge(pd.read_parquet(run / "predictions.parquet"))

    command("predict", run, "new.csv", "-o", "run.parquet", "--batch-size", "1")
    command("export", run, "exported")
    shutil.rmtree("results")
    command("predict", "exported", "new.csv", "-o", "exported.parquet")
    for table in map(pd.read_parquet, ("run.parquet", "exported.parquet")):
        assert table["text"].tolist() == test["text"].tolist()
        assert table["prediction"].tolist() == stored["prediction"].tolist()
        expected = softmax(np.stack(stored["logits"]), axis=1)
        assert table[SHARES].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_no_line_is_dropped_or_moved(run):
    lines = ["so good", "", 'a "bad, day', "so good", " ", "\N{PILE OF POO}", "good " * 999, "NA"]
    table = predict(run, "new.txt", "\ufeff" + "\r\n".join(lines) + "\r\n")
    assert table["text"].tolist() == lines
    assert table["prediction"][[0, 2, 3]].tolist() == ["positive", "negative", "positive"]


def test_a_run_is_found_through_links(finished_settings, tmp_path):
    study = plan(finished_settings)
    run = study.folder(run_of(study, "one_shot", 0.5))
    Path("best").symlink_to(run)
    through_a_link = predict("best", "new.txt", "so good")
    Path("results/runs").symlink_to(Path("results/runs").rename(tmp_path / "elsewhere"))
    assert predict(run, "new.txt", "so good").equals(through_a_link)


def test_ids_are_split_off_at_the_first_comma(run):
    table = predict(run, "new.txt", '007,good, so "good\n2,\n', "--ids")
    assert table[["id", "text"]].to_numpy().tolist() == [["007", 'good, so "good'], ["2", ""]]


def test_a_table_keeps_its_columns_and_its_empty_rows(run):
    table = predict(run, "new.csv", "prediction;tweet\nx;sad day\n;\ny;good\n")
    assert list(table) == ["input_prediction", "tweet", "prediction", *SHARES]
    assert table["tweet"].tolist() == ["sad day", "", "good"]


def test_blank_lines_in_a_table_are_no_rows(run):
    table = predict(run, "new.csv", "id,text\n1,sad day\n   \n\n2,good\n")
    assert table["id"].tolist() == ["1", "2"]


def test_text_stays_text_in_a_spreadsheet_and_whole_in_parquet(run):
    lines = ["=1+1", "@user good", "+good", "-bad", "\t=2", "-1"]
    table = predict(run, "new.txt", "\n".join(lines))
    assert table["text"].tolist() == [*(f"'{line}" for line in lines[:-1]), "-1"]
    command("predict", run, "new.txt", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["text"].tolist() == lines


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "no rows"),
        ("1,good\nbad\n", ["--ids"], "Line 2 has no comma"),
        ("one,two\nso good,so bad\n", ["--text-column", "three"], "--text-column"),
        ("so good\nbad day\nmessage\nhappy\n", [], "Line 3 looks like the header"),
        ("text\ngood\n", ["-o", "new.csv"], "would overwrite"),
        ("text\ngood\n", ["-o", "out.xlsx"], "is no .csv or .parquet"),
    ],
)
def test_a_fault_names_its_cause(content, options, message, run):
    Path("new.csv").write_text(content)
    assert message in refusal("predict", run, "new.csv", *options)
    assert Path("new.csv").read_text() == content


@pytest.mark.parametrize(
    "piped",
    [
        "good, day\nbad\n",
        'user id,text\n1,"good, day"\n2,bad\n',
        '{"text": "good, day"}\n{"text": "bad"}',
    ],
)
def test_standard_input(piped, run):
    table = pd.read_csv(io.StringIO(command("predict", run, "-", input=piped)))
    assert table["text"].tolist() == ["good, day", "bad"]
