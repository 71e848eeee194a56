"""The files that `--profile slurm` reads in a study's folder."""

import os
from pathlib import Path

from winning_tickets.commands.run import WORKFLOW
from winning_tickets.files import write_bytes

PROFILE = "slurm"
_TEMPLATES = {
    "config.yaml": "config.yaml",
    "site.yaml": "site.example.yaml",
    "controller.sh": "controller.sh",
    ".gitignore": ".gitignore",
}


def write_profile() -> None:
    for name, template in _TEMPLATES.items():
        write_unless_there(Path(PROFILE, name), (WORKFLOW / PROFILE / template).read_bytes())


def write_unless_there(path: Path, content: bytes) -> None:
    if os.path.lexists(path):
        print(f"Kept  {path}")
    else:
        write_bytes(path, content)
        print(f"Wrote {path}")
