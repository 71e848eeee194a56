"""Keeping the user's own files out of the paths that the workflow writes."""

import os
from collections.abc import Iterator
from pathlib import Path

from winning_tickets.artifacts.artifact import LENGTH, SETTINGS
from winning_tickets.artifacts.file_names import CARD_FILES, TOKEN_CARD, VIEW_FILES, own_folder
from winning_tickets.config.sections import FORMATS
from winning_tickets.data.digests import DEMO
from winning_tickets.errors import UserError
from winning_tickets.plan.exhibits import EXHIBITS, OTHER_FILES, PARTIAL
from winning_tickets.plan.sources import ORIGINS, SOURCES
from winning_tickets.plan.study import Study

_CLAIM = ".winning-tickets"


def source_paths(study: Study) -> dict[str, Path]:
    """The raw files, word lists, criteria and model folders, by their names in the config."""
    return {name: Path(name).expanduser().resolve() for name in study.sources if name != DEMO}


def is_within(path: Path, source: Path) -> bool:
    """Whether replacing or deleting `path` would change the source. A symlink to it would not."""
    return (path.parent.resolve() / path.name).is_relative_to(source)


def refuse_overwriting(study: Study) -> None:
    _refuse_overwriting_sources(study)
    refuse_foreign_results(study.results)


def refuse_foreign_results(results: Path) -> None:
    if foreign := _foreign_file(results):
        found = "is a file" if foreign == results else f"holds your own files, such as {foreign}"
        raise UserError(
            f"{results} {found}, so nothing is written there. Name another folder with `results` "
            "in the config, or with --results for `shrink`."
        )


def _foreign_file(path: Path) -> Path | None:
    """Hidden files, empty folders and other studies' results do not make a folder a user's."""
    if not path.is_dir():
        return path if os.path.lexists(path) else None
    if _is_results(path):
        return None
    visible = (entry for entry in sorted(path.iterdir()) if not entry.name.startswith("."))
    return next(filter(None, map(_foreign_file, visible)), None)


def _is_results(folder: Path) -> bool:
    if (folder / _CLAIM).exists() or (folder / ORIGINS).exists():
        return True
    # A copy may lack the hidden files, and earlier releases wrote no claim.
    artifact = f"*-{'[0-9a-f]' * LENGTH}/{SETTINGS}"
    return any(
        any(folder.glob(f"{kind}/{artifact}")) for kind in ("prepared", "models", "runs/*/*")
    )


def claim_results(results: Path) -> None:
    (results / _CLAIM).touch()


def _refuse_overwriting_sources(study: Study) -> None:
    written = list(_fixed_paths(study))
    for name, source in source_paths(study).items():
        given = Path(name).expanduser().absolute()
        # Only the top level of a model's folder is read, so the results may lie inside it.
        if name in study.config.all_models:
            continue
        if any(is_within(path, source) or path.absolute() == given for path in written):
            raise UserError(
                f"Config error: {name} lies where the workflow writes, and would be overwritten. "
                f"Move or copy it out of {study.results}, or set `results` to another folder."
            )


def _fixed_paths(study: Study) -> Iterator[Path]:
    results = study.results
    for own in (results / own_folder(one.label) for one in study.datasets):
        for view in ("splits", *(f"cleaned/{name}" for name in study.config.cleanings)):
            yield from (own / view / file for file in VIEW_FILES)
        yield from (own / TOKEN_CARD / file for file in CARD_FILES)
    yield results / SOURCES
    for root in (results, results / PARTIAL):
        yield from (root / file for file in OTHER_FILES)
        for exhibit in EXHIBITS:
            yield from (root / file for file in exhibit.files(FORMATS))
            yield from exhibit.written_in(root) if study.has_several_datasets else []
            yield from root.glob(f"figures/{exhibit.name}/**/*")
