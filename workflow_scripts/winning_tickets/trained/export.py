"""Exporting a run as a folder that plain `transformers` loads."""

import shutil
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from winning_tickets.errors import UserError
from winning_tickets.files import require, write_json
from winning_tickets.models.loading import OFFLINE
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.stages.file_names import MASK, WEIGHTS
from winning_tickets.texts import Text, parts_of
from winning_tickets.trained.card import Sizes, model_card
from winning_tickets.trained.model import PIPELINE, TrainedModel
from winning_tickets.trained.predictor import open_predictor
from winning_tickets.trained.stored_run import StoredRun

# The default level of `gzip`, and the `wbits` that selects its file format.
_GZIP_LEVEL, _GZIP_FORMAT = 6, 31
_BLOCK = 1 << 24
# The run and its export both compute in fp32, and differ only in the order of their sums.
_LOGIT_TOLERANCE = 1e-3


def export(run_folder: Path, target: Path) -> Sizes:
    """`target` appears whole or not at all."""
    run = StoredRun.open(run_folder)
    trained = TrainedModel.of_run(run)
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir()) or target == Path.cwd()):
        raise UserError(f"{target} exists already. Name a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        # Use a subfolder, since the temporary folder itself is readable only by its owner.
        folder = Path(scratch, "model")
        _write_model(trained, folder)
        _write_pipeline(trained, folder)
        _verify(trained, folder)
        if "mask" in run.settings:
            shutil.copyfile(require(run.folder, MASK), folder / MASK)
        sizes = Sizes((folder / WEIGHTS).stat().st_size, _gzipped_size(folder / WEIGHTS))
        (folder / "README.md").write_text(model_card(run, trained, sizes), encoding="utf-8")
        folder.replace(target)
    return sizes


def _write_model(trained: TrainedModel, folder: Path) -> None:
    tokenizer = Tokenizer(trained.pretrained)
    model = trained.load(tokenizer.vocabulary.pad_id)
    config = model.config
    config.id2label = dict(enumerate(trained.classes))
    config.label2id = {name: index for index, name in enumerate(trained.classes)}
    config.architectures = [type(model).__name__]
    config.problem_type = trained.task.problem_type
    config.save_pretrained(folder)
    tokenizer.save(folder, trained.max_length)
    shutil.copyfile(trained.weights, folder / WEIGHTS)


def _write_pipeline(trained: TrainedModel, folder: Path) -> None:
    word_lists = {
        step: f"word_lists/{step}{file.suffix}" for step, file in trained.word_lists.items()
    }
    for step, name in word_lists.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(trained.word_lists[step], folder / name)
    names = ("classes", "max_length", "cleaning_steps", "kind", "pair")
    settings = {name: value for name in names if (value := getattr(trained, name)) is not None}
    # Record the sizes of files that would still load if truncated: vocabularies and word lists.
    files = (p for p in sorted(folder.rglob("*.*")) if p.suffix not in (".json", ".safetensors"))
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    write_json(folder / PIPELINE, settings | {"word_lists": word_lists, "sizes": sizes})


@torch.no_grad()
def _verify(trained: TrainedModel, folder: Path) -> None:
    """Loads the export as its users will, and compares its logits with the run's."""
    tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    model = AutoModelForSequenceClassification.from_pretrained(folder, **OFFLINE)
    # One text at a time, since some architectures let padding change their logits.
    with open_predictor(trained, "cpu") as predictor:
        probes = predictor.tokenizer.probe_texts(trained.max_length)
        texts: Sequence[Text] = list(pairwise(probes)) if trained.pair else probes
        expected = np.concatenate([predictor.logits([text]) for text in texts])
    inputs = (tokenizer(*parts_of(text), truncation=True, return_tensors="pt") for text in texts)
    logits = torch.cat([model(**one).logits for one in inputs]).double().numpy()
    # A score's rounding errors grow with its unit.
    unit = 1 if trained.task.has_classes else np.abs(expected).max()
    if not np.allclose(logits, expected, rtol=_LOGIT_TOLERANCE, atol=_LOGIT_TOLERANCE * unit):
        raise UserError(
            "In plain transformers, the model's logits differ from the run's by up to "
            f"{np.abs(logits - expected).max():.2g}, so nothing was exported. "
            "`winning-tickets predict` can still use the run's own folder."
        )


def _gzipped_size(path: Path) -> int:
    compressor = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    with path.open("rb") as file:
        size = sum(
            len(compressor.compress(block)) for block in iter(lambda: file.read(_BLOCK), b"")
        )
    return size + len(compressor.flush())
