import io
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from typer.testing import CliRunner

from tests.support.command import command, refusal
from tests.support.hub import serve_hub
from tests.support.project import Project
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import edited, make, plan, run_of
from winning_tickets.cli import app
from winning_tickets.data.split_files import read_splits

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
    test = read_splits(study.folder(study.only_dataset.splits))["test"]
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


def test_signed_numbers_stay_numbers(run):
    numbers = ["-3,5", "-1e-05", "+1.234,50", "-12%", "-1 000", "-$4.99", "-.5"]
    formulas = ["-1+1", "-2e", "+1-cmd|a"]
    table = predict(run, "new.txt", "\n".join(numbers + formulas))
    assert table["text"].tolist() == [*numbers, *(f"'{cell}" for cell in formulas)]


@pytest.mark.parametrize(
    ("header", "reading"),
    [
        (["label", "Body", "comment"], {"text_column": "body"}),
        (["label", "body", "text"], {"text_column": 1, "label_column": 0}),
        (["label", "tweet", "note"], {}),
        (None, {"text_column": 1, "label_column": 0}),
    ],
)
def test_it_takes_the_column_that_it_was_trained_on(header, reading, settings):
    table = pd.DataFrame([(label, text, "checked") for text, label in invented_rows()])
    table.to_csv("old.csv", index=False, header=header or False)
    edits = {"data": {"path": "old.csv", **reading}, "pruning": {"methods": []}}
    study = make(plan(edited(settings, edits)))
    command("export", run := study.folder(run_of(study, "baseline")), "exported")
    table.to_csv(
        "new.csv", index=False, header=(header and ["label", header[1], "review"]) or False
    )
    for model in (run, "exported"):
        found = pd.read_csv(io.StringIO(command("predict", model, "new.csv")))
        assert (found["prediction"] == table[0]).mean() > 0.95
    Path("other.csv").write_text("words,id\nso very good,1\n")
    assert "--text-column" in refusal("predict", run, "other.csv")


def test_another_column_is_named(run):
    Path("new.csv").write_text("id,comment\n1,so good\n")
    said = CliRunner().invoke(app, ["predict", str(run), "new.csv"]).stderr
    assert "The column comment is read, and not text as in training" in said


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "json", "parquet"])
def test_memory_does_not_grow_with_the_file(ending, run, monkeypatch):
    for name in (
        "data.texts._CHARACTERS_IN_A_CHUNK",
        "data.decoding._BLOCK",
        "data.formats._BLOCK",
    ):
        monkeypatch.setattr(f"winning_tickets.{name}", 50_000)
    monkeypatch.setattr("winning_tickets.data.formats._PARQUET_ROWS_AT_ONCE", 8)
    path, peaks = f"new.{ending}", []
    for rows in (40, 40, 400):
        table = pd.DataFrame({"text": ['so "good"'] * rows, "more": "a b " * 2500})
        match ending:
            case "parquet":
                table.to_parquet(path, use_dictionary=False, write_batch_size=8, data_page_size=9)
            case "jsonl" | "json":
                table.to_json(path, orient="records", lines=ending == "jsonl")
            case _:
                table.to_csv(path, index=False, sep="," if ending == "csv" else "\t")
        tracemalloc.start()
        command("predict", run, path, "--output=out.parquet")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert pd.read_parquet("out.parquet")[list(table)].equals(table)
    # The last file is 3.6 MB larger.
    assert peaks[2] - peaks[1] < 1e6


def test_a_fault_in_the_last_row_shows_before_any_output(run, monkeypatch):
    monkeypatch.setattr("winning_tickets.export.labelling._CHUNK_ROWS", 2)
    Path("new.csv").write_text("id,text\n" + "1,good\n" * 30 + "2,bad,day\n")
    assert refusal("predict", run, "new.csv").startswith("new.csv: Line 32 has 3 columns")


def test_a_model_from_the_hub(fine_tuned, settings):
    shutil.copytree(fine_tuned, "own", ignore=shutil.ignore_patterns("winning_tickets.json"))
    Path("new.txt").write_text("so good\na sad day\n")
    with serve_hub("someone/moods", {"a" * 40: Path("own")}) as hub:
        project = Project(Path(), {"HF_ENDPOINT": hub, "HF_HOME": "cache"})
        project.call("predict", "someone/moods", "new.txt", "--output=out.csv")
    assert pd.read_csv("out.csv")["prediction"].tolist() == ["POSITIVE", "NEGATIVE"]
