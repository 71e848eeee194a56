"""The tables behind a study's exhibits, over all its data sets."""

from functools import cache

import pandas as pd

from winning_tickets.analysis.judging import judge
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.exhibits import Exhibit, exhibit_named
from winning_tickets.plan.naming import data_name
from winning_tickets.plan.study import Study
from winning_tickets.report.exhibits import maker


class Tables:
    """Computes each table once. In here, every table has the column `dataset`, for titles."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.of, self._verdicts = cache(self._of), cache(judge)

    def _of(self, name: str, dataset: DatasetPlan) -> pd.DataFrame:
        """The exhibit's table for one data set."""
        exhibit = exhibit_named(name)
        verdicts = [self._verdicts(dataset)] if exhibit.from_verdicts else []
        table = maker(exhibit).tabulate(dataset, *verdicts).copy()
        table.insert(0, "dataset", data_name(dataset))
        return table

    def joined(self, exhibit: Exhibit) -> pd.DataFrame:
        tables = [self.of(exhibit.name, dataset) for dataset in exhibit.datasets_in(self.study)]
        return pd.concat(tables, ignore_index=True)

    def shown(self, exhibit: Exhibit) -> dict[str, pd.DataFrame]:
        """The rows of each figure or printed table, by the exhibit's `labels_in` the study."""
        if exhibit.joins_datasets:
            return {"": self.joined(exhibit)}
        return {d.label: self.of(exhibit.name, d) for d in exhibit.datasets_in(self.study)}

    def for_a_file(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the columns of an axis that the config does not use."""
        study, pruning = self.study, self.study.config.pruning
        unused = [] if study.has_several_datasets else ["dataset"]
        unused += [] if pruning.names_criteria else ["criterion", "other_criterion"]
        if not (pruning.transfer and study.has_several_datasets):
            unused.append("mask_from")
        elif "mask_from" in table:
            own = table["dataset"].where(table["target_sparsity"] > 0)
            table = table.assign(mask_from=table["mask_from"].astype("str").fillna(own))
        return table.drop(columns=unused, errors="ignore")
