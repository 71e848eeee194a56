"""to_label.csv: the only held-out texts whose labels can change a verdict."""

from itertools import count
from pathlib import Path

import pandas as pd

from winning_tickets.analysis.chain import chain_of
from winning_tickets.analysis.held_out import HeldOutRows, differing
from winning_tickets.artifacts.file_names import own_folder
from winning_tickets.data.given_labels import entries_in
from winning_tickets.data.texts import text_columns
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.formats import TORCH
from winning_tickets.report.publish import csv_text


class ToLabel:
    """The texts on which any export of a chain differs from its parent."""

    def __init__(self, dataset: DatasetPlan, exports: pd.DataFrame) -> None:
        """`exports` is the data set's deployment.csv."""
        held_out, size = HeldOutRows(dataset), dataset.config.deployment.batch_sizes[0]
        shipped = {one.run.folder: one for one in dataset.analyses.latency.shipped}
        ids = held_out.texts.index[:0]
        for _, rows in exports[exports["batch_size"] == size].groupby(["model", "cleaning"]):
            links = list(chain_of(rows)[["path", "format"]].itertuples(index=False))
            predicted = {path: held_out.predicted_by(shipped[path]) for path, _ in links}
            parent = predicted[links[0][0]][TORCH.name, size]
            own = (predicted[path][format_, size] for path, format_ in links)
            ids = ids.union(differing(own, parent))
        texts = held_out.texts.loc[ids]
        texts = texts[texts["label"].isna()]
        later = held_out.labelled_later
        self._folder = dataset.results / own_folder(dataset.label)
        self._given = [Path(file).expanduser() for file in dataset.config.deployment.labelled]
        # Those that no file of `deployment.labelled` has. Their order must not hint at a model.
        self._new = texts[~texts.index.isin(later.index)].sample(frac=1, random_state=0)
        self.blank = int(later.reindex(texts.index).isna().sum()) - len(self._new)
        self.new = len(self._new)
        self.classes = held_out.classes

    @property
    def path(self) -> Path:
        """A file in which someone has begun to label is never written over."""
        for number in count(1):
            path = self._folder / f"to_label{f'-{number}' * (number > 1)}.csv"
            ids = _ids_if_begun(path)
            has_them = ids is not None and ids >= set(map(str, self._new.index))
            is_given = path.exists() and any(path.samefile(file) for file in self._given)
            if not is_given and (ids is None or has_them):
                return path
        raise AssertionError

    def write(self) -> None:
        if self.new and _ids_if_begun(path := self.path) is None:
            table = self._new[text_columns(self._new)].assign(label="").reset_index()
            text = csv_text(table)
            # Only by this mark does Excel know UTF-8.
            write_bytes(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _ids_if_begun(path: Path) -> set[str] | None:
    """None for a file that is missing, or that has no label yet."""
    try:
        with collected_warnings():
            entries = list(entries_in(path)) if path.exists() else []
    except UserError:
        return set()
    return {entry.id for entry in entries} if any(entry.label for entry in entries) else None
