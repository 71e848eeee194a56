"""The main table, as plain text: the test score over seeds, and the verdicts."""

from collections.abc import Iterator

import pandas as pd

from winning_tickets.analysis.runs import ENVIRONMENT
from winning_tickets.escaping import printable
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.naming import heading
from winning_tickets.pruning.search import Role
from winning_tickets.report.grouping import by_series, has_role, looked_up
from winning_tickets.report.names import counted, metric_name, one_seed_note

_LEGEND = """\
points: 100 times the test score's difference from the dense parent, with its 90% interval.
validation, test: the verdict on those rows. A model matches if it is shown to lose less than the
  margin, is worse if it is shown to lose more, and is otherwise undecided."""
_STAR = "*: the highest sparsity of its method that matches on the validation rows."


def summary_text(runs: pd.DataFrame, tickets: pd.DataFrame, dataset: DatasetPlan) -> str:
    """Of one data set."""
    metric = printable(metric_name(runs, with_class=True))
    blocks = [
        f"{heading(dataset, str(model), str(cleaning))}: test {metric} over "
        f"{counted(pd.Series(group['seed'].nunique()), 'seed')}\n" + _table(group, tickets)
        for (model, cleaning), group in runs.groupby(["model", "cleaning"], sort=False)
    ]
    if not tickets.empty and dataset.name == dataset.all_datasets()[-1].name:
        has_star = dataset.label or tickets["sparsest_match"].any()
        notes = [_LEGEND, _STAR if has_star else "", one_seed_note(tickets).strip()]
        blocks.append("\n".join(filter(None, notes)))
    return "\n\n".join([*blocks, *environment_warnings(runs)]) + "\n"


def _table(runs: pd.DataFrame, tickets: pd.DataFrame) -> str:
    # A baseline that is also the dense parent is shown once.
    parents = runs.loc[has_role(runs, Role.PARENT), "path"]
    is_duplicate = has_role(runs, Role.BASELINE) & runs["path"].isin(parents)
    runs = runs[~is_duplicate & ~has_role(runs, Role.REWIND_POINT)]
    points = by_series(runs, "target_sparsity")
    firsts = pd.concat(seeds.head(1) for seeds in points)
    places = looked_up(firsts, tickets.assign(place=range(len(tickets))), "place")
    table = pd.DataFrame(
        {
            "method": seeds["method"].iloc[0],
            "criterion": seeds["criterion"].iloc[0],
            "mask from": seeds["mask_from"].iloc[0],
            "rewind": "" if pd.isna(rewind := seeds["rewind"].iloc[0]) else f"{rewind:g}",
            "target": f"{seeds['target_sparsity'].iloc[0]:.1%}",
            "sparsity": f"{seeds['sparsity'].mean():.1%}",
            "parameters": f"{seeds['parameters_left'].mean():,.0f}",
            "steps": f"{seeds['steps'].mean():,.0f}",
            **{name: f"{seeds['score'].agg(name):.3f}" for name in ("mean", "min", "max")},
            **_verdict(None if pd.isna(place) else tickets.iloc[int(place)]),
        }
        for seeds, place in zip(points, places, strict=True)
    ).fillna("")
    if not (runs["rewind"] > 0).any():
        table = table.drop(columns="rewind")
    table = table.loc[:, (table != "").any()]
    return "\n".join(line.rstrip() for line in table.to_string(index=False).splitlines())


def _verdict(ticket: pd.Series | None) -> dict[str, str]:
    if ticket is None:
        return {}
    middle, lower, upper = (100 * ticket[name] for name in ("difference", "lower", "upper"))
    return {
        "points": f"{middle:+z.1f} ({lower:+z.1f} to {upper:+z.1f})",
        "validation": ("*" if ticket["sparsest_match"] else "") + ticket["validation_verdict"],
        "test": ticket["verdict"],
        "note": "collapsed" if ticket["collapsed"] else "",
    }


def environment_warnings(runs: pd.DataFrame) -> Iterator[str]:
    for column in ENVIRONMENT:
        # Models differ in their commits by nature; all else should be the same throughout.
        groups = [g for _, g in runs.groupby("model")] if column == "model_commit" else [runs]
        for group in groups:
            if len(values := sorted(group[column].dropna().unique())) > 1:
                yield f"Warning: these runs differ in {column} ({', '.join(values)}). See runs.csv."
