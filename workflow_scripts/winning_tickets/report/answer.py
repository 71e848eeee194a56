"""The study's answer, in words."""

import shlex
import textwrap
from collections.abc import Iterator

import pandas as pd

from winning_tickets.report.style import series_name
from winning_tickets.study.methods import METHODS
from winning_tickets.study.model_names import SHORT_NAMES
from winning_tickets.study.plan import Study

_ON_THE_TEST_ROWS = {
    "matches": "the test rows confirm it",
    "undecided": "the test rows leave it undecided",
    "worse": "the test rows show it to be worse",
}


def answer_text(study: Study, tickets: pd.DataFrame) -> str:
    """A paragraph for each model and cleaning that is pruned. Controls are no answer."""
    pruned = tickets[tickets["method"].isin(METHODS)]
    lines = []
    for (model, cleaning), rows in pruned.groupby(["model", "cleaning"], sort=False):
        words = " ".join([f"Answer for {model}, {cleaning} cleaning:", *_sentences(study, rows)])
        lines.append(textwrap.fill(words, 100, break_long_words=False, break_on_hyphens=False))
        if (best := _sparsest(rows)) is not None:
            folder = shlex.quote(str(study.results / best["path"]))
            lines[-1] += f"\nTo use it: winning-tickets export {folder} DIR"
    return "".join(f"\n{line}\n" for line in lines)


def _sentences(study: Study, rows: pd.DataFrame) -> Iterator[str]:
    margin = f"{100 * study.config.margin:g} point{'s' * (study.config.margin != 0.01)}"
    if rows["parent_collapsed"].any():
        yield "there is none, since its dense parent has collapsed."
    elif rows["seeds"].max() == 1:
        yield "there is none, since one seed cannot show a match."
    elif (best := _sparsest(rows)) is None:
        lowest = rows[rows["target_sparsity"] == rows["target_sparsity"].min()]
        nearest = lowest.iloc[lowest["validation_lower"].argmax()]
        yield f"no sparsity is shown to be within {margin} of the dense parent."
        yield f"On the validation rows, {_described(nearest)} is"
        yield f"{nearest['validation_verdict']} ({_points(nearest, 'validation_')})."
    else:
        yield f"{_described(best)} is the sparsest within {margin} of the dense parent on the"
        yield f"validation rows, and {_confirmation(best)}."
        yield f"It leaves {_count(best['parameters_left'])} of {_count(best['parent_parameters'])}"
        yield f"parameters{_beside_distilbert(study)}."
        yield from _of_tickets(rows, best)


def _of_tickets(rows: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    if best["rewind"] == 0:
        yield from ["It is a winning ticket."] if best["winning_ticket"] else []
        return
    if best["method"] == "gradual":
        times = best["steps"] / best["parent_steps"]
        yield f"It is no ticket, and took {times:.1f} times its parent's steps on top of them."
    else:
        yield "It is no ticket, since it starts from trained weights."
    if (ticket := _sparsest(tickets := rows[rows["rewind"] == 0])) is not None:
        yield f"Of the tickets it is {_described(ticket)}, and {_confirmation(ticket)}."
    elif not tickets.empty:
        yield "No ticket is shown to match on the validation rows."


def _sparsest(rows: pd.DataFrame) -> pd.Series | None:
    """Of equally sparse matches, a ticket goes first, and then the surest."""
    matches = rows[rows["sparsest_match"]].assign(is_ticket=lambda table: table["rewind"] == 0)
    ranked = matches.sort_values(["target_sparsity", "is_ticket", "validation_lower"])
    return None if ranked.empty else ranked.iloc[-1]


def _described(row: pd.Series) -> str:
    method = series_name(row["method"], row["rewind"]).lower()
    return f"{100 * row['target_sparsity']:.4g}% sparsity ({method})"


def _confirmation(row: pd.Series) -> str:
    return f"{_ON_THE_TEST_ROWS[row['verdict']]} ({_points(row)})"


def _points(row: pd.Series, prefix: str = "") -> str:
    middle, lower, upper = (100 * row[prefix + name] for name in ("difference", "lower", "upper"))
    return f"{middle:+.1f} points, 90% interval {lower:+.1f} to {upper:+.1f}"


def _beside_distilbert(study: Study) -> str:
    for point in study.baselines:
        if point.run.tokens.model.hub_name == SHORT_NAMES["distilbert"]:
            return f", beside DistilBERT's {_count(study.summary(point.run)['parameters'])}"
    return ""


def _count(parameters: int) -> str:
    return (
        f"{parameters / 1e6:#.3g}".rstrip(".") + " million"
        if 1e6 <= parameters < 1e9
        else f"{parameters:,}"
    )
