"""What a result may depend on, beside its settings."""

import platform
from importlib.metadata import version

import torch

from winning_tickets import __version__
from winning_tickets.files import Json
from winning_tickets.training.device import device_name, precision


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "transformers", "tokenizers", "numpy")}
    return {"winning_tickets": __version__, "python": platform.python_version(), **libraries}


def environment(device: torch.device) -> Json:
    return {
        "device": device_name(device),
        "precision": precision(device),
        "threads": torch.get_num_threads(),
        **library_versions(),
    }
