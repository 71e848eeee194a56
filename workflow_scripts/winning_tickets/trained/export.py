"""Exporting a run as a folder that plain `transformers` or ONNX Runtime loads."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from transformers import PreTrainedModel

from winning_tickets.errors import UserError
from winning_tickets.files import require, write_json
from winning_tickets.models.loading import order_outputs
from winning_tickets.models.shapes import fill_with_zeros
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.models.tokenizer import Tokenizer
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


def export(run_folder: Path, target: Path) -> Sizes:
    """Writes a folder for plain `transformers`."""
    return export_as("torch", StoredRun.open(run_folder), target).sizes


def export_as(
    format_: ExportFormat, run: StoredRun, target: Path, onnx_export: Path | None = None
) -> Exported:
    """`onnx_export` has the same run in the format onnx, which saves tracing and checking it."""
    trained = replace(TrainedModel.of_run(run), classes=run.exported_classes)
    with new_folder(target) as folder:
        model = _write_config_and_tokenizer(run, trained, folder)
        order_outputs(model, np.argsort(run.exported_outputs).tolist())
        weights = folder / (WEIGHTS if format_ == "torch" else ONNX_MODEL)
        if format_ == "torch":
            _write_for_transformers(run, model, weights)
        elif onnx_export:
            shutil.copyfile(onnx_export / ONNX_MODEL, weights)
        else:
            texts = [(text, text) for text in _EXAMPLE] if trained.pair else _EXAMPLE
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


def refuse_existing(target: Path) -> None:
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir()) or target == Path.cwd()):
        raise UserError(f"{target} exists already. Name a new folder.")


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A folder to fill, which appears as `target` whole or not at all."""
    refuse_existing(target)
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        # Use a subfolder, since the temporary folder itself is readable only by its owner.
        yield (folder := Path(scratch, "model"))
        folder.replace(target)


def _write_config_and_tokenizer(
    run: StoredRun, trained: TrainedModel, folder: Path
) -> PreTrainedModel:
    tokenizer = Tokenizer(trained.pretrained)
    model = trained.load(tokenizer.vocabulary.pad_id)
    config = model.config
    config.architectures = [type(model).__name__]
    # A given model's problem_type decides whether `pipeline` puts its score through a sigmoid.
    if trained.task.has_classes or not run.descends_from_a_given_model:
        config.id2label = dict(enumerate(trained.classes))
        config.label2id = {name: index for index, name in enumerate(trained.classes)}
        config.problem_type = trained.task.problem_type
    config.save_pretrained(folder)
    tokenizer.save(folder, trained.max_length)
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
    names = ("classes", "max_length", "cleaning_steps", "kind", "pair")
    settings = {name: value for name in names if (value := getattr(trained, name)) is not None}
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
