"""Copy the current splits or cleaned text to fixed paths, and write the data and token cards."""

from pathlib import Path

from winning_tickets.artifacts.file_names import TOKEN_CARD, own_folder
from winning_tickets.data.split_files import copy_splits
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import data_card


def main(launch: Launch, what: str) -> None:
    for dataset in launch.study.datasets:
        write = {"splits": _splits, "cleaned": _cleaned, "tokens": _tokens}[what]
        write(dataset, dataset.results / own_folder(dataset.label))


def _splits(dataset: DatasetPlan, root: Path) -> None:
    copy_splits(dataset.folder(dataset.splits), root / "splits")
    data_card.write_data_card(
        root / "splits", *data_card.splits_card(dataset.summary(dataset.splits))
    )


def _cleaned(dataset: DatasetPlan, root: Path) -> None:
    for name, cleaned in dataset.cleanings.items():
        view = root / "cleaned" / name
        copy_splits(dataset.folder(cleaned), view)
        data_card.write_data_card(
            view, *data_card.cleaned_card(dataset.summary(dataset.splits), dataset.summary(cleaned))
        )


def _tokens(dataset: DatasetPlan, root: Path) -> None:
    data_card.write_token_card(dataset, root / TOKEN_CARD)
