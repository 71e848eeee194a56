"""report.html: one file, which needs no network and runs no script."""

from base64 import b64encode
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.colors import to_hex

from winning_tickets.config.sections import Figures
from winning_tickets.escaping import printable
from winning_tickets.files import Json, write_bytes
from winning_tickets.files.templates import template
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.exhibits import EXHIBITS, PAGE, PARTS, Exhibit
from winning_tickets.plan.naming import data_name
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.report import data_card, names, provenance
from winning_tickets.report.answer import answers_of, overview
from winning_tickets.report.exhibits import explanations, maker
from winning_tickets.report.printed import numbers
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import AWAY, TOWARDS, figure_bytes, figure_style
from winning_tickets.report.tables import Tables

# Figure widths in inches. A phone gets its own layout, not the wide figure scaled down.
_WIDTHS = {"wide": 7.5, "narrow": 3.25}
_MOST_ROWS_UNFOLDED = 8
_CRITERIA = {
    "magnitude": "its absolute value",
    "taylor": "its absolute product with the gradient of the loss",
    "movement": "how far fine-tuning has moved it away from zero",
    "wanda": "its absolute value times the size of its input",
}
# So many words of an explained text have their weight written beside them.
_WORDS_WITH_A_NUMBER = 3
# The opacity of the darkest highlight, on which text must stay readable.
_STRONGEST_TINT = 0.55
# A word is underlined if its weight is negative by more than this fraction of the largest weight.
_UNDERLINE_THRESHOLD = 0.05


def write_page(tables: Tables, exhibits: list[Exhibit], root: Path) -> None:
    study = tables.study
    views = {e: [_view(study, e, *shown) for shown in tables.shown(e).items()] for e in exhibits}
    parts = {part: [v for e in views if e.part == part for v in views[e]] for part in PARTS}
    answers = answers_of(tables, exhibits)
    runs = pd.concat(tables.of("runs", one) for one in study.datasets)
    page = template(__package__, PAGE).render(
        notice=study.notice,
        methods=[m for m in dict.fromkeys(p.method for p in study.points) if m.summary],
        criteria=_criteria(study),
        left_out=_left_out(study),
        data=", ".join(data_name(one) for one in study.datasets),
        answer=answers[0] if answers else None,
        overview=overview(answers) if len(answers) > 1 else None,
        install=provenance.how_to_install(),
        warnings=[*provenance.environment_warnings(runs), *study_warnings(study)],
        data_cards=list(map(_data_card, study.datasets)),
        parts=[(part, PARTS[part], exhibits) for part, exhibits in parts.items() if exhibits],
        provenance=provenance.facts(study),
        config=provenance.config_text(study),
    )
    write_bytes(root / PAGE, page.encode())


def _left_out(study: Study) -> dict[str, str]:
    """Titles, with why they are missing. Those that share a reason are named together."""
    titles: dict[str, dict[str, None]] = {}
    for one, exhibit in product(study.datasets, EXHIBITS):
        if (why := exhibit.obstacle(one)) and exhibit.reads(one):
            titles.setdefault(why, {})[exhibit.title] = None
    return {"; ".join(own): why for why, own in titles.items()}


def _criteria(study: Study) -> dict[str, str]:
    """How the tickets score weights, in words."""
    if not any(point.method.takes_criteria for point in study.points):
        return {}
    return {
        names.criterion_name(name): _CRITERIA.get(name, "a function in that file")
        for name in study.criteria
    }


def _data_card(dataset: DatasetPlan) -> Json:
    splits, tokens = dataset.summary(dataset.splits), data_card.token_counts(dataset)
    return {
        "name": dataset.label,
        "files": ", ".join(Path(path).name for path in dataset.config.data.paths),
        "splits": data_card.printed_card(*data_card.splits_card(splits)),
        "cleanings": {
            names.cleaning_name(name): data_card.printed_card(
                *data_card.cleaned_card(splits, dataset.summary(cleaned))
            )
            for name, cleaned in dataset.cleanings.items()
            if dataset.has(cleaned)
        },
        "tokens": None if tokens.empty else data_card.printed_tokens(tokens),
    }


def _view(study: Study, exhibit: Exhibit, label: str, table: pd.DataFrame) -> Json:
    """The values that the template needs to show one exhibit."""
    title = ": ".join(filter(None, [exhibit.title, label]))
    view: Json = {"title": title, "table": None, "figure": None, "texts": []}
    if exhibit.folder:
        return view | {"texts": list(_highlighted(table))}
    if exhibit.figure:
        view["figure"] = _figure(study, exhibit, table)
    if exhibit.table:
        view["table"] = printed = maker(exhibit).printed(table)
        is_detail = exhibit.figure or exhibit.name in ("runs", "criteria")
        view["folded"] = is_detail and len(printed.rows) > _MOST_ROWS_UNFOLDED
    return view


def _figure(study: Study, exhibit: Exhibit, table: pd.DataFrame) -> Json:
    figure = {}
    for name, width in _WIDTHS.items():
        settings = Figures(width=width, font=study.config.figures.font)
        with figure_style(settings):
            plot = maker(exhibit).plot(table, Sheet(settings, study.notice))
            picture = b64encode(figure_bytes(plot.figure, "svg")).decode()
        figure[name] = {"source": f"data:image/svg+xml;base64,{picture}", "caption": plot.caption}
    return figure


def _highlighted(table: pd.DataFrame) -> Iterator[Json]:
    headings = names.headings(table)
    for _, rows in table.groupby("figure", sort=False):
        explainers, pairs = explanations.words_and_pairs(rows)
        strongest = pairs.head(1)
        yield {
            "model": f"{headings[rows.index[0]]}: {names.explained_run(rows)}",
            "subject": explanations.subject_of(rows),
            "description": explanations.example_title(rows.iloc[0]),
            "explainers": {
                names.explainer_name(name, explanations.is_of_a_score(rows)): _tinted(words)
                for name, words in explainers.items()
            },
            "pairs": [
                *zip(strongest["word"], strongest["other_word"], _signed(strongest), strict=True)
            ],
        }


def _tinted(words: pd.DataFrame) -> list[Json]:
    largest = words["weight"].abs().max() or 1
    strongest = words["weight"].abs().nlargest(_WORDS_WITH_A_NUMBER).index
    parts = words["part"] if "part" in words else pd.Series(1, words.index)
    return [
        {
            "text": printable(word),
            "weight": weight,
            "shows_weight": place in strongest,
            "starts_second_text": starts,
            "is_against": relative < -_UNDERLINE_THRESHOLD,
            "color": to_hex(
                (AWAY if relative < 0 else TOWARDS, _STRONGEST_TINT * abs(relative)), True
            ),
        }
        for place, word, relative, weight, starts in zip(
            words.index,
            words["word"],
            words["weight"] / largest,
            _signed(words),
            parts.diff() > 0,
            strict=True,
        )
    ]


def _signed(rows: pd.DataFrame) -> list[str]:
    return numbers(rows["weight"], "+.2g")
