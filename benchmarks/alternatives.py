"""Exports of DistilBERT for SST-2 beside what a user would pick instead, by score, time and size.

Each NAME=FOLDER is an export in onnx_int8. Those of one name are seeds, and count by their mean.
The parent in transformers, the parent in OpenVINO's int8 and a Model2Vec classifier are made here:

    pip install openvino nncf model2vec skeletoken datasets

All run in their own libraries, one text at a time on one thread, on all held-out rows.
"""

import csv
import os
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import pandas as pd
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullLocator
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from winning_tickets.export.timing import Work, time_in_turns
from winning_tickets.report.names import three_digits, two_digits

# Keeps OpenVINO from sending telemetry, and tokenizers on the thread that is timed.
os.environ |= {"CI": "true", "TOKENIZERS_PARALLELISM": "false"}

PARENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
STATIC_FROM = "sentence-transformers/all-MiniLM-L6-v2"
REFERENCE = "Parent in transformers"
CALIBRATION_TEXTS, TIMED_TEXTS = 300, 128
FIGURE = Path(__file__).parents[1] / "docs/images/alternatives.png"


class Contender(NamedTuple):
    # None if the model takes the text itself.
    tokenize: Callable[[str], Any] | None
    classify: Callable[[Any], int]
    megabytes: float

    def __call__(self, text: str) -> int:
        return self.classify(self.tokenize(text) if self.tokenize else text)


def read(*paths: Path) -> pd.DataFrame:
    options = {"sep": "\t", "names": ["text", "label"], "quoting": csv.QUOTE_NONE}
    return pd.concat([pd.read_csv(path, **options) for path in paths], ignore_index=True)


def tokenizing(model: str | Path, names: list[str]) -> Callable[[str], dict]:
    tokenizer = AutoTokenizer.from_pretrained(model).backend_tokenizer
    tokenizer.no_padding()
    fields = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}

    def tokenize(text: str) -> dict:
        encoded = tokenizer.encode(text)
        return {name: np.array([getattr(encoded, fields[name])], np.int64) for name in names}

    return tokenize


def in_transformers() -> Contender:
    model = AutoModelForSequenceClassification.from_pretrained(PARENT)

    @torch.inference_mode()
    def classify(inputs: dict) -> int:
        return model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits.argmax().item()

    tokenize = tokenizing(PARENT, ["input_ids", "attention_mask"])
    return Contender(tokenize, classify, 4 * model.num_parameters() / 1e6)


def in_onnx_runtime(folder: Path) -> Contender:
    options, file = onnxruntime.SessionOptions(), folder / "model.onnx"
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    tokenize = tokenizing(folder, [given.name for given in session.get_inputs()])
    return Contender(
        tokenize, lambda x: session.run(None, x)[0].argmax(), file.stat().st_size / 1e6
    )


def in_openvino(train: pd.DataFrame, folder: Path) -> Contender:
    import nncf
    import openvino

    tokenize, file = tokenizing(PARENT, ["input_ids", "attention_mask"]), folder / "parent.xml"
    if not file.exists():
        parent = AutoModelForSequenceClassification.from_pretrained(PARENT)
        example = {k: torch.from_numpy(v) for k, v in tokenize("a fine film").items()}
        sample = nncf.Dataset(
            list(train["text"].sample(CALIBRATION_TEXTS, random_state=0)), tokenize
        )
        converted = openvino.convert_model(parent, example_input=example)
        quantized = nncf.quantize(converted, sample, model_type=nncf.ModelType.TRANSFORMER)
        openvino.save_model(quantized, file)
    settings = {"INFERENCE_NUM_THREADS": 1, "PERFORMANCE_HINT": "LATENCY"}
    request = openvino.Core().compile_model(file, "CPU", settings).create_infer_request()
    size = file.with_suffix(".bin").stat().st_size / 1e6
    return Contender(tokenize, lambda inputs: request.infer(inputs)[0].argmax(), size)


def in_model2vec(train: pd.DataFrame, folder: Path) -> Contender:
    from model2vec.distill import distill
    from model2vec.inference import StaticModelPipeline
    from model2vec.train import StaticModelForClassification

    if not (folder := folder / "model2vec").exists():
        classifier = StaticModelForClassification.from_static_model(model=distill(STATIC_FROM))
        classifier.fit(list(train["text"]), list(train["label"].astype(str)))
        classifier.to_pipeline().save_pretrained(str(folder))
    pipeline = StaticModelPipeline.from_pretrained(folder)
    size = (folder / "model.safetensors").stat().st_size / 1e6
    return Contender(None, lambda text: int(pipeline.predict([text])[0]), size)


def measured(contenders: list[tuple[str, Contender]], held_out: pd.DataFrame) -> pd.DataFrame:
    texts, cases = list(held_out["text"].sample(TIMED_TEXTS, random_state=0)), {}
    for n, (_, contender) in enumerate(contenders):
        cases[n, "with tokenizer"] = Work([partial(contender, t) for t in texts], len(texts))
        if contender.tokenize:
            calls = [partial(contender.classify, contender.tokenize(t)) for t in texts]
            cases[n, "alone"] = Work(calls, len(texts))
    timings = time_in_turns(cases)
    right = [held_out["text"].map(contender) == held_out["label"] for _, contender in contenders]
    rows = []
    for name in dict(contenders):
        seeds = [n for n, (own, _) in enumerate(contenders) if own == name]
        gain = np.mean([right[n] for n in seeds], axis=0) - right[0]
        alone = np.mean([timings.get((n, "alone"), [np.nan] * 3) for n in seeds], axis=0)
        rows.append(
            dict(zip(["ms", "low", "high"], alone, strict=True))
            | {"name": name, "seeds": len(seeds), "accuracy": right[0].mean() + gain.mean()}
            | {"points": 100 * gain.mean(), "half_interval": 164.5 * gain.sem()}
            | {"with_tokenizer": np.mean([timings[n, "with tokenizer"][0] for n in seeds])}
            | {"megabytes": np.mean([contenders[n][1].megabytes for n in seeds])}
        )
    return pd.DataFrame(rows).set_index("name")


def print_table(table: pd.DataFrame) -> None:
    print("| Model | Seeds | Accuracy | Points | MB | ms | With tokenizer | Speed-up |")
    print("|---|--:|--:|---|--:|---|--:|--:|")
    for row in table.itertuples():
        points = f"{row.points:+z.1f} ± {row.half_interval:.1f}" if row.Index != REFERENCE else ""
        ms, speedup = "", ""
        if row.ms > 0:
            ms = f"{two_digits(row.ms)} ({two_digits(row.low)} to {two_digits(row.high)})"
            speedup = two_digits(table["ms"][REFERENCE] / row.ms)
        cells = [row.Index, row.seeds, f"{row.accuracy:.3f}", points, three_digits(row.megabytes)]
        print("|", *(f"{cell} |" for cell in [*cells, ms, two_digits(row.with_tokenizer), speedup]))


def draw(table: pd.DataFrame) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    axes_of = {"with_tokenizer": "Milliseconds for a text, with the tokenizer", "megabytes": "MB"}
    for axes, (column, label) in zip(panels, axes_of.items(), strict=True):
        axes.axhline(-1, color="#333333", linestyle=":", linewidth=1)
        for marker, (name, row) in zip("x+spPh^vDo*", table.iterrows(), strict=False):
            is_ours = name.startswith(("narrow", "structured"))
            color = {"n": "#332288", "s": "#882255"}[name[0]] if is_ours else "#777777"
            look = {"color": color, "marker": marker, "linestyle": "none", "elinewidth": 0.7}
            axes.errorbar(row[column], row["points"], row["half_interval"], label=name, **look)
        axes.set(xscale="log", xlabel=label)
        axes.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())
        axes.grid(color="#E0E0E0", linewidth=0.5)
    panels[0].set_ylabel("Points of accuracy over the parent")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right", frameon=False)
    figure.savefig(FIGURE, dpi=150)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sst2", type=Path, help="The folder with train.tsv, dev.tsv and test.tsv.")
    parser.add_argument("exports", nargs="*", metavar="NAME=FOLDER")
    parser.add_argument("--keep", type=Path, default="alternatives", help="For what is made here.")
    args = parser.parse_args()
    torch.set_num_threads(1)
    args.keep.mkdir(exist_ok=True)
    train = read(args.sst2 / "train.tsv")
    exports = (given.rsplit("=", 1) for given in args.exports)
    contenders = [
        (REFERENCE, in_transformers()),
        ("Parent in OpenVINO", in_openvino(train, args.keep)),
        *((name, in_onnx_runtime(Path(folder))) for name, folder in exports),
        ("Model2Vec", in_model2vec(train, args.keep)),
    ]
    table = measured(contenders, read(args.sst2 / "dev.tsv", args.sst2 / "test.tsv"))
    table.to_csv(args.keep / "alternatives.csv")
    print_table(table)
    draw(table)


if __name__ == "__main__":
    main()
