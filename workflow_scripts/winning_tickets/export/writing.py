"""Exporting a run as a folder: its weights in one format, its tokenizer and its card."""

import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from transformers import PreTrainedModel

from winning_tickets.artifacts.file_names import MODEL_CARD, PIPELINE
from winning_tickets.errors import UserError, first_line
from winning_tickets.export.card import Exported, Sizes, model_card
from winning_tickets.export.formats import exporter
from winning_tickets.export.runtime import Agreement, Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.files import Json, write_json
from winning_tickets.files.new_folders import new_folder
from winning_tickets.models.loading import order_outputs, with_one_logit
from winning_tickets.plan.formats import TORCH, Format

# The default level of `gzip`, and the `wbits` that selects its file format.
_GZIP_LEVEL, _GZIP_FORMAT = 6, 31
_BLOCK = 1 << 24
_STORED_FIELDS = ("classes", "max_length", "cleaning_steps", "kind")


def export_as(
    format_: Format, run: StoredRun, target: Path, source: Path | None = None
) -> Exported:
    """`source` has the run in the format that this one is `made_from`, if that is at hand."""
    head, trained = run.exported_head, TrainedModel.of_run(run)
    trained = replace(trained, classes=head.classes(run.task))
    with new_folder(target) as folder:
        model = _write_config_and_tokenizer(run, trained, folder)

        def write(own: Format) -> Agreement | None:
            module = exporter(own)
            module.write(model, run, folder / own.weights_file)
            return module.verify(run, _opened(own, folder), folder)

        if format_.made_from and source:
            shutil.copy(source / format_.made_from.weights_file, folder)
        elif format_.made_from:
            write(format_.made_from)
        agreement, weights = write(format_), folder / format_.weights_file
        _write_pipeline(trained, folder, format_)
        may_compress = format_ is TORCH or run.has_mask
        sizes = Sizes(weights.stat().st_size, _gzipped_size(weights) if may_compress else None)
        exported = Exported(run, format_, sizes, agreement)
        (folder / MODEL_CARD).write_text(model_card(exported, trained, folder), encoding="utf-8")
    return exported


def _opened(format_: Format, folder: Path) -> Runtime:
    try:
        return exporter(format_).open_runtime(folder)
    except Exception as error:
        raise UserError(
            f"As {format_.label}, the model fails ({first_line(error)}), so nothing was exported."
        ) from None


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
    is_own = run.was_fine_tuned_elsewhere and len(head.names) == 1
    config.update({"problem_type": head.problem_type if is_own else trained.task.problem_type})
    config.save_pretrained(folder)
    tokenizer.save(folder)
    return model


def _write_pipeline(trained: TrainedModel, folder: Path, format_: Format) -> None:
    word_lists = {
        step: f"word_lists/{step}{file.suffix}" for step, file in trained.word_lists.items()
    }
    for step, name in word_lists.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(trained.word_lists[step], folder / name)
    settings: Json = {name: getattr(trained, name) for name in _STORED_FIELDS}
    is_pair, texts, width = trained.columns
    settings |= {"pair" if is_pair else "text_column": texts, "table_width": width}
    settings |= {} if format_ is TORCH else {"format": format_.name}
    # Record the sizes of files that might still load if truncated, such as vocabularies.
    files = (p for p in sorted(folder.rglob("*.*")) if p.suffix not in (".json", ".safetensors"))
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    write_json(folder / PIPELINE, settings | {"word_lists": word_lists, "sizes": sizes})


def _gzipped_size(path: Path) -> int:
    compressor = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")
        size = sum(len(compressor.compress(block)) for block in blocks)
    return size + len(compressor.flush())
