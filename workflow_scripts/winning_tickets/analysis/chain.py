"""Choosing among one parent's exports by a fixed sequence of tests.

The order is fixed before any held-out label is seen, and the first export that is not shown to
match ends the testing. So the chance that any is falsely called a match stays that of one test
(Angelopoulos et al. 2021, "Learn then Test"). All functions take rows of deployment.csv, of one
parent and batch size.
"""

import numpy as np
import pandas as pd

from winning_tickets.analysis.grouping import has_role, methods_of
from winning_tickets.plan.formats import EXPORT_FORMATS, TORCH
from winning_tickets.pruning.search import Role

# Times within this factor may differ by noise alone, and sizes by their graphs alone.
_EQUALLY_FAST, _EQUALLY_SMALL = 1.25, 1.02
MOST_OFFERED = 5


def are_dense(table: pd.DataFrame) -> pd.Series:
    return has_role(table, Role.PARENT, Role.BASELINE)


def are_references(table: pd.DataFrame) -> pd.Series:
    """The rows that the others are held to, which match by definition."""
    return are_dense(table) & (table["format"] == TORCH.name)


def chain_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The parent, its student, and the cuts by rising ratio. Each is in int8 if it has that."""
    if has_role(rows, Role.STUDENT).any():
        # A parent that rounding has harmed would end the testing, though its student is unharmed.
        rows = rows[~(rows["training_agreement"] < 1 - rows["margin"])]
    is_cut = has_role(rows, Role.PRUNING) & np.array([one.reshapes for one in methods_of(rows)])
    links = _in_last_format(rows[are_dense(rows) | has_role(rows, Role.STUDENT) | is_cut])
    # Of two cuts at one ratio, `structured` keeps more than `narrow`.
    order = links.assign(is_derived=~are_dense(links), is_narrow=links["method"] == "narrow")
    return links.loc[order.sort_values(["is_derived", "target_sparsity", "is_narrow"]).index]


def verdicts_in_turn(rows: pd.DataFrame) -> pd.Series:
    """From each export's own verdict. One that the sequence does not reach cannot match."""
    matches = rows["held_out_verdict"] == "matches"
    passed = matches[chain_of(rows).index].cummin().reindex(rows.index, fill_value=False)
    return rows["held_out_verdict"].mask(matches & ~passed & ~rows["exact"], "undecided")


def safest_first(rows: pd.DataFrame) -> pd.DataFrame:
    """The parent in a format that computes what it does, and in its fastest. Then the chain."""
    parents = [_in_last_format(rows[which]) for which in (rows["exact"], are_dense(rows))]
    return rows.loc[pd.concat([*parents, chain_of(rows)]).index.unique()]


def fastest_match(rows: pd.DataFrame) -> int:
    """Of those that are about as fast, the smallest. Without a faster one, the parent as it is."""
    matches = rows[(rows["held_out_verdict"] == "matches") & (rows["speedup"] > 1)]
    if matches.empty:
        return int(rows[are_references(rows)].index[0])
    matches = matches[matches["milliseconds"] <= _EQUALLY_FAST * matches["milliseconds"].min()]
    matches = matches[matches["megabytes"] <= _EQUALLY_SMALL * matches["megabytes"].min()]
    return int(matches.sort_values(["target_sparsity", "milliseconds"]).index[0])


def largest_within_budget(rows: pd.DataFrame) -> int | None:
    return next((int(n) for n in safest_first(rows).query("within_budget").index), None)


def first_miss(rows: pd.DataFrame) -> pd.Series | None:
    """The export at which the testing ended."""
    missed = chain_of(rows).query("held_out_verdict != 'matches'")
    return None if missed.empty else missed.iloc[0]


def offered(rows: pd.DataFrame) -> pd.DataFrame:
    """The few exports that a user chooses from, from the safest to the smallest."""
    ordered, chosen = safest_first(rows), rows[rows["chosen"]]
    if not ordered["chosen"].any():
        # Plain transformers, which has turned out faster than ONNX.
        ordered = pd.concat([chosen, ordered[~ordered["exact"]]])
    at, last = int(ordered["chosen"].argmax()), len(ordered) - 1
    wanted = [0, at, last, min(at + 1, last), *np.linspace(1, last, MOST_OFFERED, dtype=int)]
    places = [place for place in dict.fromkeys([*wanted, *range(last)]) if place <= last]
    return ordered.iloc[sorted(places[:MOST_OFFERED])]


def _in_last_format(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each run. EXPORT_FORMATS runs from the plainest to the fastest."""
    ranks = rows["format"].map(list(EXPORT_FORMATS).index)
    return rows[ranks == ranks.groupby(rows["path"]).transform("max")]
