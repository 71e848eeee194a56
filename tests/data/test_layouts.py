"""Files that are no plain table: labelled lines, single quotes, folders and other scripts."""

import csv
import re
import shutil
from pathlib import Path

import pytest

from tests.support.files import ROWS, as_rows, read, saved, split
from tests.support.samples import invented_rows
from tests.support.studies import plan
from winning_tickets.data.read import read_labelled
from winning_tickets.data.warnings import DataWarning, collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.plan.sources import remember_sources

ON_ONE_LINE = [row for row in ROWS if "\n" not in row[0]]


def numbered(rows):
    return [(i, *row) for i, row in enumerate(rows)]


@pytest.mark.parametrize("text", ["Totals:\n1,350 scones\nwhat a day", "Totals:\n1,350 scones"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.filterwarnings("ignore:.*may hold further rows")
def test_a_quoted_text_may_have_a_line_that_starts_with_a_number(text, order):
    rows = [*((t, str(i % 2)) for i, (t, _) in enumerate(ROWS)), (text, "1")]
    assert read(saved([row[::order] for row in rows], ("text", "label")[::order])) == numbered(rows)


@pytest.mark.parametrize("between", [b"0,plain\n", b",no label\n", b"0,100 days\n" * 3])
def test_rows_between_stray_quotes_are_noticed_when_the_label_comes_first(between):
    content = saved([(i % 2, text) for i, (text, _) in enumerate(ROWS)], ("label", "text"))
    with pytest.raises(UserError, match="seems to hold further rows"):
        read(content + b'1,"so\n' + between + b'0,he is 6"\n')


@pytest.mark.parametrize(
    ("prefix", "settings"),
    [
        ("__label__", {}),
        ("__label__", {"separator": " ", "label_column": 0, "text_column": 1}),
        ("", {"separator": " "}),
    ],
)
def test_a_label_a_space_and_a_text(prefix, settings):
    content = "".join(f"{prefix}{label} {text}\n" for text, label in ON_ONE_LINE).encode()
    assert read(content, "txt", **settings) == numbered(ON_ONE_LINE)


def test_several_fasttext_labels_stay_out_of_the_text():
    with pytest.warns(DataWarning, match="several labels"):
        rows = read(b"__label__a one\n__label__b two\n__label__a __label__b both\n", "txt")
    assert rows[-1] == (2, "both", "a,b")


def test_a_table_may_still_be_set_apart_by_spaces():
    content = b"Export of May\n" + saved(delimiter=" ")
    assert read(content, "txt", separator=" ") == numbered(ROWS)


def test_a_table_may_still_have_fasttext_s_labels():
    content = b"__label__1 ,one two\n__label__2 ,three\n__label__1 ,four\n"
    assert read(content, label_column=0, text_column=1)[0] == (0, "one two", "__label__1")


@pytest.mark.parametrize("settings", [{}, {"quoting": "'"}])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_single_quotes(quoting, settings):
    rows = [*ROWS, ("it's fine; or so", "positive")]
    assert read(saved(rows, delimiter=";", quotechar="'", quoting=quoting), **settings) == numbered(
        rows
    )


def test_apostrophes_in_a_plain_tsv_are_no_quotes():
    texts = ['"Great" is not the word', "'cause I said so", "plain", "keep on truckin'", "so"]
    rows = [(text, str(i % 2)) for i, text in enumerate(texts)]
    content = "".join(f"{text}\t{label}\n" for text, label in [("text", "label"), *rows])
    assert read(content.encode(), "tsv") == numbered(rows)


def test_an_unknown_separator_gets_its_setting_named():
    with pytest.raises(UserError, match=r"set data\.separator"):
        read(b"Well , to be fair , no .@negative\nfine , then , yes@positive\n", "txt")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("сегодня очень хорошая погода", "cp1251"),
        ("الطقس جميل جدا هذا اليوم", "cp1256"),
        ("今日はとても良い天気ですね", "shift_jis"),
        ("今天的天气非常好我们去公园", "gbk"),
    ],
)
def test_a_guessed_code_page_is_shown_with_the_setting_that_mends_it(text, encoding):
    rows = [(f"{text} {i}", str(i % 2)) for i in range(40)]
    with pytest.warns(DataWarning, match="makes line 2 read.*data.encoding"):
        read(saved(rows, encoding=encoding))
    assert read(saved(rows, encoding=encoding), encoding=encoding) == numbered(rows)


@pytest.mark.parametrize("text", ["It was déjà vu all over again", "på väg", "Ça va, déjà été là"])
def test_a_short_western_file_reads_right(text):
    with pytest.warns(DataWarning):
        assert read({"a": text.encode("cp1252"), "b": b"x"}, "txt")[0][1] == text


@pytest.mark.parametrize("text", ["今天的天气非常好", "un café très chaud"])
def test_a_stray_byte_in_utf8_is_found(text):
    content = saved([(f"{text} {i}", i % 2) for i in range(40)]) + b"caf\xe9,1\n"
    with pytest.raises(UserError, match="Line 42 cannot be read as utf-8"):
        read(content)


NATIVE = {
    "cp1251": "Этот фильм оказался очень хорошим, и мы посмотрели фильм ещё раз",
    "koi8-r": "Поезд снова опоздал, и весь день был испорчен",
    "cp1250": "Pociąg znów się spóźnił, więc cały dzień był zły",
    "iso8859-2": "Świetna jakość, już więcej nie będę się spóźniać",
    "gbk": "这部电影非常好看\uff0c我们昨天晚上又看了一遍",
    "shift_jis": "この映画はとても面白かったので、もう一度見ました",
}


@pytest.mark.parametrize(("encoding", "text"), NATIVE.items(), ids=NATIVE)
def test_code_pages_of_other_languages_read_right(encoding, text):
    rows = [(f"{text} {i}", str(i % 2)) for i in range(20)]
    with pytest.warns(DataWarning):
        assert read(saved(rows, encoding=encoding)) == numbered(rows)


@pytest.mark.parametrize(("encoding", "text"), NATIVE.items(), ids=NATIVE)
def test_so_does_one_such_row_among_english_ones(encoding, text):
    rows = [*((f"it was a plain day {i}", str(i % 2)) for i in range(200)), (text, "1")]
    with pytest.warns(DataWarning):
        assert read(saved(rows, encoding=encoding))[-1][1] == text


def test_a_code_page_is_told_by_a_row_far_into_the_file():
    rows = [*((f"a plain day {i}", str(i % 2)) for i in range(90_000)), ("un café très chaud", "1")]
    with pytest.warns(DataWarning, match="line 90002"):
        assert read(saved(rows, encoding="cp1252"))[-1][1] == "un café très chaud"


def test_a_number_with_a_trailing_zero_is_the_same_class_unless_it_is_renamed():
    content = b"text,label\na,0.5\nb,0.50\nc,1.20\n"
    with pytest.warns(DataWarning, match="0.50 is read as 0.5"):
        assert [row[2] for row in read(content)] == ["0.5", "0.5", "1.20"]
    assert [row[2] for row in read(content, labels={"0.50": "x"})] == ["0.5", "x", "1.20"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test": b"id,text\n1,a\n"}, "test.csv: The test file has no column of labels"),
        ({"test": b"text,label\na,-1\nb,-1\n"}, "The test file has only the label '-1'"),
    ],
)
def test_a_test_file_without_labels_is_sent_to_predict(files, message):
    with pytest.raises(UserError, match=f"{message}.*winning-tickets predict"):
        split({"train": saved(), **files})


def test_every_class_that_is_too_small_is_named():
    with pytest.raises(UserError, match="as have 29 other classes") as error:
        split(saved([*invented_rows(100), *((f"text {i}", f"rare{i}") for i in range(30))]))
    assert str(error.value).count(": null") == 30


def test_scores_are_named_as_the_cause_of_tiny_classes():
    rows = [(f"text {i}", f"{min(i // 3, 90) / 100}") for i in range(272)] + [("last", "0.99")]
    with pytest.raises(UserError, match="labels look like scores"), collected_warnings():
        split(saved(rows))


def test_sections_that_differ_by_a_zero_stay_apart():
    with pytest.warns(DataWarning, match="3.10 and 3.1 are read as two classes"):
        assert [row[2] for row in read(b"text,label\na,3.1\nb,3.10\n")] == ["3.1", "3.10"]


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"neg/2.txt": "bad\r\nday\r\n", "neg/1.txt": "awful", "pos/1.txt": "\ufeffcafé\n"}
    for name, text in (files | {"README": "of the data", "pos/.DS_Store": "\0"}).items():
        Path("tree", name).parent.mkdir(exist_ok=True, parents=True)
        Path("tree", name).write_bytes(text.encode())


@pytest.mark.parametrize("path", ["tree", {"pos": "tree/pos", "neg": "tree/neg"}])
def test_a_folder_for_each_class(path, tree):
    study = plan({"data": {"path": path}})
    rows = [("awful", "neg"), ("bad\nday", "neg"), ("café", "pos")]
    assert as_rows(read_labelled(study.only_dataset.splits.files)[0]) == numbered(rows)

    remember_sources(study.results, study.sources)
    Path("tree/pos/1.txt").rename("tree/neg/3.txt")
    assert plan({"data": {"path": path}}).only_dataset.splits != study.only_dataset.splits
    shutil.rmtree("tree")
    assert plan({"data": {"path": path}}).only_dataset.splits == study.only_dataset.splits


def test_a_class_s_folder_may_be_a_link(tree):
    Path("tree/pos").rename("elsewhere")
    Path("tree/pos").symlink_to("../elsewhere")
    table, _ = read_labelled(plan({"data": {"path": "tree"}}).only_dataset.splits.files)
    assert set(table["label"]) == {"neg", "pos"}


def test_a_folder_of_splits_is_not_taken_for_one_of_classes(tree):
    with pytest.raises(UserError, match=re.escape("tree/neg/1.txt lies deeper")):
        read_labelled(plan({"data": {"path": "."}}).only_dataset.splits.files)
