import json
import os
import re
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import studies
from tests.support.command import command
from tests.support.references import bounds_of
from tests.support.samples import write_csv
from tests.support.studies import copied, make, plan, publish_parts, run_of
from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.analysis.verdicts import non_inferiority, rows_to_decide
from winning_tickets.cluster.site import Site
from winning_tickets.commands.shrinking_steps import finish
from winning_tickets.errors import UserError
from winning_tickets.export.formats import onnx
from winning_tickets.jobs.ending import results_text
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.leftovers import deletable
from winning_tickets.plan.exhibits import wanted_parts
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.report.exhibits import shapes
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
    return " ".join(Path("results/tables/answer.txt").read_text().split())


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


def test_a_time_has_its_range_and_its_tokenizer_unless_an_earlier_release_took_it(
    shipped, settings
):
    table = judge_exports(shipped.only_dataset)
    assert table.eval("0 < milliseconds_low <= milliseconds <= milliseconds_high").all()
    assert table.eval("milliseconds < milliseconds_with_tokenizer").all()
    study = timed(shipped)
    assert re.search(r"1\.8 ms a text \([\d.]+ to [\d.]+; [\d.]+ with the tok", answer_of(study))
    marker = study.marker(study.only_dataset.analyses.latency)
    marker.write_text(re.sub(r'"milliseconds_(\w+)"', r'"\1"', marker.read_text()))
    assert "1.8 ms a text at batch size 1" in answer_of(study)


def test_one_seed_can_match_and_the_fastest_match_is_the_answer(shipped, settings):
    study = timed(shipped)
    answer = answer_of(study)
    assert re.search(
        r"40% of its layers' weights cut out \(structured\), as ONNX int8.*6\.7 times", answer
    )
    assert "It is shown to lose less than the margin of 20 points" in answer
    assert "testing ends at the model with 99% of" in answer
    assert "This assumes that the model was not fine-tuned on" in answer
    assert answer.endswith(f"{run_of(study, 'structured', 0.4).folder} DIR --format onnx_int8")
    write_report.main(Launch(study, Site()))
    assert "6.7 times as fast</strong>" in (page := Path("results/report.html").read_text())
    assert f"ONNX Runtime, in timing</dt><dd>{version('onnxruntime')}" in page
    assert "Give `seeds`" not in " ".join(study_warnings(study))

    finish(study, Path("out"))
    table = judge_exports(study.only_dataset)
    chosen = study.results / table[table["chosen"]]["export"].iloc[0]
    assert Path("out/model.onnx").read_bytes() == (chosen / "model.onnx").read_bytes()
    assert "6.7 times as fast" in Path("out/README.md").read_text().replace("\\", "")


def spoil(study, sparsity, rows_to_spoil):
    (artifact,) = (o for _, o in study.only_dataset.analyses.shipped if o.run.sparsity == sparsity)
    rows = pd.read_parquet(path := study.folder(artifact) / "predictions.parquet")
    rows.loc[rows.eval(rows_to_spoil), "prediction"] = "negative"
    rows.to_parquet(path)


def test_all_held_out_rows_choose_and_the_old_columns_keep_to_their_split(shipped, settings):
    spoil(study := timed(shipped), 0.4, "split == 'test'")
    row = judge_exports(study.only_dataset).query("target_sparsity == 0.4").iloc[-1]
    assert (row.validation_verdict, row.verdict, row.fastest_match) == ("matches", "worse", True)
    assert row.held_out_rows == row.rows + row.validation_rows
    assert row.held_out_difference == pytest.approx(
        np.average(
            [row.difference, row.validation_difference], weights=[row.rows, row.validation_rows]
        )
    )
    assert "Use the unpruned model, as ONNX int8." in answer_of(study)


def test_nothing_matches_after_the_first_miss(shipped, settings):
    spoil(study := timed(shipped), 0, "format == 'onnx_int8'")
    table = judge_exports(study.only_dataset)
    assert (table.query("target_sparsity == 0.4")["held_out_lower"] > -0.2).all()
    assert table.query("held_out_verdict == 'matches'")["exact"].all()
    answer = answer_of(study)
    assert "Use the unpruned model, as ONNX." in answer
    assert "Next, " not in answer


def test_a_text_that_is_in_both_held_out_files_counts_once(shipped, settings):
    study = timed(shipped)
    validation, test = (
        pd.read_parquet(study.folder(study.only_dataset.splits) / f"{name}.parquet")
        for name in ("validation", "test")
    )
    test.loc[:9, "text"] = validation["text"][:10].str.upper()
    test.to_parquet(study.folder(study.only_dataset.splits) / "test.parquet")
    rows = judge_exports(study.only_dataset)["held_out_rows"]
    assert set(rows) == {len(validation) + len(test) - 10}


@pytest.mark.parametrize(
    ("milliseconds", "sparsity", "words"),
    [(7, 0, "Use the unpruned model, as ONNX."), (2, 0.4, "Use the"), (1, 0.99, "is not shown to")],
)
def test_a_budget_takes_the_largest_within_it(milliseconds, sparsity, words, shipped, settings):
    study = timed(shipped, deployment={"max_milliseconds": milliseconds})
    assert words in answer_of(study)
    (row,) = judge_exports(study.only_dataset).query("chosen").itertuples()
    assert row.target_sparsity == sparsity
    finish(study, Path("out"))
    assert (
        Path("out/model.onnx").read_bytes()
        == Path("results", row.export, "model.onnx").read_bytes()
    )


def test_nothing_is_written_that_is_over_the_budget(shipped, settings):
    study = timed(shipped, deployment={"max_megabytes": 1e-4})
    assert "No export is within the budget" in answer_of(study)
    with pytest.raises(UserError, match="out was not written"):
        finish(study, Path("out"))


def test_each_offer_s_command_gives_a_card_with_the_table(shipped, settings, capsys):
    answer_of(study := timed(shipped))
    finish(study, Path("out"))
    command(*re.search("2: winning-tickets (.*)", capsys.readouterr().out)[1].split())
    assert "This file is number 2 in the table" in (card := Path("DIR/README.md").read_text())
    assert all("| ECE |" in text for text in (card, Path("out/README.md").read_text()))


def test_an_output_is_replaced_only_while_it_is_as_it_was_written(shipped, settings):
    answer_of(study := timed(shipped))
    for _ in range(2):
        finish(study, Path("out"))
    Path("out/mine.txt").write_text("notes")
    with pytest.raises(UserError, match="exists already"):
        finish(study, Path("out"))
    assert Path("out/mine.txt").exists()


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
    assert "no faster export is shown" in answer_of(study)


@pytest.mark.parametrize(
    ("milliseconds", "size", "chosen"),
    [(7, 1000, "onnx_int8"), (8, 1000, "onnx"), (7, 3990, "onnx")],
)
def test_of_equally_fast_matches_the_smaller_is_chosen(
    milliseconds, size, chosen, shipped, settings, monkeypatch
):
    monkeypatch.setitem(MILLISECONDS, "onnx_int8", milliseconds)
    study = timed(shipped)
    spoil(study, 0.4, "split == 'test'")
    # A tiny model's file is mostly its graph, so its real sizes say little.
    for exports in study.only_dataset.analyses.latency.shipped:
        summary = study.summary(exports)
        for format_, stored in summary["formats"].items():
            stored["bytes"] = size if format_ == "onnx_int8" else 4000
        study.marker(exports).write_text(json.dumps(summary))
    table = judge_exports(study.only_dataset)
    assert table[table["chosen"]][["format", "target_sparsity"]].to_numpy().tolist() == [
        [chosen, 0]
    ]
    assert answer_of(study).endswith(f"--format {chosen}")


@pytest.mark.parametrize("is_timed", [True, False])
def test_the_printed_command_gives_the_file_whose_figures_are_printed(
    is_timed, shipped, full, settings
):
    study = timed(shipped) if is_timed else copied(full)
    answer, arguments = studies.answer_of(study, "tickets", *["deployment"] * is_timed)
    command(*arguments)
    test = pd.read_parquet(study.folder(study.only_dataset.splits) / "test.parquet")
    write_csv(Path("test.csv"), test[["text", "label"]].to_numpy())
    command("predict", "DIR", "test.csv", "--output=labelled.parquet")
    predicted = pd.read_parquet("labelled.parquet")["prediction"].str.lower()
    assert f"Test accuracy: {(predicted == test['label'].str.lower()).mean():.3f} " in answer
    (weights,) = Path("DIR").glob("model.*")
    printed = float(re.search(r"Size: ([\d.]+) MB", answer)[1])
    # Where nothing was exported before, the size leaves out the file's header of a few kB.
    assert printed == pytest.approx(
        weights.stat().st_size / 1e6, rel=0.005, abs=0 if is_timed else 0.005
    )
    assert re.search("## Evidence\n\nUse the model with", Path("DIR/README.md").read_text())


def test_a_file_that_is_not_the_judged_one_gets_no_evidence(shipped, settings):
    study = timed(shipped)
    _, arguments = studies.answer_of(study, "deployment")
    table = judge_exports(study.only_dataset)
    (study.results / table[table["chosen"]]["export"].item() / "model.onnx").write_bytes(b"other")
    command(*arguments)
    assert "Evidence" not in Path("DIR/README.md").read_text()


def test_another_config_s_answer_makes_this_one_s_tables_stale(shipped, settings):
    study = timed(shipped)
    (stamp := study.stamp("tickets")).parent.mkdir(parents=True)
    stamp.touch()
    publish_parts(study, "deployment")
    assert stamp.exists()
    publish_parts(plan(study.config.model_dump(exclude_unset=True) | {"margin": 0.3}), "deployment")
    assert not stamp.exists()


def test_with_too_few_rows_an_exact_export_still_matches(shipped, settings):
    study = timed(shipped, margin=0.01)
    answer = answer_of(study)
    assert "Use the unpruned model, as ONNX." in answer
    assert re.search(r"about 3\d0 held-out rows would decide it", answer)
    finish(study, Path("out"))
    assert Path("out/model.onnx").exists()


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
    assert "no faster export is shown" in answer_of(study)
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
    analyses = study.only_dataset.analyses
    kept = set(map(study.folder, [*analyses.latency.shipped, *analyses.bags_of_words.values()]))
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


def test_exports_that_were_timed_unasked_decide_the_page_too_and_keep_their_weights(
    shipped, settings
):
    study = timed(shipped, deployment={"enabled": False})
    assert "deployment" in wanted_parts(study)
    run = study.results / judge_exports(study.only_dataset).query("chosen")["path"].item()
    spare = [leftover.path for leftover in deletable(study, lambda _: set())]
    assert run / "model.safetensors" not in spare
    study.marker(study.only_dataset.analyses.latency).unlink()
    assert "deployment" not in wanted_parts(study)


def test_a_page_from_before_the_timing_is_called_old(shipped, settings):
    study = timed(shipped)
    publish_parts(study, "deployment")
    for name in ("report", "deployment"):
        study.stamp(name).parent.mkdir(parents=True, exist_ok=True)
        study.stamp(name).touch()
    (study.results / "report.html").touch()
    assert "Report: " in results_text(study)
    os.utime(study.stamp("report"), (1, 1))
    (study.results / "tables/answer.txt").unlink()
    assert "report.html is still that of an earlier start" in results_text(study)
