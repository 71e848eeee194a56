"""What a start that has not failed prints last."""

from collections.abc import Mapping
from pathlib import Path

from winning_tickets.study.exhibits import ANSWER, PAGE, PARTIAL, PARTS, SUMMARY, exhibits_of
from winning_tickets.study.plan import Study
from winning_tickets.study.warnings import study_warnings


def results_text(study: Study) -> str:
    """Of all that shows the current config: the main table, where to look, and the answer."""
    made = [part for part in PARTS if study.stamp(part).exists()]
    exhibits = exhibits_of(study, *made)
    places = {
        "Report": study.stamp("report").exists() and PAGE,
        "Tables": any(exhibit.table for exhibit in exhibits) and "tables",
        "Figures": any(exhibit.figure for exhibit in exhibits) and "figures",
    }
    return _text(study, study.results, places, has_answer="tickets" in made)


def partial_text(study: Study) -> str:
    places = {"Report": PAGE, "Tables": "tables", "Figures": "figures"}
    return _text(study, study.results / PARTIAL, places, has_answer=True)


def _text(study: Study, root: Path, places: Mapping[str, str | bool], has_answer: bool) -> str:
    text = "".join(f"{title + ':':9}{root}/{place}\n" for title, place in places.items() if place)
    if not has_answer:
        return text and f"\n{text}"
    summary, answer = ((root / name).read_text("utf-8") for name in (SUMMARY, ANSWER))
    warnings = (f"{warning}\n" for warning in study_warnings(study))
    return "\n".join(["", summary, *warnings, text + answer])
