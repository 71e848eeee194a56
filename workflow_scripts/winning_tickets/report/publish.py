"""Writing tables and figures to their fixed paths."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from winning_tickets.artifacts.file_names import own_folder
from winning_tickets.config.sections import Figures
from winning_tickets.escaping import as_latex_text, as_rst_text, as_spreadsheet_text
from winning_tickets.files import write_bytes, write_json
from winning_tickets.plan.exhibits import SNAPSHOT, SUMMARY, Exhibit, caption_file, exhibit_named
from winning_tickets.plan.study import Study
from winning_tickets.report.exhibits import maker
from winning_tickets.report.provenance import environment_warnings
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, figure_bytes, figure_style
from winning_tickets.report.tables import Tables

log = logging.getLogger(__name__)

_WIDEST_COLUMN_INCHES = 4
# A page's text is about 9 inches high, and the caption needs some of that.
_TALLEST_INCHES = 7.75
_SMALLEST_FONT = 5
# The caption is set first, to learn how much of the page it leaves. The figure is then included
# unscaled, to keep its font size, unless it is too wide or too tall.
_FIGURE = r"""\begin{%(float)s}[tp]
\centering
\setbox2\vbox{\caption{%(caption)s}}
\edef\room{\the\dimexpr\textheight-\ht2-\dp2-\baselineskip}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\resizebox{!}{\ifdim\height>\room\room\else\height\fi}{\includegraphics{%(file)s}}}\par
\unvbox2
\end{%(float)s}
"""


def publish(tables: Tables, exhibit: Exhibit, root: Path) -> dict[Path, str]:
    """Writes an exhibit's files. Returns its captions in RST, by the file that Snakemake reads."""
    # Delete the old files, or one in a format that is no longer configured would go stale.
    for path in exhibit.written_in(root):
        path.unlink()
    captions = {}
    if exhibit.table:
        caption = _write_table(tables, exhibit, root)
        captions[caption_file(tables.study, exhibit, "table")] = as_rst_text(caption)
    for label, table in tables.shown(exhibit).items() if exhibit.figure else []:
        captions[caption_file(tables.study, exhibit, "figure", label)] = "".join(
            _write_figures(tables, exhibit, label, table, root)
        )
    return captions


def publish_summary(tables: Tables, root: Path) -> None:
    """Writes the verdicts as plain text, and the config that the tables were made from."""
    study = tables.study
    is_pruned = any(point.method.is_judged for point in study.points)
    has_members = any(len(dataset.analyses.members) > 1 for dataset in study.datasets)
    shown = ["baselines"] * (has_members or not is_pruned) + ["tickets"] * is_pruned
    shown += ["bag_of_words"] * exhibit_named("bag_of_words").is_ready_in(study)
    shown = [name for name in shown if exhibit_named(name).datasets_in(study)]
    warnings = environment_warnings(tables.joined(exhibit_named("runs")))
    texts = [study.notice, *(plain_table(tables, name) for name in shown), *warnings]
    write_bytes(root / SUMMARY, "\n\n".join(filter(None, texts)).encode() + b"\n")
    write_json(root / SNAPSHOT, study.snapshot)


def plain_table(tables: Tables, name: str) -> str:
    exhibit = exhibit_named(name)
    parts = [maker(exhibit).printed(table) for table in tables.shown(exhibit).values()]
    return "\n\n".join(part.plain() for part in parts)


def _write_table(tables: Tables, exhibit: Exhibit, root: Path) -> str:
    """Returns the first caption."""
    study, markdown, latex, captions = tables.study, [], [], []
    for label, table in tables.shown(exhibit).items():
        printed = maker(exhibit).printed(table)
        caption = f"{label}: {printed.caption}" if label else printed.caption
        printed = replace(printed, caption=_with_notice(study, caption))
        captions.append(printed.caption)
        markdown.append(printed.markdown())
        latex.append(
            printed.latex(_reference(exhibit.name, label), _is_narrow(study.config.figures))
        )
    csv = csv_text(tables.for_a_file(tables.joined(exhibit)))
    for end, text in {"csv": csv, "md": "\n".join(markdown), "tex": "\n".join(latex)}.items():
        write_bytes(root / f"tables/{exhibit.name}.{end}", text.encode())
    return captions[0]


def _write_figures(
    tables: Tables, exhibit: Exhibit, label: str, table: pd.DataFrame, root: Path
) -> Iterator[str]:
    """Yields each figure's caption in RST."""
    study, settings = tables.study, tables.study.config.figures
    for name, rows in table.groupby("figure") if exhibit.folder else [(exhibit.name, table)]:
        plot, fitted = plotted_to_fit(exhibit, rows, settings, study.notice)
        caption = _with_notice(study, plot.caption)
        # A paper's \graphicspath names results/figures.
        included = f"../{own_folder(label)}/figures/{name}" if label else name
        labelled = f"{as_latex_text(caption)}\\label{{fig:{_reference(str(name), label)}}}"
        kind = "figure" if _is_narrow(settings) else "figure*"
        latex = _FIGURE % {"float": kind, "caption": labelled, "file": included}
        texts = {"csv": csv_text(tables.for_a_file(plot.data)), "txt": f"{caption}\n", "tex": latex}
        files = {end: text.encode() for end, text in texts.items()}
        with figure_style(fitted):
            files |= {format_: figure_bytes(plot.figure, format_) for format_ in settings.formats}
        for end, content in files.items():
            write_bytes(root / own_folder(label) / f"figures/{name}.{end}", content)
        # Snakemake takes one caption for a folder, so a template picks each figure's.
        is_this = f"snakemake.wildcards.name == {Path(str(name)).name!r}"
        text = as_rst_text(caption)
        yield f"{{% if {is_this} %}}{text}{{% endif %}}" if exhibit.folder else text


def plotted_to_fit(
    exhibit: Exhibit, rows: pd.DataFrame, settings: Figures, notice: str
) -> tuple[Plot, Figures]:
    """A figure that is too tall for a page gets a smaller font, and so more panels in a row."""
    asked = settings.font_size
    # A figure that is wider than a page is meant for a poster or a slide.
    tallest = max(_TALLEST_INCHES, 1.15 * settings.width)
    while True:
        with figure_style(settings):
            plot = maker(exhibit).plot(rows, Sheet(settings, notice))
        height = plot.figure.get_figheight()
        if height <= tallest or settings.font_size <= _SMALLEST_FONT:
            break
        size = math.floor(2 * settings.font_size * min(0.95, (tallest / height) ** 0.5)) / 2
        settings = settings.model_copy(update={"font_size": max(size, _SMALLEST_FONT)})
    if settings.font_size < asked:
        log.info("To fit a page, %s has a font of %g points", exhibit.name, settings.font_size)
    return plot, settings


def csv_text(table: pd.DataFrame) -> str:
    texts: pd.DataFrame = table.infer_objects().select_dtypes("str")
    safe = table.assign(**texts.map(as_spreadsheet_text, na_action="ignore"))
    return safe.to_csv(index=False)


def _is_narrow(settings: Figures) -> bool:
    return settings.width <= _WIDEST_COLUMN_INCHES


def _reference(name: str, label: str) -> str:
    return f"{name}-{label}" if label else name


def _with_notice(study: Study, caption: str) -> str:
    return f"{study.notice} {caption}".strip()
