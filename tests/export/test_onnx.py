import io
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from transformers import AutoConfig, AutoTokenizer

from tests.support.command import command, predicted_by_card, refusal
from tests.support.samples import CUT_FAMILIES
from tests.support.studies import edited, make, plan, run_of
from winning_tickets.data.split_files import read_splits
from winning_tickets.errors import UserError
from winning_tickets.export.formats import onnx as onnx_format
from winning_tickets.export.formats import onnx_int8
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.verifying import tokenized
from winning_tickets.export.writing import export_as
from winning_tickets.plan.formats import EXPORT_FORMATS


def run_in(settings, model, method):
    edits = {
        "models": [str(model)],
        "precision": "fp32",
        "training": {"epochs": 1, "max_length": 12},
        "pruning": {"methods": method, "ratios": 0.6, "controls": [], "structured": {"epochs": 1}},
    }
    study = make(plan(edited(settings, edits)))
    return study, study.folder(run_of(study, method, 0.6))


@pytest.mark.parametrize("family", [*CUT_FAMILIES, "albert"])
def test_onnx_runtime_gives_the_run_s_logits_for_any_batch(family, settings, tiny_model):
    method = "structured" if family in CUT_FAMILIES else "one_shot"
    study, run = run_in(settings, tiny_model(family), method)
    command("export", run, "out", "--format", "onnx")
    texts = pd.concat(read_splits(study.folder(study.only_dataset.cleanings["light"])).values())
    rows = pd.read_parquet(run / "predictions.parquet").merge(texts, on="id")
    shutil.rmtree("results")

    session = onnxruntime.InferenceSession("out/model.onnx")
    tokenizer = AutoTokenizer.from_pretrained("out")
    for batch in (rows[:1], rows[1:3], rows):
        inputs = tokenizer(list(batch["text"]), padding=True, truncation=True, return_tensors="np")
        (logits,) = session.run(["logits"], dict(inputs))
        np.testing.assert_allclose(logits, np.stack(batch["logits"]), atol=1e-4)
    by_card = predicted_by_card(Path("out"), rows["text"])
    assert [row["prediction"] for row in by_card] == rows["prediction"].tolist()
    assert not Path("out/model.safetensors").exists()
    assert b"winning_tickets" not in Path("out/model.onnx").read_bytes()


@pytest.mark.parametrize("family", ["albert", "bert"])
def test_a_traced_model_in_int8_gives_a_text_the_same_logits_in_any_batch(
    family, settings, tiny_model
):
    """BERT is traced too if no operator stands for its activation."""
    folder = Path(shutil.copytree(tiny_model(family), "own"))
    AutoConfig.from_pretrained(folder, hidden_act="mish").save_pretrained(folder)
    _, run = run_in(settings, "./own", "structured" if family == "bert" else "one_shot")
    command("export", run, "out", "--format", "onnx_int8")
    runtime, texts = onnx_int8.open_runtime(Path("out")), ["bad", "the soup was so very good"]
    alone = [runtime.logits(tokenized(Path("out"), [text])) for text in texts]
    np.testing.assert_array_equal(runtime.logits(tokenized(Path("out"), texts)), np.vstack(alone))


def test_a_family_that_torch_cannot_trace_gets_a_message(settings, tiny_model):
    _, run = run_in(settings, tiny_model("xlnet"), "one_shot")
    assert "type xlnet as ONNX" in refusal("export", run, "out", "--format=onnx")
    assert not Path("out").exists()


@pytest.fixture
def exports(shipped):
    """The run at 40%, and the folder with its export in each format."""
    run = run_of(shipped, "structured", 0.4)
    artifact = next(one for one in shipped.only_dataset.analyses.latency.shipped if one.run == run)
    return shipped.folder(run), shipped.folder(artifact)


@pytest.mark.xdist_group("full")
def test_in_int8_only_segments_and_positions_stay_floats(exports):
    loop = onnx.load(exports[1] / "onnx_int8/model.onnx").graph.node[-1]
    weights = onnx.helper.get_node_attr_value(loop, "body").initializer
    matrices = [onnx.numpy_helper.to_array(w) for w in weights if sum(n > 1 for n in w.dims) > 1]
    assert [m.shape for m in matrices if m.dtype != np.int8] == [(2, 16), (64, 16)]
    _words, *matrices = (matrix for matrix in matrices if matrix.dtype == np.int8)
    # Twice a weight times an activation of 255 must fit 16 bits, for processors without VNNI.
    assert max(abs(m.astype(int)).max() for m in matrices) <= 64
    assert "it changes 0 of the run's" in (exports[1] / "onnx_int8/README.md").read_text()


@pytest.mark.xdist_group("full")
@pytest.mark.parametrize("format_", ["onnx", "onnx_int8"])
def test_predict_and_explain_read_the_folder(format_, exports, settings):
    def predicted(folder, lines):
        return pd.read_csv(io.StringIO(command("predict", folder, "-", input=lines)))

    shutil.copytree(exports[1] / format_, "out")
    lines = "so GOOD\n\nthe soup is very awful today\n"
    found = predicted("out", lines)
    # The export has the given model's names, which are the run's in capitals.
    of_run = predicted(exports[0], lines)[::2]
    assert list(found["prediction"][::2]) == list(of_run["prediction"].str.upper())
    assert list(found["probability_POSITIVE"][::2]) == pytest.approx(
        list(of_run["probability_positive"]), abs=0.02
    )
    pd.testing.assert_frame_equal(found[:1], predicted("out", "so GOOD\n"), atol=2e-6, rtol=0)
    assert "Predicted: POSITIVE" in command("explain", "out", "so good", "--perturbations=100")
    assert "runs on the CPU" in refusal("explain", "out", "so good", "--device=cuda")
    Path("out/model.onnx").write_bytes(Path("out/model.onnx").read_bytes()[:-9])
    assert "damaged" in refusal("explain", "out", "so good")


@pytest.mark.xdist_group("full")
@pytest.mark.parametrize("spoilt", ["always", "in batches", "by int8"])
def test_an_export_that_differs_from_its_run_is_refused(spoilt, exports, settings, monkeypatch):
    logits, is_quantized = onnx_format.OnnxRuntime.logits, []

    def wrong(runtime, inputs):
        is_spoilt = {"always": True, "in batches": len(inputs["input_ids"]) > 1}
        return logits(runtime, inputs) * (-1 if is_spoilt.get(spoilt, is_quantized) else 1)

    monkeypatch.setattr(onnx_format.OnnxRuntime, "logits", wrong)
    monkeypatch.setattr(onnx_int8, "write", lambda *_: is_quantized.append(True))
    # Only what is traced anew is compared by its logits.
    traced = exports[1] / "onnx" if spoilt == "by int8" else None
    cause = "changes 4. of the run's" if spoilt == "by int8" else "logits differ"
    with pytest.raises(UserError, match=cause):
        export_as(EXPORT_FORMATS["onnx_int8"], StoredRun.open(exports[0]), Path("out"), traced)
    assert not list(Path().iterdir())


def test_a_model_too_large_for_one_file_gets_a_message(finished, settings, monkeypatch):
    monkeypatch.setattr(onnx_format, "_LARGEST_FILE", 1000)
    run = finished.folder(finished.only_dataset.baselines[0].run)
    assert "one ONNX file holds 2" in refusal("export", run, "out", "--format", "onnx")


def test_the_card_s_lines_truncate_on_the_tokenizer_s_side(settings, tiny_model):
    folder = Path(shutil.copytree(tiny_model("bert"), "left"))
    AutoTokenizer.from_pretrained(folder, truncation_side="left").save_pretrained(folder)
    _, run = run_in(settings, "./left", "structured")
    command("export", run, "out", "--format", "onnx")
    end = "so very good " * 4
    long, short, start = predicted_by_card(Path("out"), ["bad " * 20 + end, end, "bad " * 20])
    assert long == short != start
