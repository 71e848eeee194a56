"""Copy the current splits or cleaned text to fixed paths, and write the data and token cards."""

from winning_tickets.data.store import copy_splits
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.data_card import cleaned_card, splits_card, write_data_card
from winning_tickets.report.token_card import write_token_card
from winning_tickets.stages.file_names import TOKEN_CARD
from winning_tickets.study.plan import Study


def main(launch: Launch, what: str) -> None:
    {"splits": _splits, "cleaned": _cleaned, "tokens": _tokens}[what](launch.study)


def _splits(study: Study) -> None:
    copy_splits(study.folder(study.splits), study.results / "splits")
    write_data_card(study.results / "splits", *splits_card(study.summary(study.splits)))


def _cleaned(study: Study) -> None:
    for name, cleaned in study.cleanings.items():
        view = study.results / "cleaned" / name
        copy_splits(study.folder(cleaned), view)
        write_data_card(view, *cleaned_card(study.summary(study.splits), study.summary(cleaned)))


def _tokens(study: Study) -> None:
    write_token_card(study, study.results / TOKEN_CARD)
