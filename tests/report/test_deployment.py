import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.references import bounds_of
from tests.support.studies import copied, make, plan, publish_parts, run_of
from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.analysis.verdicts import non_inferiority, rows_to_decide
from winning_tickets.cluster.site import Site
from winning_tickets.errors import UserError
from winning_tickets.export.formats import onnx
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.leftovers import deletable
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.report.exhibits import shapes
from winning_tickets.report.handing_over import write_chosen_export
from winning_tickets.steps import write_report

pytestmark = pytest.mark.xdist_group("full")

MILLISECONDS = {"torch": 12, "onnx": 6, "onnx_int8": 3}


def timed(shipped, **edits):
    """A copy with invented times, by which a sparser model and a later format are faster."""
    study = copied(shipped, **edits)
    sparsities = {
        one.fingerprint: one.run.sparsity for one in study.only_dataset.analyses.latency.shipped
    }
    summary = study.summary(study.only_dataset.analyses.latency)
    for timing in summary["timings"]:
        timing["milliseconds"] = MILLISECONDS[timing["format"]] * (
            1 - sparsities[timing["shipped"]]
        )
    study.marker(study.only_dataset.analyses.latency).write_text(json.dumps(summary))
    return study


def answer_of(study):
    publish_parts(study, "deployment")
    return " ".join(Path("results/tables/deployment.txt").read_text().split())


def test_each_row_has_its_own_file_s_size_and_score(shipped):
    # At 99% the logits are all but equal, so int8 may change every prediction and be refused.
    table = judge_exports(shipped.only_dataset).query("target_sparsity < 0.99")
    assert (
        len(table) == len(table.groupby(["target_sparsity", "format", "batch_size"])) == 2 * 3 * 2
    )
    for row in table.itertuples():
        folder = shipped.results / row.export
        (weights,) = folder.glob("model.*")
        assert row.megabytes == weights.stat().st_size / 1e6
        rows = pd.read_parquet(folder.parent / "predictions.parquet").query(
            f"split == 'test' and format == '{row.format}' and batch_size == {row.batch_size}"
        )
        assert row.score == pytest.approx((rows["label"] == rows["prediction"]).mean())
        assert row.difference == pytest.approx(row.score - table["score"].iloc[0])
    for _, rows in table.groupby("batch_size"):
        assert list(rows["speedup"] * rows["milliseconds"]) == pytest.approx(
            [rows["milliseconds"].iloc[0]] * 6
        )


def test_one_seed_can_match_and_the_fastest_match_is_the_answer(shipped, settings):
    study = timed(shipped)
    answer = answer_of(study)
    assert re.search(
        r"40% of its layers' weights pruned \(structured\), as ONNX int8.*6\.7 times", answer
    )
    assert "the test rows confirm it" in answer
    assert "closest to a match is the model with 99% of" in answer
    assert "This assumes that the model was not fine-tuned on" in answer
    assert answer.endswith(f"{run_of(study, 'structured', 0.4).folder} DIR --format onnx_int8")
    write_report.main(Launch(study, Site()))
    assert "6.7 times as fast</dd>" in Path("results/report.html").read_text()
    assert "seed(s)" not in " ".join(study_warnings(study))

    write_chosen_export(study, Path("out"))
    table = judge_exports(study.only_dataset)
    chosen = study.results / table[table["fastest_match"]]["export"].iloc[0]
    assert Path("out/model.onnx").read_bytes() == (chosen / "model.onnx").read_bytes()
    assert "6.7 times as fast" in Path("out/README.md").read_text().replace("\\", "")


def test_the_test_rows_confirm_and_do_not_choose(shipped, settings):
    study = timed(shipped)
    artifact = next(
        one for _, one in study.only_dataset.analyses.shipped if one.run.sparsity == 0.4
    )
    rows = pd.read_parquet(path := study.folder(artifact) / "predictions.parquet")
    rows.loc[rows["split"] == "test", "prediction"] = "negative"
    rows.to_parquet(path)
    answer = answer_of(study)
    assert "matches the dense model is the model with 40% of" in answer
    assert "the test rows show a larger loss" in answer
    assert "recall fell clearly for: positive" in answer
    with pytest.raises(UserError, match="test rows show the chosen export to be worse"):
        write_chosen_export(study, Path("out"))
    assert not Path("out").exists()


def test_a_faster_export_that_matches_on_the_test_rows_alone_is_explained(shipped, settings):
    study = timed(shipped)
    assert "disagree" not in answer_of(study)
    artifact = next(
        one for _, one in study.only_dataset.analyses.shipped if one.run.sparsity == 0.4
    )
    rows = pd.read_parquet(path := study.folder(artifact) / "predictions.parquet")
    rows.loc[rows.eval("split == 'validation' and format == 'onnx_int8'"), "prediction"] = (
        "negative"
    )
    rows.to_parquet(path)
    pattern = r"disagree on the model with 40%[^.]* int8: it matches on the test rows, but is worse"
    assert re.search(pattern, answer_of(study))


def test_an_export_that_is_slower_than_the_parent_is_no_answer(shipped, settings, monkeypatch):
    for format_ in ("onnx", "onnx_int8"):
        monkeypatch.setitem(MILLISECONDS, format_, 13)
    study = timed(shipped)
    table = judge_exports(study.only_dataset)
    assert set(table[table["fastest_match"]]["format"]) == {"torch"}
    summary = study.summary(study.only_dataset.analyses.latency)
    for timing in summary["timings"]:
        timing["milliseconds"] = MILLISECONDS[timing["format"]]
    study.marker(study.only_dataset.analyses.latency).write_text(json.dumps(summary))
    assert "No faster export is shown" in answer_of(study)


def test_a_much_smaller_match_is_named_beside_the_fastest(shipped, settings, monkeypatch):
    monkeypatch.setitem(MILLISECONDS, "onnx_int8", 7)
    study = timed(shipped)
    artifact = next(
        one for _, one in study.only_dataset.analyses.shipped if one.run.sparsity == 0.4
    )

    def answer_if_int8_takes(size):
        # A tiny model's file is mostly its graph, so its real sizes say little.
        summary = study.summary(artifact)
        for format_, stored in summary["formats"].items():
            stored["bytes"] = size if format_ == "onnx_int8" else 4000
        study.marker(artifact).write_text(json.dumps(summary))
        return answer_of(study)

    assert "If size matters" not in answer_if_int8_takes(3500)
    answer = answer_if_int8_takes(1000)
    assert re.search(r"the smallest match is the model with 40%.*int8\. It is 2\.9 times", answer)


def test_too_few_rows_match_nothing_and_the_answer_says_how_many_would_do(shipped, settings):
    study = timed(shipped, margin=0.01)
    answer = answer_of(study)
    assert "No faster export is shown to stay within 1 point" in answer
    assert "closest to a match is the model with 40% of" in answer
    assert "validation rows would decide it. There are 4" in answer
    with pytest.raises(UserError, match="Nothing is shown to match"):
        write_chosen_export(study, Path("out"))
    assert not Path("out").exists()


@pytest.mark.parametrize(("lost", "gained"), [(10, 10), (11, 8), (18, 8)])
def test_the_rows_that_are_asked_for_would_decide(lost, gained):
    gains = np.array([-1.0] * lost + [1.0] * gained + [0.0] * (500 - lost - gained))[:, None]

    def verdict_on(copies):
        return non_inferiority(bounds_of(gains.repeat(copies, 0)), 0.01, can_match=True)

    copies = int(np.ceil(rows_to_decide(bounds_of(gains), 0.01, 500) / 500))
    assert verdict_on(copies // 3) == "undecided" != verdict_on(copies)


def test_equal_predictions_need_only_the_rows_of_the_guard(shipped, settings):
    table = judge_exports(timed(shipped, margin=0.01).only_dataset)
    (needed,) = set(table.query("format == 'onnx' and target_sparsity == 0")["rows_needed"])
    lower_on = {rows: bounds_of(np.zeros((rows, 1))).lower for rows in (290, int(needed))}
    assert lower_on[290] < -0.01 < lower_on[needed]
    assert needed < 330


def test_a_format_that_fails_is_left_out_with_a_warning(shipped, settings, monkeypatch):
    def refuse(*_):
        raise UserError("torch cannot write it.")

    monkeypatch.setattr(onnx, "write", refuse)
    study = copied(shipped, pruning={"methods": []})
    shutil.rmtree(study.folder(*study.only_dataset.analyses.latency.shipped))
    make(study, *study.only_dataset.analyses.latency.shipped, study.only_dataset.analyses.latency)
    assert "No faster export is shown" in answer_of(study)
    assert "lacks onnx_int8 for dense" in " ".join(study_warnings(study))


@pytest.mark.parametrize("was_stopped", [False, True])
def test_clean_deletes_the_exports_that_the_config_no_longer_has(was_stopped, shipped, settings):
    study = copied(shipped, pruning={"ratios": [0.4]})
    for marker in (
        study.results.glob("analyses/shipped-*0.99*/.finished.json") if was_stopped else []
    ):
        marker.unlink()
    for leftover in deletable(study):
        leftover.delete(study.results)
    kept = {study.folder(one) for one in study.only_dataset.analyses.latency.shipped}
    assert set(study.results.glob("analyses/*")) == kept


def test_it_is_part_of_all_only_with_structured_or_on_request(settings):
    def is_wanted(method, **deployment):
        edits = {"pruning": {"methods": [method]}, "deployment": deployment}
        return "deployment" in plan(settings | edits).only_dataset.analyses.wanted

    assert (is_wanted("structured"), is_wanted("structured", enabled=False)) == (True, False)
    assert (is_wanted("gradual"), is_wanted("gradual", enabled=True)) == (False, True)


def test_the_shapes_add_up_to_the_sparsity(shipped):
    for sparsity, layers in shapes.tabulate(shipped.only_dataset).groupby("target_sparsity"):
        left = (512 * layers["heads"] + 32 * layers["neurons"]).sum()
        assert (
            1 - left / 4096 == shipped.summary(run_of(shipped, "structured", sparsity))["sparsity"]
        )
