"""Copy the current cleaned splits to their fixed paths."""

from winning_tickets.data.store import copy_splits
from winning_tickets.jobs.launch import Launch


def main(launch: Launch) -> None:
    study = launch.study
    for name, cleaned in study.cleanings.items():
        copy_splits(study.folder(cleaned), study.results / "cleaned" / name)
