"""The hardware and library versions that a result may depend on, beside its settings."""

import platform
from importlib.metadata import version

import torch

from winning_tickets import __version__
from winning_tickets.devices.compute import Compute
from winning_tickets.files import Json


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "transformers", "tokenizers", "numpy")}
    return {"winning_tickets": __version__, "python": platform.python_version(), **libraries}


def environment(compute: Compute) -> Json:
    return {
        "device": compute.name,
        "processor": torch.cpu.get_capabilities().get("cpu_name"),
        "precision": compute.precision,
        "threads": torch.get_num_threads(),
        **library_versions(),
    }
