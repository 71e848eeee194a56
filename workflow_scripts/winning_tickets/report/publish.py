"""Writing tables and figures to their fixed paths."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from winning_tickets.escaping import as_latex_text, as_rst_text, as_spreadsheet_text
from winning_tickets.files import write_bytes
from winning_tickets.report.answer import answer_text, as_text
from winning_tickets.report.deployment_answer import deployment_answers
from winning_tickets.report.exhibits import maker
from winning_tickets.report.printed import latex_float
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, figure_style, rendered
from winning_tickets.report.summary import summary_text
from winning_tickets.study.config import Figures
from winning_tickets.study.exhibits import ANSWER, DEPLOYMENT_ANSWER, SUMMARY, Exhibit
from winning_tickets.study.plan import Study

_WIDEST_COLUMN_INCHES = 4
# LaTeX includes a figure unscaled, to keep its font size, unless it is wider than the line.
_INCLUDE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\includegraphics{%s}}"


def publish(study: Study, exhibit: Exhibit, table: pd.DataFrame, root: Path) -> dict[str, str]:
    """Writes an exhibit's files, and returns its captions in RST for Snakemake's report."""
    make, settings, captions = maker(exhibit), study.config.figures, {}
    # Delete the old files, or one in a format that is no longer configured would go stale.
    for path in exhibit.written_in(root):
        path.unlink()

    if exhibit.table:
        printed = make.printed(table)
        printed = replace(printed, caption=_with_notice(study, printed.caption))
        texts = {
            "csv": csv_text(table),
            "md": printed.markdown(),
            "tex": printed.latex(exhibit.name),
        }
        for extension, text in texts.items():
            write_bytes(root / f"tables/{exhibit.name}.{extension}", text.encode())
        captions["table"] = as_rst_text(printed.caption)

    figures = table.groupby("figure") if exhibit.folder else [(exhibit.name, table)]
    with figure_style(settings):
        for name, rows in figures if exhibit.figure else []:
            plot = make.plot(rows, Sheet(settings, study.notice))
            plot = plot._replace(caption=_with_notice(study, plot.caption))
            for extension, content in _figure_files(plot, str(name), settings).items():
                write_bytes(root / f"figures/{name}.{extension}", content)
            caption = as_rst_text(plot.caption)
            if exhibit.folder:
                # Snakemake takes one caption for a folder, so a template picks each figure's.
                is_this = f"snakemake.wildcards.name == {Path(str(name)).name!r}"
                caption = f"{{% if {is_this} %}}{caption}{{% endif %}}"
            captions["figure"] = captions.get("figure", "") + caption
    return captions


def publish_answer(study: Study, runs: pd.DataFrame, tickets: pd.DataFrame, root: Path) -> None:
    """Writes the summary table and the answer, which the workflow prints when it ends."""
    notice = f"{study.notice}\n" if study.notice else ""
    write_bytes(root / SUMMARY, (notice + summary_text(runs, tickets)).encode())
    write_bytes(root / ANSWER, answer_text(study, tickets).encode())


def publish_deployment_answer(study: Study, table: pd.DataFrame, root: Path) -> None:
    text = as_text(deployment_answers(study, table), "Export")
    write_bytes(root / DEPLOYMENT_ANSWER, text.encode())


def _figure_files(plot: Plot, name: str, settings: Figures) -> dict[str, bytes]:
    caption = f"{as_latex_text(plot.caption)}\\label{{fig:{name}}}"
    latex = latex_float(
        "figure", settings.width > _WIDEST_COLUMN_INCHES, [_INCLUDE % name], caption
    )
    texts = {"csv": csv_text(plot.data), "txt": f"{plot.caption}\n", "tex": latex}
    files = {extension: text.encode() for extension, text in texts.items()}
    return files | {str(format_): rendered(plot.figure, format_) for format_ in settings.formats}


def csv_text(table: pd.DataFrame) -> str:
    texts: pd.DataFrame = table.select_dtypes("str")
    safe = table.assign(**texts.map(as_spreadsheet_text, na_action="ignore"))
    return safe.to_csv(index=False)


def _with_notice(study: Study, caption: str) -> str:
    return f"{study.notice} {caption}".strip()
