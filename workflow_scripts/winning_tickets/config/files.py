"""From config files and overrides to one checked config."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from winning_tickets.config.schema import merged, read_yaml
from winning_tickets.config.study import Config
from winning_tickets.errors import UserError
from winning_tickets.files import Json

DEFAULT_FILE = Path("config.yaml")


def load_config(files: Sequence[Path], overrides: Mapping[str, Any]) -> Config:
    """Merge `files` (config.yaml by default) in order, and then apply `overrides`."""
    values: Json = {}
    for file in files or [DEFAULT_FILE]:
        values = merged(values, read_config_file(file))
    return Config.check(merged(values, overrides), "Config error")


def read_config_file(file: Path) -> Json:
    if not file.is_file():
        raise UserError(
            f"There is no config file {file}. `winning-tickets init` writes config.yaml; "
            "--configfile names another, and goes after any targets."
        )
    return read_yaml(file)
