"""A results folder: where each artifact lies, and what a finished one says of itself."""

from pathlib import Path

from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.artifact import Artifact, read_marker
from winning_tickets.artifacts.run import Run
from winning_tickets.files import Json
from winning_tickets.tasks import Task


class Store:
    def __init__(self, results: Path) -> None:
        self.results = results

    def folder(self, artifact: Artifact) -> Path:
        return self.results / artifact.folder

    def marker(self, artifact: Artifact) -> Path:
        return self.folder(artifact) / artifact.MARKER

    def has(self, *artifacts: Artifact) -> bool:
        """Whether they have all finished."""
        return all(self.marker(artifact).exists() for artifact in artifacts)

    def summary(self, artifact: Artifact) -> Json:
        """A finished artifact's summary.json or, for a run, its metrics.json."""
        return upgrades.summary(type(artifact), read_marker(self.marker(artifact)))

    def task_of(self, run: Run) -> Task:
        """With its classes. A finished run knows them itself, so its tokens may be gone."""
        known_by = run if self.has(run) else run.teacher or run.tokens
        return run.task.with_classes(self.summary(known_by)["classes"])
