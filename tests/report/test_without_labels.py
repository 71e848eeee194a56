"""A given model is cut and judged on texts without labels, of which a few are labelled later."""

import math
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest

import winning_tickets
from tests.support.command import command
from tests.support.samples import FILLERS, MOODS, invented_rows
from tests.support.studies import (
    GIVEN,
    copied,
    edited,
    make,
    plan,
    publish_parts,
    wanted,
    write_yaml,
)
from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.artifacts.analyses import Inference
from winning_tickets.cluster.site import Site
from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.exhibits import wanted_parts
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.steps import view, write_report

pytestmark = pytest.mark.xdist_group("without labels")

BOUNDS = ["held_out_difference", "held_out_lower", "held_out_upper"]
TO_LABEL = Path("results/to_label.csv")
# Texts with a word of each mood, on which the parent is often wrong.
MIXED = [
    (f"={good} café, {filler} {bad}", "positive" if len(filler) % 2 else "negative")
    for good in MOODS["positive"]
    for bad in MOODS["negative"]
    for filler in FILLERS
]
ROWS = invented_rows(700)
LABELS = dict(ROWS + MIXED)


def finished_on(folder, settings, fine_tuned, with_labels):
    paths = {}
    for split, rows in {"train": ROWS[:300], "validation": ROWS[300:], "test": MIXED}.items():
        table, path = pd.DataFrame(rows, columns=["text", "label"]), str(folder / f"{split}.csv")
        table.iloc[:, : 1 + (split in with_labels)].to_csv(path, index=False)
        paths[split] = path if split in with_labels else {"texts": path}
    edits = {"results": str(folder / "results"), "models": [str(fine_tuned)], "margin": 0.05}
    edits |= {"data": {"path": paths}, "pruning": {"ratios": [0.4, 0.7]}, "split": None}
    study = plan(edited(edited(settings, GIVEN), edits | {"deployment": {"batch_sizes": 1}}))
    make(study, *(s for s in wanted(study) if not isinstance(s, Inference)))
    # The task is so easy that the cuts would never differ from their parent.
    for every, (_, shipped) in zip([41, 7], study.only_dataset.analyses.shipped[1:], strict=True):
        rows = pd.read_parquet(path := study.folder(shipped) / "predictions.parquet")
        others = rows["prediction"].map(dict(permutations(rows["prediction"].unique())))
        rows["prediction"] = rows["prediction"].mask(rows["id"] % every == 0, others)
        rows.to_parquet(path)
    return study


@pytest.fixture(scope="module")
def bare(base_settings, fine_tuned, tmp_path_factory):
    return finished_on(tmp_path_factory.mktemp("bare"), base_settings, fine_tuned, [])


@pytest.fixture
def asked(bare, settings):
    """to_label.csv, filled in."""
    publish_parts(copied(bare), "deployment")
    table = pd.read_csv(TO_LABEL)
    assert table["label"].isna().all()
    return table.assign(label=table["text"].str.removeprefix("'").map(LABELS))


def labelled(study, *files):
    edits = {"results": "results", "deployment": {"labelled": list(map(str, files))}}
    return plan(edited(study.config.model_dump(exclude_unset=True), edits))


def judged(study, *files):
    return judge_exports(labelled(study, *files).only_dataset)


def answer():
    return " ".join(Path("results/tables/answer.txt").read_text().split())


def test_agreement_is_known_and_scores_are_not(bare):
    table = judge_exports(bare.only_dataset)
    assert table[["score", "validation_score", "held_out_score", "ece"]].isna().all(axis=None)
    assert (table["held_out_rows"] == 400 + len(MIXED)).all()
    differing = (table["held_out_rows"] * (1 - table["agreement"])).round()
    assert differing.tolist() == table["rows_to_label"].tolist()
    assert table.query("rows_to_label > 0")["held_out_difference"].isna().all()
    parent = table.query("target_sparsity == 0").set_index("format")
    assert parent["exact"].to_dict() == {"torch": True, "onnx": True, "onnx_int8": False}
    assert set(parent["held_out_verdict"]) == {"matches"}
    assert table["chosen"].sum() == 1


def test_it_asks_for_the_texts_on_which_the_chain_differs_and_no_more(bare, asked):
    predicted = pd.concat(
        pd.read_parquet(bare.folder(one) / "predictions.parquet").query(
            "format == 'onnx_int8'" + " or format == 'torch'" * (not one.run.trains)
        )
        for one in bare.only_dataset.analyses.latency.shipped
    )
    differs = predicted.groupby("id")["prediction"].nunique() > 1
    assert list(asked) == ["id", "text", "label"]
    assert sorted(asked["id"]) == list(differs.index[differs]) != list(asked["id"])
    assert not asked["text"].str.startswith("=").any()
    assert f"to_label.csv has {len(asked)} of the 508 held-out texts" in answer()


def test_those_labels_give_the_bounds_of_all_labels(bare, asked, fine_tuned, tmp_path_factory):
    folder, splits = tmp_path_factory.mktemp("all"), ["validation", "test"]
    whole = finished_on(folder, bare.config.model_dump(exclude_unset=True), fine_tuned, splits)
    expected = judge_exports(whole.only_dataset).query("format == 'onnx_int8'")
    asked.to_csv("mine.csv", index=False)
    found = judged(bare, "mine.csv").query("format == 'onnx_int8'")
    columns = [*BOUNDS, "held_out_verdict", "agreement"]
    pd.testing.assert_frame_equal(found[columns], expected[columns], check_exact=True)
    assert expected["held_out_difference"].any()
    assert found["ece"].isna().all()
    assert expected["ece"].notna().all()


SAVED = {
    "sorted": lambda t: t.sort_values("text").to_csv("mine.csv", index=False),
    "european": lambda t: t.to_csv("mine.csv", index=False, sep=";", encoding="cp1252"),
    "lost accents": lambda t: t.to_csv("mine.csv", index=False, encoding="ascii", errors="replace"),
    "unicode": lambda t: t.to_csv("mine.csv", index=False, sep="\t", encoding="utf-16"),
    "notes": lambda t: t.assign(note="x")[["label", "note", "id", "text"]].to_csv("mine.csv"),
    "case": lambda t: t.assign(label=" " + t["label"].str.title()).to_csv("mine.csv", index=False),
    "a longer training file": lambda t: t.assign(id=t["id"] + 40).to_csv("mine.csv", index=False),
    "workbook": lambda t: t.to_excel("mine.xlsx", index=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_it_gives_the_same(way, bare, asked):
    asked.to_csv("plain.csv", index=False)
    SAVED[way](asked)
    found = judged(bare, *Path().glob("mine.*"))
    pd.testing.assert_frame_equal(found, judged(bare, "plain.csv"))


def test_blanks_widen_the_bounds(bare, asked):
    asked.to_csv("all.csv", index=False)
    asked.assign(label=asked["label"][::2]).to_csv("half.csv", index=False)
    none, half, all_ = (judged(bare, *files).iloc[-1] for files in ([], ["half.csv"], ["all.csv"]))
    assert none.held_out_lower < half.held_out_lower < all_.held_out_lower
    assert none.held_out_upper > half.held_out_upper > all_.held_out_upper
    assert math.isnan(half.held_out_difference)
    publish_parts(labelled(bare, "half.csv"), "deployment")
    assert f"{len(asked) // 2} of the texts to label are still blank" in answer()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.assign(label="good"), "'good', which is none of the model's classes"),
        (lambda t: t.assign(id=sorted(t["id"])), "only some of its columns were sorted"),
        (lambda t: t.assign(text="of other files"), "another text than its id"),
        (lambda t: t.assign(id=t["id"] * 9), "which no held-out text has"),
        (lambda t: t.drop(columns="id"), "lacks the columns id and label"),
        (lambda t: pd.concat([t, t.assign(label="negative")]), "Keep one of the two"),
    ],
)
def test_labels_that_would_mislead_are_refused(spoil, cause, bare, asked):
    spoil(asked).to_csv("mine.csv", index=False)
    with pytest.raises(UserError, match=f"mine.csv: .*{cause}"):
        judged(bare, "mine.csv")


def test_a_file_that_is_filled_in_where_it_lies_is_never_written_over(bare, asked):
    for rows in (asked, asked[:3]):
        rows.to_csv(TO_LABEL, index=False)
        content = TO_LABEL.read_bytes()
        publish_parts(labelled(bare), "deployment")
        assert TO_LABEL.read_bytes() == content
        assert TO_LABEL.with_stem("to_label-2").exists() == (len(rows) == 3)
    publish_parts(labelled(bare, TO_LABEL), "deployment")
    assert set(pd.read_csv("results/to_label-2.csv")["id"]) == set(asked["id"][3:])
    assert TO_LABEL.read_bytes() == content


def test_the_rest_of_the_study_claims_no_score(bare, settings):
    study = copied(bare)
    assert wanted_parts(study) == ["tickets", "deployment", "masks"]
    publish_parts(study, *wanted_parts(study))
    write_report.main(launch := Launch(study, Site()))
    for what in ("splits", "cleaned", "tokens"):
        view.main(launch, what)
    assert "needs labels for the validation" in Path("results/report.html").read_text()
    runs = winning_tickets.load().runs
    assert runs[["score", "accuracy", "validation_score"]].isna().all(axis=None)
    command("export", f"results/{runs['path'].iloc[-1]}", "out")
    assert "its scores are not known" in Path("out/README.md").read_text()
    assert "Agreement: " in answer()
    write_yaml(Path("config.yaml"), study.config.model_dump(exclude_unset=True))
    assert "finished" in command("status")
    command("clean", "--weights")
    command("partial")
    assert not study_warnings(study)


def test_one_held_out_file_may_have_labels_and_the_other_none(settings, fine_tuned, tmp_path):
    study = finished_on(tmp_path, settings, fine_tuned, ["validation"])
    publish_parts(study, *wanted_parts(study))
    table = judge_exports(study.only_dataset)
    assert (table["validation_score"].notna().all(), table["score"].isna().all()) == (True, True)
    assert set(pd.read_csv(TO_LABEL)["text"].str[1:]) <= set(dict(MIXED))


@pytest.mark.parametrize(
    "edits",
    [
        {"training": {"epochs": 1}},
        {"pruning": {"train_fraction": 0.5}},
        {"split": {"group_column": "customer"}},
    ],
)
def test_what_needs_labels_is_refused(edits, bare):
    with pytest.raises(UserError, match=r"train\.csv has no labels, which"):
        plan(edited(bare.config.model_dump(exclude_unset=True), edits))
