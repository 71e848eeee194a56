"""Copy the current splits or cleaned text to fixed paths, and write the data and token cards."""

from pathlib import Path

from winning_tickets.data.store import copy_splits
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.data_card import cleaned_card, splits_card, write_data_card
from winning_tickets.report.token_card import write_token_card
from winning_tickets.stages.file_names import TOKEN_CARD
from winning_tickets.study.plan import Study


def main(launch: Launch, what: str) -> None:
    for study in launch.study.sets:
        write = {"splits": _splits, "cleaned": _cleaned, "tokens": _tokens}[what]
        write(study, study.results / study.own_folder)


def _splits(study: Study, root: Path) -> None:
    copy_splits(study.folder(study.splits), root / "splits")
    write_data_card(root / "splits", *splits_card(study.summary(study.splits)))


def _cleaned(study: Study, root: Path) -> None:
    for name, cleaned in study.cleanings.items():
        view = root / "cleaned" / name
        copy_splits(study.folder(cleaned), view)
        write_data_card(view, *cleaned_card(study.summary(study.splits), study.summary(cleaned)))


def _tokens(study: Study, root: Path) -> None:
    write_token_card(study, root / TOKEN_CARD)
