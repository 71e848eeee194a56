"""A run as a folder that plain `transformers` loads."""

import shutil
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from winning_tickets.errors import UserError
from winning_tickets.files import require, write_json
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.stages.file_names import MASK, WEIGHTS
from winning_tickets.trained.card import Sizes, model_card
from winning_tickets.trained.model import PIPELINE, TrainedModel
from winning_tickets.trained.stored_run import StoredRun
from winning_tickets.trained.verify import verify_export

# What `gzip` uses by default, in its container.
_GZIP_LEVEL, _GZIP_FORMAT = 6, 31
_BLOCK = 1 << 24


def export(run_folder: Path, target: Path) -> Sizes:
    """`target` appears whole or not at all."""
    run = StoredRun.open(run_folder)
    trained = TrainedModel.of_run(run)
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir()) or target == Path.cwd()):
        raise UserError(f"{target} exists already. Name a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        # One level down, since only its owner may read a temporary folder.
        folder = Path(scratch, "model")
        _write_model(trained, folder)
        _write_pipeline(trained, folder)
        verify_export(trained, folder)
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
    settings = {
        name: getattr(trained, name) for name in ("classes", "max_length", "cleaning_steps")
    }
    # Vocabularies and word lists that are cut short would still load. JSON shows it by itself.
    files = (p for p in sorted(folder.rglob("*.*")) if p.suffix not in (".json", ".safetensors"))
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    write_json(folder / PIPELINE, settings | {"word_lists": word_lists, "sizes": sizes})


def _gzipped_size(path: Path) -> int:
    packer = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    with path.open("rb") as file:
        size = sum(len(packer.compress(block)) for block in iter(lambda: file.read(_BLOCK), b""))
    return size + len(packer.flush())
