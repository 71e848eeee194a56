"""The closing message of a successful launch."""

from collections.abc import Mapping
from pathlib import Path

from winning_tickets.plan.exhibits import (
    ANSWER,
    DEPLOYMENT_ANSWER,
    PAGE,
    PARTIAL,
    PARTS,
    SUMMARY,
    exhibits_of,
)
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings


def results_text(study: Study) -> str:
    """The main table, the output paths and the answer, as far as they match the current config."""
    made = [part for part in PARTS if study.stamp(part).exists()]
    exhibits = exhibits_of(study, *made)
    places = {}
    if study.stamp("report").exists():
        places["Report"] = PAGE
    if any(exhibit.table for exhibit in exhibits):
        places["Tables"] = "tables"
    if any(exhibit.figure for exhibit in exhibits):
        places["Figures"] = "figures"
    text = _text(study, study.results, places, has_answer="tickets" in made)
    if made and "Report" not in places and (study.results / PAGE).exists():
        text += f"\n{PAGE} is still that of an earlier config. The target `report` renews it.\n"
    if "deployment" in made:
        text += (study.results / DEPLOYMENT_ANSWER).read_text("utf-8")
    elif "tickets" in made and "deployment" not in study.config.disabled:
        text += "\nThe target `deployment` says which exported model is the fastest that matches.\n"
    return text


def partial_text(study: Study) -> str:
    places = {"Report": PAGE, "Tables": "tables", "Figures": "figures"}
    return _text(study, study.results / PARTIAL, places, has_answer=True)


def _text(study: Study, root: Path, places: Mapping[str, str], has_answer: bool) -> str:
    text = "".join(f"{title + ':':9}{root}/{place}\n" for title, place in places.items())
    if not has_answer:
        return f"\n{text}" if text else ""
    summary, answer = ((root / name).read_text("utf-8") for name in (SUMMARY, ANSWER))
    warnings = (f"{warning}\n" for warning in study_warnings(study))
    return "\n".join(["", summary, *warnings, text + answer])
