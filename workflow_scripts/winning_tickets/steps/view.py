"""Copy the current splits or cleaned text to fixed paths, and write the data and token cards."""

from winning_tickets.artifacts.file_names import TOKEN_CARD, own_folder
from winning_tickets.data.split_files import copy_splits
from winning_tickets.jobs.launch import Launch
from winning_tickets.report import data_card


def main(launch: Launch, what: str) -> None:
    for dataset in launch.study.datasets:
        root, splits = dataset.results / own_folder(dataset.label), dataset.splits
        if what == "tokens":
            data_card.write_token_card(dataset, root / TOKEN_CARD)
        elif what == "splits":
            copy_splits(dataset.folder(splits), root / "splits")
            data_card.write_data_card(
                root / "splits", *data_card.splits_card(dataset.summary(splits))
            )
        else:
            for name, cleaned in dataset.cleanings.items():
                copy_splits(dataset.folder(cleaned), view := root / "cleaned" / name)
                card = data_card.cleaned_card(dataset.summary(splits), dataset.summary(cleaned))
                data_card.write_data_card(view, *card)
