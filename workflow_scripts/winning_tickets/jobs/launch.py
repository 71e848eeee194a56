"""A launch is one start of the workflow, with the snapshot of the study that all its jobs use."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from winning_tickets.artifacts.artifact import fingerprint
from winning_tickets.cluster.site import Site, load_site
from winning_tickets.files import read_json, read_optional_json, write_json
from winning_tickets.jobs.overwrites import refuse_overwriting
from winning_tickets.plan.sources import working_folders
from winning_tickets.plan.study import Study

_VARIABLE = "WINNING_TICKETS_LAUNCH"
_FOLDER = Path(".snakemake/launches")


@dataclass(frozen=True)
class Launch:
    study: Study
    site: Site
    on_cluster: bool = False
    # How much all jobs together may use, if they run on this machine.
    limits: dict[str, int] = field(default_factory=dict)
    # On a cluster, the minutes that each partition allows. Only the controller knows them.
    time_limits: dict[str, int] = field(default_factory=dict)

    @property
    def expects_gpu(self) -> bool:
        return self.study.config.device != "cpu" and self.limits.get("gpu") != 0

    @classmethod
    def from_config(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> Self:
        study = Study.load(files, overrides)
        refuse_overwriting(study)
        return cls(study, load_site())

    def export(self) -> None:
        """Save the snapshot for the jobs, so that a later edit of the config cannot affect them."""
        content = {
            **self.study.snapshot,
            "site": self.site.model_dump(),
            "on_cluster": self.on_cluster,
        }
        path = (_FOLDER / f"{fingerprint(content)}.json").absolute()
        write_json(path, content)
        os.environ[_VARIABLE] = str(path)
        # Keeps a user's own random.py, say, out of the jobs' imports.
        os.environ["PYTHONSAFEPATH"] = "1"

    @classmethod
    def inherited(cls) -> Self:
        content = read_json(Path(os.environ[_VARIABLE]))
        study = Study.of_snapshot(content)
        return cls(study, Site.model_validate(content["site"]), content["on_cluster"])


def has_used_slurm(results: Path) -> bool:
    """Whether any launch used a cluster, from any working folder that shares these results."""
    launches = (
        path for folder in working_folders(results) for path in (folder / _FOLDER).glob("*.json")
    )
    return any(read_optional_json(path).get("on_cluster") for path in launches)
