"""A cluster's own settings. None of them changes a result."""

from pathlib import Path
from typing import Self

from pydantic import ConfigDict, PositiveInt

from winning_tickets.config.schema import Section, read_yaml

SITE_FILE = Path("slurm/site.yaml")


class Queue(Section):
    """Where one kind of job is submitted, and any time and memory that override the estimates."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    minutes: PositiveInt | None = None
    max_minutes: PositiveInt | None = None
    memory_mb: PositiveInt | None = None

    def without(self, *keys: str) -> Self:
        return self.model_copy(update=dict.fromkeys(keys))


class Site(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    account: str | None = None
    constraint: str | None = None
    gpu_type: str | None = None
    train: Queue = Queue()
    prepare: Queue = Queue()


def load_site() -> Site:
    if not SITE_FILE.exists():
        return Site()
    return Site.check(read_yaml(SITE_FILE), f"Error in {SITE_FILE}")
