"""Copy the current splits to their fixed path."""

from winning_tickets.data.store import copy_splits
from winning_tickets.jobs.launch import Launch


def main(launch: Launch) -> None:
    study = launch.study
    copy_splits(study.folder(study.splits), study.results / "splits")
