"""Fetch a pretrained model, and make sure that it loads before any job waits for a GPU."""

from dataclasses import asdict
from pathlib import Path

from winning_tickets.errors import UserError, first_line
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.study.stages import PRETRAINED, Pretrained
from winning_tickets.training.fetch import fetch_from_folder, fetch_from_hub
from winning_tickets.training.models import initial_model
from winning_tickets.training.tokenizer import Tokenizer


def make(_launch: Launch, pretrained: Pretrained, folder: Path) -> Json:
    files = folder / PRETRAINED
    if pretrained.hub_name:
        # Beside the folder, so that a model that is deleted comes back the same.
        pin = folder.with_name(f"{folder.name}.commit")
        commit = fetch_from_hub(pretrained.hub_name, files, pin)
    else:
        commit = None
        fetch_from_folder(Path(str(pretrained.path)).expanduser(), str(pretrained.sha256), files)

    name = pretrained.hub_name or pretrained.path
    try:
        vocabulary = Tokenizer(files).vocabulary
        model = initial_model(files, classes=2, seed=0, pad_id=vocabulary.pad_id)
    except (UserError, ValueError, OSError, ImportError) as error:
        cause = first_line(error)
        raise UserError(f"models: {name} does not load as a text classifier. {cause}.") from None
    return {
        "commit": commit,
        "vocabulary": asdict(vocabulary),
        "parameters": model.num_parameters(),
        "prunable_parameters": sum(weight.numel() for weight in prunable_weights(model).values()),
        "files": sorted(path.name for path in files.iterdir()),
    }
