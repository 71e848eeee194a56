"""The closing message of a successful launch."""

from collections.abc import Mapping
from pathlib import Path

from winning_tickets.plan import exhibits
from winning_tickets.plan.exhibits import ANSWER, EXPORTS_SUMMARY, PAGE, PARTIAL, PARTS, SUMMARY
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings


def results_text(study: Study) -> str:
    """The summary, the output paths and the answer, as far as they match the current config."""
    made = [part for part in PARTS if study.stamp(part).exists()]
    shown = exhibits.exhibits_of(study, *made)
    places = {"Report": PAGE} if _has_current_report(study) else {}
    if any(exhibit.table for exhibit in shown):
        places["Tables"] = "tables"
    if any(exhibit.figure for exhibit in shown):
        places["Figures"] = "figures"
    # One seed says nothing of a method, so its verdicts would seem to deny those of the exports.
    shows_exports = "deployment" in made and ("tickets" not in made or len(study.seeds) == 1)
    table = EXPORTS_SUMMARY if shows_exports else SUMMARY if "tickets" in made else None
    note = ""
    if made and "Report" not in places and (study.results / PAGE).exists():
        note = f"{PAGE} is still that of an earlier start. The target `report` renews it.\n"
    return _text(study, study.results, places, table, note)


def _has_current_report(study: Study) -> bool:
    stamp, timed = study.stamp("report"), (study.marker(d.analyses.latency) for d in study.datasets)
    written = stamp.exists() and stamp.stat().st_mtime
    return bool(written) and all(p.stat().st_mtime <= written for p in timed if p.exists())


def partial_text(study: Study) -> str:
    places = {"Report": PAGE, "Tables": "tables", "Figures": "figures"}
    return _text(study, study.results / PARTIAL, places, SUMMARY)


def _text(
    study: Study, root: Path, places: Mapping[str, str], table: str | None, note: str = ""
) -> str:
    paths = "".join(f"{title + ':':9}{root}/{place}\n" for title, place in places.items()) + note
    if not table:
        return f"\n{paths}" if paths else ""
    # Snakemake deletes the answer when the job that owns it fails.
    summary, answer = (
        p.read_text("utf-8") if p.exists() else "" for p in (root / table, root / ANSWER)
    )
    warnings = (f"{warning}\n" for warning in study_warnings(study))
    return "\n".join(["", summary, *warnings, paths, answer])
