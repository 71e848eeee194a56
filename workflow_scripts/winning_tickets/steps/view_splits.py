"""Copy the current splits to their fixed path, with their data card."""

from winning_tickets.data.store import copy_splits
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.data_card import splits_card, write_data_card


def main(launch: Launch) -> None:
    study = launch.study
    copy_splits(study.folder(study.splits), study.results / "splits")
    write_data_card(study.results / "splits", *splits_card(study.summary(study.splits)))
