"""The results of a study, from Python."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from winning_tickets.artifacts.file_names import MASK, PREDICTIONS
from winning_tickets.config.schema import suggest
from winning_tickets.config.sections import Figures
from winning_tickets.data.split_files import read_table
from winning_tickets.errors import UserError
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.files import intact, read_json, require
from winning_tickets.plan.exhibits import EXHIBITS, PARTIAL, SNAPSHOT
from winning_tickets.plan.partial import PartialStudy
from winning_tickets.plan.study import Study

# These take seconds to import, and are imported where they are used.
if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from torch import Tensor
    from transformers import PreTrainedModel

PathLike = str | os.PathLike[str]
# They stay text even if they look like numbers.
_NAMES = [
    *("dataset", "model", "cleaning", "criterion", "other_criterion", "mask_from", "winner"),
    "positive_class",
]


def load(folder: PathLike = "results") -> "Results":
    """Opens a `results` folder, or its `partial`. It needs no config, and changes nothing."""
    root = Path(folder).expanduser().absolute()
    if not (root / "tables/runs.csv").is_file():
        raise UserError(
            f"{root} has no tables/runs.csv. Name the `results` folder of a study whose target "
            "`tickets` has finished, or run `winning-tickets partial` and load results/partial."
        )
    return Results(root)


@dataclass(frozen=True)
class Results:
    """A `path` is a value of the column `path` in `runs` or `tickets`."""

    # The folder that has the tables.
    root: Path

    @property
    def runs(self) -> pd.DataFrame:
        """runs.csv: a row for each seed of each method and sparsity."""
        return self.table("runs")

    @property
    def tickets(self) -> pd.DataFrame:
        """tickets.csv: a verdict for each method and sparsity."""
        return self.table("tickets")

    def table(self, name: str) -> pd.DataFrame:
        """Any table of docs/outputs.md, such as "criteria" or "transfer"."""
        known = sorted(path.stem for path in self.root.glob("tables/*.csv"))
        if name not in known:
            raise UserError(f"{self.root} has no table {name}. {suggest(name, known)}")
        path = intact(self.root / f"tables/{name}.csv", "run the target `figures` again")
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(_NAMES, "str"),
            keep_default_na=False,
            na_values=[""],
        )
        # The file guards spreadsheets against formulas with an apostrophe.
        return table.replace(r"^'(\s*[-+=@])", r"\1", regex=True)

    def predictions(self, path: PathLike) -> pd.DataFrame:
        """A run's validation and test rows: id, split, label, prediction and logits."""
        run = self._run(path)
        table = read_table(require(run.folder, PREDICTIONS))
        table.attrs |= {"run": str(path), "seed": run.settings["seed"], "task": run.task}
        return table

    def series(self, **columns: Any) -> list[pd.DataFrame]:
        """The `predictions` of each seed of one point, which is chosen by columns of `runs`.

        For example: `series(method="one_shot", criterion="taylor", target_sparsity=0.9)`.
        Runs under another data set's mask are left out, unless `mask_from` is given.
        """
        rows = self.runs
        if "mask_from" in rows and "mask_from" not in columns:
            rows = rows[rows["mask_from"].isna() | (rows["mask_from"] == rows["dataset"])]
        for name, value in columns.items():
            if name not in rows:
                raise UserError(f"The runs have no column {name}. {suggest(name, rows.columns)}")
            if not (chosen := rows[name] == value).any():
                known = ", ".join(map(repr, rows[name].dropna().unique().tolist()))
                raise UserError(f"No such run has {name}={value!r}. They have: {known or 'none'}.")
            rows = rows[chosen]
        rows = rows.drop_duplicates("path").sort_values("seed")
        if rows["seed"].duplicated().any():
            keys = rows.loc[:, :"target_sparsity"].drop(columns="seed")
            open_keys = [str(name) for name, values in keys.items() if values.nunique(False) > 1]
            raise UserError(f"That is more than one series. Also give {' or '.join(open_keys)}.")
        return [self.predictions(path) for path in rows["path"]]

    def mask(self, path: PathLike) -> "dict[str, Tensor]":
        """For each prunable matrix, by its name in the model, True where a weight is kept."""
        from winning_tickets.pruning.mask import Mask

        run = self._run(path)
        if not run.has_mask:
            raise UserError(f"{path} has no mask, since it is {'cut' if run.is_cut else 'dense'}.")
        pruned = Mask.load(require(run.folder, MASK)).pruned
        return {name: ~matrix for name, matrix in pruned.items()}

    def model(self, path: PathLike) -> "PreTrainedModel":
        """The trained classifier on the CPU, without dropout. Its config names the classes.

        In a model that was cut, zeros stand in for the heads and neurons that are gone.
        """
        from winning_tickets.export.trained_model import TrainedModel
        from winning_tickets.models.shapes import fill_with_zeros

        run = self._run(path)
        trained = TrainedModel.of_run(run)
        model = trained.load(trained.tokenizer().vocabulary.pad_id)
        model.eval()
        if run.is_cut:
            fill_with_zeros(model)
        model.config.id2label = dict(enumerate(trained.classes))
        model.config.label2id = {name: output for output, name in enumerate(trained.classes)}
        model.config.problem_type = trained.task.problem_type
        return model

    def figure(self, name: str, dataset: str | None = None, **settings: Any) -> "Figure":
        """Draws a figure again, for you to change and save. `settings` are keys of `figures`."""
        from winning_tickets.report.publish import plotted_to_fit
        from winning_tickets.report.tables import Tables

        study = self._study()
        drawn = {e.name: e for e in EXHIBITS if e.figure and not e.folder and e.datasets_in(study)}
        if name not in drawn:
            raise UserError(f"This study has no figure {name}. {suggest(name, drawn)}")
        exhibit, tables = drawn[name], Tables(study)
        sets = {str(one.name): one for one in exhibit.datasets_in(study)}
        if dataset not in sets and (dataset or (len(sets) > 1 and not exhibit.joins_datasets)):
            raise UserError(f"Name the figure's dataset. {suggest(dataset or '', sets)}")
        if not all(study.has(artifact) for artifact in exhibit.artifacts_in(study)):
            raise UserError(f"{name} needs results that are missing. Run the target `figures`.")
        rows = tables.of(name, sets[dataset]) if dataset else tables.joined(exhibit)
        asked = Figures.check(study.config.figures.model_dump() | settings, "figure")
        plot, _ = plotted_to_fit(exhibit, rows, asked, study.notice)
        return plot.figure

    @property
    def _folder(self) -> Path:
        """The folder that has the runs."""
        is_partial = self.root.name == PARTIAL and not (self.root / "runs").exists()
        return self.root.parent if is_partial else self.root

    def _run(self, path: PathLike) -> StoredRun:
        return StoredRun.open(self._folder / path)

    def _study(self) -> Study:
        if not (self.root / SNAPSHOT).exists():
            raise UserError(f"{self.root} is from an older version. Run the target `tickets` once.")
        kind = Study if self._folder == self.root else PartialStudy
        snapshot = read_json(self.root / SNAPSHOT, "run the target `tickets` again")
        snapshot["config"]["results"] = str(self._folder)
        return kind.of_snapshot(snapshot)
