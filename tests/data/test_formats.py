import gzip
import io
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from tests.support.files import ROWS, artifact, read, saved
from winning_tickets.data import limits
from winning_tickets.data.read import read_labelled
from winning_tickets.errors import UserError

NUMBERED = [(text, int(label == "positive")) for text, label in ROWS]
TABLE = pd.DataFrame(NUMBERED, columns=["Text", "label"])
CLEAN = [(i, text, str(label)) for i, (text, label) in enumerate(NUMBERED)]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def with_a_far_cell():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(file)
    return file.getvalue()


def json_lines(table):
    return table.to_json(orient="records", lines=True).encode()


@pytest.mark.parametrize(
    ("ending", "content"),
    [
        ("parquet", TABLE.to_parquet()),
        ("parquet", TABLE.astype({"label": float}).assign(tags=[[1]] * len(ROWS)).to_parquet()),
        ("jsonl", json_lines(TABLE.assign(user=[{"id": 1}] * len(ROWS)))),
        (
            "JSONL.gz",
            gzip.compress(b"\xef\xbb\xbf" + json_lines(TABLE).replace(b"\n", b"\r\n\r\n")),
        ),
        ("json", TABLE.to_json(orient="records", indent=2).encode()),
        ("csv.gz", gzip.compress(saved(NUMBERED, encoding="utf-16"))),
        (
            "xlsx",
            workbook(notes=[["by me"]], tweets=[["My tweets"], [], ["text", "label"], *NUMBERED]),
        ),
    ],
    ids=range(7),
)
def test_every_format_reads_as_the_clean_csv(ending, content):
    assert read(content, ending) == CLEAN


@pytest.mark.parametrize(
    ("ending", "save"), [("parquet", pd.DataFrame.to_parquet), ("jsonl", json_lines)]
)
def test_missing_values_are_counted_and_positions_skip_no_record(ending, save):
    table = pd.DataFrame({"a": ["x", None, "z", "w"], "b": [1, 0, None, 0]})
    kept, counts = read_labelled(artifact(save(table), ending, text_column=0, label_column=1).files)
    assert (kept["label"].tolist(), counts["empty"]) == (["1", "0"], 2)


def test_json_records_may_lack_keys_and_end_in_half_an_emoji():
    records = [{"text": "no label"}, {"label": True, "text": "cut \ud83d"}, {"text": 7, "label": 0}]
    content = "\n".join(map(json.dumps, records)).encode()
    assert read(content, "jsonl") == [(1, "cut \N{REPLACEMENT CHARACTER}", "True"), (2, "7", "0")]


def test_one_file_a_class_has_a_text_a_line_whatever_it_holds():
    files = {1: 'text\r\n\r\n"a, b\tc\u2028d\r\n'.encode("utf-16"), -1: b"NA\n007"}
    expected = [(0, "NA", "-1"), (1, "007", "-1"), (2, "text", "1"), (3, '"a, b\tc\u2028d', "1")]
    assert read(files, "txt") == expected
    assert artifact(files, "txt").folder == artifact(dict(reversed(files.items())), "txt").folder


def test_a_class_s_file_may_be_a_table():
    files = {"good": b"id,tweet\n1,fine\n", "bad": b'text\n"so, so"\nawful\n'}
    expected = [(0, "so, so", "no"), (1, "awful", "no"), (2, "fine", "good")]
    assert read(files, labels={"Bad": "no"}) == expected


TWO_SHEETS = workbook(notes=[["by", "me"]], tweets=[["text", "label"], *NUMBERED])


def test_a_sheet_is_chosen_by_name():
    assert read(TWO_SHEETS, "xlsx", sheet="tweets") == CLEAN


@pytest.mark.parametrize(
    ("ending", "content", "settings", "message"),
    [
        ("xlsx", TWO_SHEETS, {}, "the sheets notes, tweets. Set data.sheet"),
        ("xlsx", TWO_SHEETS, {"sheet": "twets"}, "Did you mean tweets?"),
        ("xlsx", saved(), {}, "data.xlsx: It is damaged, or not what its ending says"),
        ("parquet", TABLE.to_parquet()[:-9], {}, "damaged"),
        ("csv.gz", gzip.compress(saved())[:-20], {}, "damaged"),
        ("jsonl", b'{"text": "a", "label": 1}\n{"text": "b",\n', {}, "Line 2 is not valid JSON"),
        ("json", b'[{"text": "a", "label": 1},\n\n{"text"}]', {}, "Line 3 is not valid JSON"),
        ("jsonl", b'{"text": "a", "label": [1, 2]}\n', {}, "Line 1 has a list in column 1"),
        ("jsonl", b'{"text": "%s", "label": 1}' % (b"a" * 1_000_001), {}, "Line 1 has a text of"),
        ("jsonl", b'{"text": "a", "label": %s}' % (b"1" * 5000), {}, "data.jsonl: Line 1 has"),
        ("jsonl", b'{"text": "a"}\n{"m": %s}' % (b"[" * 100_000), {}, "Line 2 has lists or"),
        ("xlsx", with_a_far_cell(), {}, "stray cell far from its table, at XFD1048576"),
    ],
    ids=range(12),
)
def test_what_is_broken_or_ambiguous_is_refused(ending, content, settings, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(content, ending, **settings)


LONG = [("a" * 1000, i % 2) for i in range(100)]


@pytest.mark.parametrize(
    ("ending", "content"),
    [
        ("csv", saved(LONG)),
        ("csv.gz", gzip.compress(saved(LONG))),
        ("parquet", pd.DataFrame(LONG, columns=["text", "label"]).to_parquet()),
        (
            "xlsx",
            workbook(a=[["text", "label"], *((f"{t}{i}", c) for i, (t, c) in enumerate(LONG))]),
        ),
    ],
    ids=range(4),
)
def test_the_limit_on_a_file_s_size_holds_for_what_it_unpacks_to(ending, content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50_000)
    with pytest.raises(UserError, match=rf"data\.{ending}: It holds more than"):
        read(content, ending)
    assert Path(f"data.{ending}").read_bytes() == content
