"""The ensembles beside their members, and how far the members' errors differ."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from winning_tickets.analysis.ensemble import ENSEMBLES, Classes, Votes, diversity
from winning_tickets.analysis.paired import paired_difference
from winning_tickets.files import Json
from winning_tickets.report.style import WIDTH, draw_intervals, legend_below, mark_zero
from winning_tickets.study.plan import Study

_NAMES = {
    "stacking": "Stacking",
    "mean_probability": "Mean of probabilities",
    "majority_vote": "Majority vote",
}
_PAIR = ("model", "cleaning", "other_model", "other_cleaning")


def _votes(study: Study, split: str) -> list[Votes]:
    """Each seed has an ensemble of its own."""
    seeds = zip(*study.analyses.members.values(), strict=True)
    return [Votes.read([*map(study.folder, runs)], split, _classes(study)) for runs in seeds]


def _classes(study: Study) -> list[str]:
    classes: list[str] = study.summary(study.baselines[0].run)["classes"]
    return classes


def ensemble_table(study: Study) -> pd.DataFrame:
    validation, test = _votes(study, "validation"), _votes(study, "test")
    labels, classes = test[0].labels, _classes(study)
    on_validation = np.mean([votes.predictions == votes.labels for votes in validation], (0, 2))
    best = int(on_validation.argmax())
    of_members = np.stack([votes.predictions for votes in test], axis=1)  # (members, seeds, rows)

    def scores(predictions: Classes, is_best: bool = False) -> Json:
        right = predictions == labels
        by_seed = right.mean(axis=1)
        row: Json = {"seeds": len(by_seed), "accuracy": by_seed.mean()}
        row |= {"min": by_seed.min(), "max": by_seed.max(), "tpr": np.nan, "tnr": np.nan}
        if len(classes) == 2:
            row |= {"tpr": right[:, labels == 1].mean(), "tnr": right[:, labels == 0].mean()}
        if not is_best:
            row |= paired_difference((1.0 * right - (of_members[best] == labels)).T)._asdict()
        return row

    members = [
        {"method": "member", "model": model, "cleaning": cleaning}
        | {"validation_accuracy": on_validation[place], "best_member": place == best}
        | scores(of_members[place], is_best=place == best)
        for place, (model, cleaning) in enumerate(study.analyses.members)
    ]
    ensembles = [
        {"method": name, "best_member": False} | scores(np.array([*map(combine, validation, test)]))
        for name, combine in ENSEMBLES.items()
    ]
    positive = classes[1] if len(classes) == 2 else None
    return pd.DataFrame(members + ensembles).assign(positive_class=positive)


def diversity_table(study: Study) -> pd.DataFrame:
    test = _votes(study, "test")
    labels = np.concatenate([votes.labels for votes in test])
    predictions = np.concatenate([votes.predictions for votes in test], axis=1)
    members = zip(study.analyses.members, predictions, strict=True)
    return pd.DataFrame(
        dict(zip(_PAIR, (*one, *other), strict=True)) | diversity(of_one, of_other, labels)
        for (one, of_one), (other, of_other) in combinations(members, 2)
    )


def ensemble_figure(table: pd.DataFrame) -> Figure:
    members = _member_names(table["model"], table["cleaning"], table["cleaning"].nunique() > 1)
    names = table["method"].map(_NAMES).fillna(members)
    figure = Figure(figsize=(WIDTH, 0.8 + 0.35 * len(table)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    draw_intervals(left, names, table[["min", "accuracy", "max"]])
    draw_intervals(right, names, 100 * table[["lower", "difference", "upper"]])
    mark_zero(right)
    seeds = table["seeds"].iloc[0]
    spread = f"mean and range of {seeds} seeds" if seeds > 1 else "one seed"
    left.set_xlabel(f"Test accuracy\n({spread})")
    right.set_xlabel("Points over the member that is\nbest on validation (90% interval)")
    return figure


def diversity_figure(table: pd.DataFrame) -> Figure:
    cleanings = len({*table["cleaning"], *table["other_cleaning"]}) > 1
    one = _member_names(table["model"], table["cleaning"], cleanings)
    other = _member_names(table["other_model"], table["other_cleaning"], cleanings)
    figure = Figure(figsize=(WIDTH, 1.2 + 0.4 * len(table)), layout="constrained")
    axes, places = figure.subplots(), range(len(table))
    shared, apart = table["shared_errors"], table["either_wrong"] - table["shared_errors"]
    axes.barh(places, shared, color="#0072B2", label="Both wrong")
    axes.barh(places, apart, left=shared, color="#BBDDF2", label="Only one wrong")
    look: Json = {"color": "#E69F00", "markeredgecolor": "black", "label": "Both, if independent"}
    axes.plot(table["shared_if_independent"], places, "D", **look)
    axes.set_yticks(places, list(one + "\nand " + other))
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    axes.set_xlabel("Test rows, as the mean over seeds")
    axes.grid(visible=False, axis="y")
    legend_below(figure, "")
    return figure


def _member_names(models: pd.Series, cleanings: pd.Series, with_cleaning: bool) -> pd.Series:
    return models + ", " + cleanings if with_cleaning else models
