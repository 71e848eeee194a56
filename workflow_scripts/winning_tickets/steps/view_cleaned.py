"""Copy the current cleaned splits to their fixed paths, with their data cards."""

from winning_tickets.data.store import copy_splits
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.data_card import cleaned_card, write_data_card


def main(launch: Launch) -> None:
    study = launch.study
    for name, cleaned in study.cleanings.items():
        view = study.results / "cleaned" / name
        copy_splits(study.folder(cleaned), view)
        write_data_card(view, *cleaned_card(study.summary(study.splits), study.summary(cleaned)))
