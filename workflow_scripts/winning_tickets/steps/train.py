"""Train one run, dense or pruned, from its start or from where it was stopped."""

from pathlib import Path

from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.stages.run import Run
from winning_tickets.training.run import train


def make(launch: Launch, run: Run, _folder: Path) -> Json:
    return train(launch.study, run, launch.on_cluster)
