"""Display names, number formats and caption phrases that tables and figures share."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

import pandas as pd

from winning_tickets.config.model_names import SHORT_NAMES, canonical_name, may_be_hub_name
from winning_tickets.plan.formats import EXPORT_FORMATS
from winning_tickets.plan.series import method_named
from winning_tickets.tasks import METRIC_NAMES

_SPELLINGS = {"bert": "BERT", "roberta": "RoBERTa", "distilbert": "DistilBERT"}
_MODELS = {
    hub: _SPELLINGS.get(name, name.replace("bert", "BERT")) for name, hub in SHORT_NAMES.items()
}
EXPLAINERS = {
    "lime_probability": "LIME, probability",
    "lime_margin": "LIME, log-odds",
    "shapley": "Shapley, log-odds",
    "random": "Random ranking",
}
COLLAPSE_MEANS = "A run has collapsed if it is not clearly better than guessing"
BAG_OF_WORDS = "Bag of words"
BAG_OF_WORDS_MEANS = (
    "The bag of words is a linear model on TF-IDF of words and characters, from all training rows."
)
R_SQUARED = "R\N{SUPERSCRIPT TWO}"


def model_names(models: Iterable[str]) -> dict[str, str]:
    """Display names without the hub owner or parent folder, unless two names would then clash."""

    def short(model: str) -> str:
        is_on_hub = may_be_hub_name(canonical_name(model))
        name, at, revision = model.partition("@") if is_on_hub else (model, "", "")
        shown = _MODELS.get(canonical_name(name)) or PurePath(name).name or name
        return (
            model if "/" in revision else shown + at + re.sub(r"(?<=^\w{8})\w{32}$", "", revision)
        )

    names = {model: short(model) for model in models}
    counts = Counter(names.values())
    return {model: name if counts[name] == 1 else model for model, name in names.items()}


def metric_name(table: pd.DataFrame, with_class: bool = False) -> str:
    """The name of the table's metric within a sentence. `with_class` says whose F1 it is."""
    metric = table["metric"].iloc[0]
    whose = with_class and metric == "f1"
    return f"F1 of the class {table['positive_class'].iloc[0]}" if whose else METRIC_NAMES[metric]


def metric_heading(table: pd.DataFrame) -> str:
    return capitalised(metric_name(table))


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def explainer_name(explainer: str, of_score: bool) -> str:
    """In regression, explainers share out the predicted score."""
    return EXPLAINERS[explainer].replace("log-odds", "score") if of_score else EXPLAINERS[explainer]


def format_name(name: str) -> str:
    return EXPORT_FORMATS[name].label


def explained_run(table: pd.DataFrame) -> str:
    return f"the unpruned model of seed {table['seed'].iloc[0]}"


def cleaning_name(cleaning: str) -> str:
    return cleaning.replace("_", " ")


def headings(table: pd.DataFrame) -> pd.Series:
    """Each row's model and data, and its cleaning unless all have the default one."""
    named = table["model"].map(model_names(table["model"])).astype("str")
    if "dataset" in table and (table["dataset"] != "").all():
        named += " on " + table["dataset"].astype("str")
    if (table["cleaning"] != "light").any():
        named += ", " + table["cleaning"].map(cleaning_name).astype("str") + " cleaning"
    return named


def with_data(title: str, table: pd.DataFrame) -> str:
    """`report/tables.py` gives each table the name of its data, which may be empty."""
    name = table["dataset"].iloc[0] if "dataset" in table else ""
    return f"{title} on {name}" if name else title


def member_names(table: pd.DataFrame) -> pd.Series:
    """Each row's model, and its cleaning if there are several."""
    models = table["model"].map(model_names(table["model"]))
    if table["cleaning"].nunique() > 1:
        return models + ", " + table["cleaning"].map(cleaning_name)
    return models


def criterion_name(criterion: str) -> str:
    """A user's own is called as in the config."""
    return criterion.capitalize() if criterion in ("taylor", "wanda") else criterion


def series_name(row: pd.Series, prefix: str = "") -> str:
    parts, rewind = [method_named(row[f"{prefix}method"]).label], row[f"{prefix}rewind"]
    if pd.notna(criterion := row[f"{prefix}criterion"]):
        parts.append(criterion_name(criterion))
    if rewind > 0:
        parts.append("not rewound" if rewind == 1 else f"rewind {rewind:g}")
    if pd.notna(mask_from := row.get(f"{prefix}mask_from")):
        parts.append(f"mask from {mask_from}")
    return ", ".join(parts)


def series_names(table: pd.DataFrame) -> list[str]:
    return [series_name(row) for _, row in table.iterrows()]


def point_name(row: pd.Series, prefix: str = "") -> str:
    sparsity = row[f"{prefix}target_sparsity"]
    return series_name(row, prefix) + (f", {percent(sparsity)}" if sparsity else "")


def point_names(table: pd.DataFrame, prefix: str = "") -> list[str]:
    return [point_name(row, prefix) for _, row in table.iterrows()]


def uncapitalised(text: str) -> str:
    return text[0].lower() + text[1:]


def percent(share: float) -> str:
    """To three digits, since iterative rounds give more. Near 100%, a fourth tells them apart."""
    return f"{100 * share:.{3 if share < 0.99 else 4}g}%"


def points(share: float) -> str:
    return "1 point" if share == 0.01 else f"{100 * share:g} points"


def margin_phrase(table: pd.DataFrame) -> str:
    """The margin or, if the data sets differ in it, each one's."""
    if table["margin"].nunique() == 1:
        return points(table["margin"].iloc[0])
    margins = table.groupby("dataset", sort=False)["margin"].first()
    return ", ".join(f"{points(margin)} for {name}" for name, margin in margins.items())


def parameter_count(parameters: int) -> str:
    if 1e6 <= parameters < 1e9:
        return f"{parameters / 1e6:#.3g}".rstrip(".") + " million"
    return f"{parameters:,}"


def counted(counts: pd.Series, noun: str) -> str:
    """As in "3 seeds", or "1 to 3 seeds" where they differ."""
    fewest, most = counts.min(), counts.max()
    number = f"{fewest:,} to {most:,}" if fewest < most else f"{most:,}"
    return f"{number} {noun}" if most == 1 else f"{number} {noun}s"


def seed_range_phrase(seeds: pd.Series) -> str:
    if seeds.max() == 1:
        return "one seed"
    return f"the mean of {counted(seeds, 'seed')}, from the minimum to the maximum"


def collapse_note(table: pd.DataFrame) -> str:
    """A caption's sentence on the dense runs in `table` that have collapsed, if any."""
    if not (whose := " and of ".join(member_names(table)[table["collapsed"]].unique())):
        return ""
    return f" A dense run of {whose} has collapsed: it is not clearly better than guessing."


def one_seed_note(table: pd.DataFrame) -> str:
    if table["seeds"].max() > 1:
        return ""
    return " With one seed no method can match, though a single exported model can."


def tpr_note(table: pd.DataFrame) -> str:
    positive = table["positive_class"].iloc[0]
    if pd.isna(positive):
        return ""
    also_f1 = ", and F1 is that class's" if table["metric"].iloc[0] == "f1" else ""
    return f" TPR is the recall of the class {positive}{also_f1}."


def machine_phrase(deployment: pd.DataFrame) -> str:
    return f"{counted(deployment['threads'], 'thread')} of {deployment['processor'].iloc[0]}"


def two_digits(value: float) -> str:
    """For times and speed-ups, whose third digit is noise."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:#.2g}"


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def interval_phrase(seeds: pd.Series) -> str:
    return f"paired 90% interval over {'rows and seeds' if seeds.max() > 1 else 'rows'}"


def by_model(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each model and cleaning, keyed by their heading, in the table's order."""
    return {str(heading): rows for heading, rows in table.groupby(headings(table), sort=False)}
