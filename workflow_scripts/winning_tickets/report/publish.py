"""Writing tables and figures to their fixed paths."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from winning_tickets.escaping import as_latex_text, as_rst_text, as_spreadsheet_text
from winning_tickets.files import write_bytes
from winning_tickets.report.answer import answer_text
from winning_tickets.report.exhibits import maker
from winning_tickets.report.printed import latex_float
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, figure_style, rendered
from winning_tickets.report.summary import summary_text
from winning_tickets.study.config import Figures
from winning_tickets.study.exhibits import ANSWER, SUMMARY, Exhibit
from winning_tickets.study.plan import Study

_WIDEST_COLUMN_INCHES = 4
# At its own size, which keeps the font's, unless the page is narrower.
_INCLUDE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\includegraphics{%s}}"


def publish(study: Study, exhibit: Exhibit, table: pd.DataFrame, root: Path) -> dict[str, str]:
    """Returns the captions of its `table` and `figure`, as Snakemake's report reads them."""
    make, settings, captions = maker(exhibit), study.config.figures, {}
    # Those in a format that is no longer asked for would go on showing old results.
    for path in exhibit.written_in(root):
        path.unlink()

    if exhibit.table:
        printed = make.printed(table)
        printed = replace(printed, caption=_noticed(study, printed.caption))
        texts = {
            "csv": csv_text(table),
            "md": printed.markdown(),
            "tex": printed.latex(exhibit.name),
        }
        for ending, text in texts.items():
            write_bytes(root / f"tables/{exhibit.name}.{ending}", text.encode())
        captions["table"] = as_rst_text(printed.caption)

    figures = table.groupby("figure") if exhibit.folder else [(exhibit.name, table)]
    with figure_style(settings):
        for name, rows in figures if exhibit.figure else []:
            plot = make.plot(rows, Sheet(settings, study.notice))
            plot = plot._replace(caption=_noticed(study, plot.caption))
            for ending, content in _figure_files(plot, str(name), settings).items():
                write_bytes(root / f"figures/{name}.{ending}", content)
            caption = as_rst_text(plot.caption)
            if exhibit.folder:
                # One caption must serve the whole folder.
                is_this = f"snakemake.wildcards.name == {Path(str(name)).name!r}"
                caption = f"{{% if {is_this} %}}{caption}{{% endif %}}"
            captions["figure"] = captions.get("figure", "") + caption
    return captions


def publish_answer(study: Study, runs: pd.DataFrame, tickets: pd.DataFrame, root: Path) -> None:
    """What a start prints last."""
    notice = study.notice and f"{study.notice}\n"
    write_bytes(root / SUMMARY, (notice + summary_text(runs, tickets)).encode())
    write_bytes(root / ANSWER, answer_text(study, tickets).encode())


def _figure_files(plot: Plot, name: str, settings: Figures) -> dict[str, bytes]:
    caption = f"{as_latex_text(plot.caption)}\\label{{fig:{name}}}"
    latex = latex_float(
        "figure", settings.width > _WIDEST_COLUMN_INCHES, [_INCLUDE % name], caption
    )
    texts = {"csv": csv_text(plot.data), "txt": f"{plot.caption}\n", "tex": latex}
    files = {ending: text.encode() for ending, text in texts.items()}
    return files | {str(format_): rendered(plot.figure, format_) for format_ in settings.formats}


def csv_text(table: pd.DataFrame) -> str:
    texts: pd.DataFrame = table.select_dtypes("str")
    safe = table.assign(**texts.map(as_spreadsheet_text, na_action="ignore"))
    return safe.to_csv(index=False)


def _noticed(study: Study, caption: str) -> str:
    return f"{study.notice} {caption}".strip()
