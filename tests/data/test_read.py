import csv
import re

import pytest

from tests.support.files import ROWS, artifact, as_rows, read, saved
from tests.support.samples import invented_rows
from winning_tickets.data.read import read_labelled
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import sorted_classes


@pytest.mark.parametrize(
    "content",
    [
        saved(),
        saved(delimiter=";"),
        saved(delimiter="\t"),
        saved(quoting=csv.QUOTE_ALL, lineterminator="\n"),
        saved(quoting=csv.QUOTE_ALL, lineterminator="\r"),
        saved(encoding="utf-8-sig"),
        saved(encoding="utf-16"),
        saved(encoding="cp1252"),
        saved([*ROWS[:3], (), ("", ""), *ROWS[3:], ()]),
        saved(above=[("My tweets",), ("Exported in May", ""), ()]),
        saved(header=(" Tweet", "SENTIMENT ")),
        saved([(i, *row) for i, row in enumerate(ROWS)], header=("", "text", "label")),
        saved([(t, f" {c.title()}" if i % 3 else c) for i, (t, c) in enumerate(ROWS)]),
    ],
    ids=range(13),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert read(content) == [(i, *row) for i, row in enumerate(ROWS)]


@pytest.mark.parametrize("header", [None, ("words", "mood"), (0, 1)])
def test_columns_by_position_work_with_and_without_a_header(header):
    assert read(saved(header=header), text_column=0, label_column=1) == read(saved())


def test_six_columns_without_a_header_lose_no_row():
    rows = [(4 * (i % 2), i, "May", "NO_QUERY", "ann", f"text {i}" * bool(i)) for i in range(9)]
    content = saved(rows, header=None, quoting=csv.QUOTE_ALL)
    table, counts = read_labelled(artifact(content, text_column=5, label_column=0).files)
    assert as_rows(table)[0] == (1, "text 1", "4")
    assert counts == {"read": 9, "empty": 1, "left_out": 0}


def test_the_paper_s_layout_needs_no_setting():
    content = b"tweet;sentiment\none, two;1\nthree;-1.000000\nfour;+1\n"
    assert read(content) == [(0, "one, two", "1"), (1, "three", "-1"), (2, "four", "1")]


def test_stray_quotes_in_an_unquoted_tsv_lose_no_row():
    rows = [('"an open quote', "negative"), *invented_rows(30), ('a 5" nail', "positive")]
    content = "".join(f"{text}\t{label}\n" for text, label in [("text", "label"), *rows])
    assert [row[1:] for row in read(content.encode())] == rows


def test_two_stray_quotes_do_not_join_the_rows_between_them():
    content = b'text\tlabel\n"open\t0\nplain\t1\nclosed"\t0\n'
    assert [text for _, text, _ in read(content)] == ['"open', "plain", 'closed"']


def test_a_quoted_tsv_cell_may_hold_tabs_and_lines():
    rows = [("Nice.\n\tSecond paragraph", "positive"), *ROWS]
    assert read(saved(rows, delimiter="\t"), "tsv")[0] == (0, *rows[0])


def test_a_quote_far_down_a_tsv_is_read_as_one_near_its_top():
    rows = [*invented_rows(3000), ('she said "no"', "negative")]
    assert read(saved(rows, delimiter="\t"))[-1][1] == 'she said "no"'


def test_labels_are_renamed_and_left_out_and_every_row_is_counted():
    content = b"text,label\na,0\nb,4.0\nc,2\n,4\ne,\nf,4\ng,Other\n"
    table, counts = read_labelled(artifact(content, labels={2: None, 4: "good"}).files)
    assert as_rows(table) == [(0, "a", "0"), (1, "b", "good"), (5, "f", "good"), (6, "g", "Other")]
    assert counts == {"read": 7, "empty": 2, "left_out": 1}


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (saved([*invented_rows(30), ("a", "b", "c")]), {}, "Line 32 has 3 columns"),
        (saved(invented_rows(30)) + b'"open,positive\r\n', {}, "Line 32 has a stray"),
        (b"text,tweet,label\na,b,1\n", {}, "data.text_column: more than one column"),
        (b"words,mood\na,1\n", {}, "0 'words', 1 'mood'. Set data.text_column"),
        (saved(), {"label_column": "mood"}, "data.label_column: there is no 'mood'"),
        (saved(), {"label_column": 2}, "data.label_column: there is no 2"),
        (saved(), {"label_column": "text"}, "are one column"),
        (saved(encoding="cp1252"), {"encoding": "utf-8"}, "Set data.encoding"),
        (b"text,label\n", {}, "no rows of data"),
        (b"", {}, "data.csv: It has no rows"),
        (saved([*invented_rows(30), ("a\0b", "positive")]), {}, "Line 32 has a NUL"),
        (b"My export\ntext,y\na,1\n", {"separator": ","}, "label_column: no column has a usual"),
        (saved() + b'"so,positive\nhe is 6",negative\n', {}, "on line 40 seems to hold further"),
        (b"one text\nand another\n", {}, "for one file a class"),
        (saved([*ROWS, ("a" * 1_000_001, "positive")]), {}, "Line 40 has a text of more than"),
    ],
    ids=range(15),
)
def test_what_is_broken_or_ambiguous_is_refused_with_its_cause(content, settings, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(content, **settings)


def test_classes_are_ordered_so_that_the_positive_one_is_last():
    assert sorted_classes(["1", "-1"]) == ["-1", "1"]
    assert sorted_classes(["10", "2"]) == ["2", "10"]
    assert sorted_classes(["Positive", "negative"]) == ["negative", "Positive"]
