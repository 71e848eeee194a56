"""What the study's answer says of an exported file, on that file's card."""

import filecmp
from pathlib import Path

from winning_tickets.artifacts.file_names import MODEL_CARD
from winning_tickets.files import read_optional_json
from winning_tickets.plan.exhibits import CHOICES
from winning_tickets.plan.formats import Format


def add_evidence(folder: Path, format_: Format, results: Path, run_name: str) -> None:
    """Only to the very file that was judged. Another version of a library may write another."""
    published = read_optional_json(results / CHOICES)
    for choice in [*published.get("choices", []), *published.get("offers", [])]:
        if (Path(choice.get("path", "")).name, choice.get("format")) != (run_name, format_.name):
            continue
        judged = choice["export"] and results / choice["export"] / format_.weights_file
        weights = folder / format_.weights_file
        if not judged or (judged.exists() and filecmp.cmp(judged, weights, shallow=False)):
            with (folder / MODEL_CARD).open("a", encoding="utf-8") as card:
                card.write(f"\n## Evidence\n\n{choice['evidence']}\n")
        return
