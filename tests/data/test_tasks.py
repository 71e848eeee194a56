"""Reading pairs, scores, several labels, and texts whose labels are in another file."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.files import artifact, read, saved, split
from tests.support.samples import invented_rows
from tests.support.studies import plan
from winning_tickets.data.read import read_labelled
from winning_tickets.data.warnings import DataWarning, collected_warnings
from winning_tickets.errors import UserError

TEXTS = [text for text, _ in invented_rows(60)]
SETS = [("4", "27"), ("4",), (), ("0", "4", "27")] * 15
MULTI, SCORES = {"task": "multi_label"}, {"task": "regression"}


def with_labels(labels, header=("text", "label"), **dialect):
    return saved(list(zip(TEXTS, labels, strict=False)), header, **dialect)


def labels_of(*args, **settings):
    return [label for _, _, label in read(*args, **settings)]


def said(*args, **settings):
    """The warnings, or the error with the warnings before it."""
    try:
        with collected_warnings() as found:
            split(*args, **settings)
    except UserError as error:
        return str(error)
    return " ".join(map(str, found))


@pytest.mark.parametrize(
    "spell",
    [
        *(",".join, ", ".join, ";".join, "|".join, " ".join),
        *(
            lambda s: str(list(s)),
            lambda s: json.dumps([*map(int, s)]),
            lambda s: f"[ {' '.join(s)}]",
        ),
        lambda s: f"[{' '.join(map(repr, s))}]",
        lambda s: ",".join(reversed(s + s)),
        lambda s: str(set(s)),
        lambda s: str(list(np.array(s))),
        lambda s: json.dumps({label: int(label in s) for label in ("0", "4", "27")}),
        *(
            lambda s, kind=kind: str(np.array([str(n) in s for n in range(28)], kind))
            for kind in (bool, float)
        ),
    ],
)
def test_several_labels_in_one_cell(spell):
    assert labels_of(with_labels(map(spell, SETS)), **MULTI) == SETS


def test_several_labels_as_a_list_or_a_vector():
    table = pd.DataFrame({"text": TEXTS, "labels": [[*map(int, s)] for s in SETS]})
    assert labels_of(table.to_json(orient="records", lines=True).encode(), "jsonl", **MULTI) == SETS
    table["labels"] = [[1.0 * (str(n) in s) for n in range(28)] for s in SETS]
    table.to_parquet(file := io.BytesIO())
    assert labels_of(file.getvalue(), "parquet", **MULTI) == SETS


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("1.0", "0.0"), ("TRUE", "FALSE"), (1, "")])
@pytest.mark.parametrize("columns", [None, ["joy", "rage"], [2, 3]])
def test_several_labels_as_columns(yes, no, columns):
    rows = [(n, text, yes if n % 2 else no, yes if n % 3 else no) for n, text in enumerate(TEXTS)]
    content = saved(rows, ("id", "text", "Joy", "Rage"))
    found = labels_of(content, label_column=columns, text_column=1, **MULTI)
    assert found[:4] == [(), ("Joy", "Rage"), ("Rage",), ("Joy",)]
    assert len(found) == len(TEXTS)


def test_a_first_row_whose_combination_is_unique_is_no_header():
    content = with_labels(["27,0", *["0", "27", "4"] * 5], None)
    assert len(read(content, text_column=0, label_column=1, **MULTI)) == 16


def test_renaming_and_leaving_out_act_on_each_label():
    found = labels_of(with_labels(map(",".join, SETS)), labels={4: "joy", 27: None}, **MULTI)
    assert found[:4] == [("joy",), ("joy",), (), ("0", "joy")]


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        (["3.8", " -1", "2e1"], {}),
        (["3,8", "-1,0", "20"], {}),
        (["3.8", "low", "NA", "20"], {"labels": {"low": -1}}),
    ],
)
@pytest.mark.parametrize("header", [None, ("text", "score")])
def test_scores(cells, settings, header):
    content = with_labels(cells, header, delimiter=";")
    assert labels_of(content, text_column=0, label_column=1, **SCORES, **settings) == [3.8, -1, 20]


def test_a_row_of_totals_is_noticed():
    rows = [(text, n % 5 + 0.5) for n, text in enumerate(TEXTS)]
    with collected_warnings() as found:
        read(saved(rows), **SCORES)
        assert not found
        read(saved([*rows, ("Total", 150)]), **SCORES)
    assert "line 62" in str(found[0])
    assert "is the sum of those above" in str(found[0])


def test_a_text_with_two_scores_gets_their_mean():
    rows = [*((text, n) for n, text in enumerate(TEXTS)), (TEXTS[0].upper(), 5)]
    splits, dropped = split(saved(rows), **SCORES)
    assert pd.concat(splits.values()).set_index("id")["label"][0] == 2.5
    assert (dropped["duplicate"], dropped["conflicting"]) == (1, 0)


def test_a_pair_is_a_duplicate_only_of_the_same_two_texts_in_the_same_order():
    rows = [(text, "same", n % 2) for n, text in enumerate(TEXTS)]
    rows += [
        ("a b", "c", 0),
        ("a", "b c", 0),
        ("c", "a b", 0),
        ("A  b", "C", 0),
        ("", "c", 0),
        ("", "", 0),
    ]
    splits, dropped = split(saved(rows, ("a", "b", "label")), text_column=["a", "b"])
    assert (dropped["duplicate"], sum(map(len, splits.values()))) == (1, len(rows) - 2)
    assert list(splits["test"]) == ["id", "text", "text_pair", "label"]


@pytest.mark.parametrize(
    ("content", "settings", "advice"),
    [
        (with_labels(["4,27", "4", "27"] * 20), {}, "data.task: multi_label"),
        (with_labels(["['a']", "['a', 'b']", "[]"] * 20), {}, "data.task: multi_label"),
        (with_labels(["999", "1.036", "14.763"] * 20), SCORES, "marks thousands"),
        (
            saved(
                [(t, n % 2, "NA" if n == 5 else 0) for n, t in enumerate(TEXTS)], ("text", "a", "b")
            ),
            MULTI,
            "Line 7 has 'NA'",
        ),
        (with_labels(n / 7 for n in range(60)), {}, "data.task: regression"),
        (with_labels(range(60), ("text", "score")), {}, "data.task: regression"),
        (
            saved([(t, 0, n % 2) for n, t in enumerate(TEXTS)], ("text", "a", "b")),
            {},
            "multi_label",
        ),
        (saved([(t, t, 1) for t in TEXTS], ("premise", "hypothesis", "label")), {}, "For pairs"),
        (with_labels(["yes", "no"] * 30), SCORES, "data.task is regression"),
        (with_labels([0, 1] * 30), SCORES, "data.task: single_label"),
        (with_labels(["4,27", "4", "0,4,27"] * 20), SCORES, "multi_label"),
        (with_labels(["4,27", "4", "27"] * 20), SCORES, "data.task: multi_label"),
        (with_labels(["1,250", "300", "2,500"] * 20), SCORES, "thousands or decimals"),
        (with_labels(["yes", "no"] * 30), MULTI, "data.task to single_label"),
        (
            saved([(t, 0, -1) for t in TEXTS], ("text", "a", "b")),
            MULTI | {"label_column": ["a", "b"]},
            "where 0 or 1",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_task_names_the_setting(content, settings, advice):
    assert advice in said(content, **settings)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (("index", "sentence"), {"text_column": 3, "label_column": 1}),
        (("index", "a", "b", "sentence"), {"text_column": 3, "label_column": 0}),
    ],
)
def test_hidden_test_labels_point_to_the_dev_file(header, columns):
    train = saved([(n % 2, n % 2, "", text) for n, text in enumerate(TEXTS)], None, delimiter="\t")
    test = saved([[n] * len(header) for n in range(9)], header, delimiter="\t")
    assert "test: dev.tsv" in said({"train": train, "test": test}, "tsv", **columns)


def test_stray_quotes_in_a_pair_s_second_text_are_noticed():
    lines = [f"first {n},second {n},{n % 2}" for n in range(60)]
    lines[9], lines[30] = 'first,"second,1', 'first,second",0'
    assert "stray quote" in said("\n".join(["a,b,label", *lines]).encode(), text_column=["a", "b"])


def two_files(texts, labels, **data):
    Path("texts.txt").write_bytes(texts)
    Path("labels.txt").write_bytes(labels)
    path = {"train": {"texts": "texts.txt", "labels": "labels.txt"}}
    return plan({"data": {"path": path, **data}}).only_dataset.splits


def test_texts_and_labels_in_two_files_stay_in_step():
    splits = two_files(b'a, "b\r\n\r\nc\td\r\n', b"1\n0\n0\n\n")
    table, counts = read_labelled(splits.files)
    assert table[["id", "text", "label"]].to_numpy().tolist() == [
        [0, 'a, "b', "1"],
        [2, "c\td", "0"],
    ]
    assert counts["empty"] == 1
    assert two_files(b'a, "b\r\n\r\nc\td\r\n', b"0\n1\n1\n\n").fingerprint != splits.fingerprint
    with pytest.raises(UserError, match=r"3 lines, but labels\.txt has 2"):
        read_labelled(two_files(b"a\nb\nc\n", b"1\n0\n\n").files)
    with pytest.raises(UserError, match="has no columns"):
        two_files(b"a\n", b"1\n", text_column=[0, 1])


@pytest.mark.parametrize("task", ["single_label", "multi_label"])
def test_one_setting_leaves_out_the_rare_classes(task):
    labels = ["once", "twice", "twice", *["a", "b"] * 30]
    content = with_labels(labels if task == "single_label" else [f"{c},all" for c in labels])
    assert "split.min_class_rows: 3" in said(content, task=task)
    with pytest.warns(DataWarning, match=r"2 class\(es\): once, twice"):
        splits, dropped = split(content, split={"min_class_rows": 3}, task=task)
    assert set(pd.concat(splits.values())["label"].explode()) <= {"a", "b", "all"}
    assert dropped["rare_class"] == (3 if task == "single_label" else 0)


def test_the_task_is_part_of_the_splits_fingerprint_only_if_it_is_not_the_default():
    plain, named, other = (
        artifact(saved(), **task) for task in ({}, {"task": "single_label"}, MULTI)
    )
    assert plain.fingerprint == named.fingerprint != other.fingerprint
