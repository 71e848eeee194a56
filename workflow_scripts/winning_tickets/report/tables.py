"""The tables behind a study's exhibits, over all its data sets."""

from dataclasses import replace

import pandas as pd

from winning_tickets.analysis.judging import judge
from winning_tickets.report.exhibits import maker
from winning_tickets.report.printed import PrintedTable
from winning_tickets.study.exhibits import EXHIBITS, Exhibit
from winning_tickets.study.naming import data_name
from winning_tickets.study.plan import Study


class Tables:
    """Computes each table once. In here, every table has the column `dataset`, for titles."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._made: dict[tuple[str, str | None], pd.DataFrame] = {}
        self._verdicts: dict[str | None, pd.DataFrame] = {}

    def of(self, name: str, one: Study) -> pd.DataFrame:
        """The exhibit's table for one data set."""
        if (name, one.dataset) not in self._made:
            exhibit = next(exhibit for exhibit in EXHIBITS if exhibit.name == name)
            if exhibit.from_verdicts and one.dataset not in self._verdicts:
                self._verdicts[one.dataset] = judge(one)
            verdicts = [self._verdicts[one.dataset]] if exhibit.from_verdicts else []
            table = maker(exhibit).tabulate(one, *verdicts).copy()
            table.insert(0, "dataset", data_name(one))
            self._made[name, one.dataset] = table
        return self._made[name, one.dataset]

    def joined(self, exhibit: Exhibit) -> pd.DataFrame:
        tables = [self.of(exhibit.name, one) for one in exhibit.sets_in(self.study)]
        return pd.concat(tables, ignore_index=True)

    def shown(self, exhibit: Exhibit) -> list[tuple[Study, pd.DataFrame]]:
        """The rows of each figure or printed table, with the study or the set that it is of."""
        if exhibit.joins_sets:
            return [(self.study, self.joined(exhibit))]
        return [(one, self.of(exhibit.name, one)) for one in exhibit.sets_in(self.study)]

    def printed(self, exhibit: Exhibit, one: Study, table: pd.DataFrame) -> PrintedTable:
        printed = maker(exhibit).printed(table)
        of_one_set = f"{one.dataset}: " if one.set_name else ""
        return replace(printed, caption=of_one_set + printed.caption)

    def for_a_file(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the columns of an axis that the config does not use."""
        study, pruning = self.study, self.study.config.pruning
        unused = [] if study.has_several_sets else ["dataset"]
        unused += [] if pruning.names_criteria else ["criterion", "other_criterion"]
        if not (pruning.transfer and study.has_several_sets):
            unused.append("mask_from")
        elif "mask_from" in table:
            own = table["dataset"].where(table["target_sparsity"] > 0)
            table = table.assign(mask_from=table["mask_from"].astype("str").fillna(own))
        return table.drop(columns=unused, errors="ignore")
