"""Exporting a run as a folder that plain `transformers` or ONNX Runtime loads."""

import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from transformers import PreTrainedModel

from winning_tickets.files import Json, require, write_json
from winning_tickets.jobs.new_folders import new_folder
from winning_tickets.models.loading import order_outputs, with_one_logit
from winning_tickets.models.shapes import fill_with_zeros
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.settings.values import ExportFormat
from winning_tickets.stages.file_names import MASK, MODEL_CARD, ONNX_MODEL, PIPELINE, WEIGHTS
from winning_tickets.trained.card import Exported, Sizes, model_card
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.onnx_files import quantize, write_onnx
from winning_tickets.trained.stored_run import StoredRun
from winning_tickets.trained.verifying import tokenized, verify_logits, verify_predictions

# The default level of `gzip`, and the `wbits` that selects its file format.
_GZIP_LEVEL, _GZIP_FORMAT = 6, 31
_BLOCK = 1 << 24
# What ONNX is traced on. A batch of one text, or without padding, would be taken for the rule.
_EXAMPLE = ["a", "a b c d e", "a b"]
_STORED_FIELDS = ("classes", "max_length", "cleaning_steps", "kind")


def export(run_folder: Path, target: Path) -> Sizes:
    """Writes a folder for plain `transformers`."""
    return export_as("torch", StoredRun.open(run_folder), target).sizes


def export_as(
    format_: ExportFormat, run: StoredRun, target: Path, onnx_export: Path | None = None
) -> Exported:
    """`onnx_export` has the same run in the format onnx, which saves tracing and checking it."""
    head, trained = run.exported_head, TrainedModel.of_run(run)
    trained = replace(trained, classes=head.classes(run.task))
    with new_folder(target) as folder:
        model = _write_config_and_tokenizer(run, trained, folder)
        weights = folder / (WEIGHTS if format_ == "torch" else ONNX_MODEL)
        if format_ == "torch":
            _write_for_transformers(run, model, weights)
        elif onnx_export:
            shutil.copyfile(onnx_export / ONNX_MODEL, weights)
        else:
            texts = [(text, text) for text in _EXAMPLE] if trained.columns.is_pair else _EXAMPLE
            write_onnx(model, tokenized(folder, texts), weights)
        if not onnx_export:
            verify_logits(run, folder, format_)
        agreement = None
        if format_ == "onnx_int8":
            quantize(weights)
            agreement = verify_predictions(run, folder)
        _write_pipeline(trained, folder, format_)
        may_compress = format_ == "torch" or "mask" in run.settings
        sizes = Sizes(weights.stat().st_size, _gzipped_size(weights) if may_compress else None)
        exported = Exported(run, format_, sizes, agreement)
        (folder / MODEL_CARD).write_text(model_card(exported, trained, folder), encoding="utf-8")
    return exported


def _write_config_and_tokenizer(
    run: StoredRun, trained: TrainedModel, folder: Path
) -> PreTrainedModel:
    """Returns the model, with its outputs as the config names them."""
    tokenizer, head = trained.tokenizer(), run.exported_head
    model = trained.load(tokenizer.vocabulary.pad_id)
    order_outputs(model, np.argsort(head.outputs_for(run.task)).tolist())
    if head.has_one_logit_for(run.task):
        with_one_logit(model)
    config = model.config
    config.architectures = [type(model).__name__]
    config.id2label = dict(enumerate(head.names))
    config.label2id = {name: index for index, name in enumerate(head.names)}
    # With one output, a given model's problem_type decides whether `pipeline` applies a sigmoid.
    is_own = run.descends_from_a_given_model and len(head.names) == 1
    if not is_own:
        config.problem_type = trained.task.problem_type
    config.save_pretrained(folder)
    tokenizer.save(folder)
    return model


def _write_for_transformers(run: StoredRun, model: PreTrainedModel, weights: Path) -> None:
    if run.is_cut:
        fill_with_zeros(model)
        model.config.save_pretrained(weights.parent)
    save_tensors(weights, model.state_dict())
    if "mask" in run.settings:
        shutil.copyfile(require(run.folder, MASK), weights.with_name(MASK))


def _write_pipeline(trained: TrainedModel, folder: Path, format_: ExportFormat) -> None:
    word_lists = {
        step: f"word_lists/{step}{file.suffix}" for step, file in trained.word_lists.items()
    }
    for step, name in word_lists.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(trained.word_lists[step], folder / name)
    settings: Json = {name: getattr(trained, name) for name in _STORED_FIELDS}
    is_pair, texts, width = trained.columns
    settings |= {"pair" if is_pair else "text_column": texts, "table_width": width}
    settings |= {} if format_ == "torch" else {"format": format_}
    # Record the sizes of files that might still load if truncated, such as vocabularies.
    files = (p for p in sorted(folder.rglob("*.*")) if p.suffix not in (".json", ".safetensors"))
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    write_json(folder / PIPELINE, settings | {"word_lists": word_lists, "sizes": sizes})


def _gzipped_size(path: Path) -> int:
    compressor = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    with path.open("rb") as file:
        size = sum(
            len(compressor.compress(block)) for block in iter(lambda: file.read(_BLOCK), b"")
        )
    return size + len(compressor.flush())
