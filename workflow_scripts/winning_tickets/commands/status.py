"""`winning-tickets status`"""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from winning_tickets.artifacts.artifact import LOG
from winning_tickets.artifacts.file_names import METRICS
from winning_tickets.artifacts.run import Run
from winning_tickets.commands.options import ConfigFiles, Overrides, show, study_of
from winning_tickets.errors import exit_on_user_error
from winning_tickets.escaping import printable
from winning_tickets.jobs.leftovers import unused_folders
from winning_tickets.jobs.status import Outlook, State, Status, expects_gpu, statuses
from winning_tickets.plan.changes import why_unused
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.naming import artifact_name, heading
from winning_tickets.plan.series import Series
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.training.progress import seconds_spent

_STYLES: dict[State, str] = {
    "finished": "green",
    "running": "cyan",
    "queued": "blue",
    "failed": "red",
    "to do": "dim",
}
_SEEDS_PER_GRID = 5


class _Row(NamedTuple):
    name: str
    sparsity: float
    is_trial_of_a_rate: bool = False


def status(configfile: ConfigFiles = None, config: Overrides = None) -> None:
    """Show which runs are finished, running, failed and still to do."""
    with exit_on_user_error():
        show(_overview(study_of(configfile, config)))


def _overview(study: Study) -> Iterator[RenderableType]:
    status = statuses(study)
    for start in range(0, len(study.seeds), _SEEDS_PER_GRID):
        for one in study.datasets:
            yield from _grids(one, status, study.seeds[start : start + _SEEDS_PER_GRID])

    counts = Counter(status[folder].state for folder in study.runs)
    yield f"{len(study.runs)} runs: " + ", ".join(f"{counts[s]} {s}" for s in _STYLES)
    if len(study.points) > len({point.run.folder for point in study.points}):
        yield "A row with an entry under `same runs as` repeats runs, which are trained only once."
    yield _spent(study, gpu := expects_gpu(study, status))
    if unfinished := [run for name, run in study.runs.items() if status[name].state != "finished"]:
        outlook = Outlook.of(study, status, gpu, len(os.sched_getaffinity(0)))
        yield f"Still needed: {outlook.remaining(unfinished)}"

    for folder, artifact in study.artifacts.items():
        if error := status[folder].error:
            log = study.folder(artifact) / LOG
            yield f"\nFailed: {artifact_name(study, artifact)}\n  {error}\n  Log: {log}"
        elif status[folder].state in ("running", "queued") and not isinstance(artifact, Run):
            yield f"Other work: {artifact_name(study, artifact)} is {status[folder].state}"
    yield from (f"\n{warning}" for warning in study_warnings(study))
    # Runs that seem unused now may be those of the rate that wins.
    yield from [] if study.awaited_rates else _unused(study)


def _grids(dataset: DatasetPlan, status: dict[str, Status], seeds: list[int]) -> Iterator[Table]:
    """One for each model and cleaning. A row that repeats another's runs says so."""
    panels: dict[tuple[str, str], dict[_Row, list[Run]]] = {}
    for series, row, run in _rows_of_runs(dataset):
        if run.seed in seeds:
            rows = panels.setdefault((series.model, series.cleaning), {})
            rows.setdefault(row, []).append(run)
    for (model, cleaning), rows in sorted(panels.items()):
        title = Text(printable(heading(dataset, model, cleaning)))
        columns = ["method", "sparsity", *(f"seed {seed}" for seed in seeds), "same runs as"]
        grid = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        first_names: dict[str, str] = {}
        for (name, sparsity, is_trial), runs in rows.items():
            cells = [_cell(dataset, run, status.get(run.folder), is_trial) for run in runs]
            # Only the first seed has twins.
            cells += [Text()] * (len(seeds) - len(cells))
            first = first_names.setdefault(runs[0].folder, name)
            grid.add_row(printable(name), f"{sparsity:.1%}", *cells, "" if first == name else first)
        if len(first_names) == len(rows):
            grid.columns.pop()
        yield grid


def _rows_of_runs(dataset: DatasetPlan) -> Iterator[tuple[Series, _Row, Run]]:
    for point in dataset.points:
        yield point.series, _Row(_name(point.series), point.run.sparsity), point.run
    for point, path in dataset.analyses.interpolations:
        if path.twin.folder in dataset.runs or dataset.folder(path.twin).exists():
            yield point.series, _Row(f"twin of {_name(point.series)}", path.run.sparsity), path.twin
    listed = set()
    for series, search in dataset.dense_runs.items():
        for run in (run for run in search.trials if run not in listed):
            listed.add(run)
            name = f"{series.method.name} at rate {run.training.learning_rate:g}"
            yield series, _Row(name, run.sparsity, is_trial_of_a_rate=True), run


def _name(series: Series) -> str:
    parts = [series.method.name, series.criterion]
    parts += [f"rewind {series.rewind:g}" if series.rewind else None]
    parts += [series.mask_from and f"mask from {series.mask_from}"]
    return ", ".join(filter(None, parts))


def _cell(dataset: DatasetPlan, run: Run, status: Status | None, is_trial_of_a_rate: bool) -> Text:
    if status is None:
        return Text("diverged", style=_STYLES["failed"])
    text: str = status.state
    if dataset.has(run) and is_trial_of_a_rate:
        # Test scores would tempt a reader to choose the rate by them.
        text = f"validation {dataset.summary(run)['validation'][dataset.task.metric]:.3f}"
    elif dataset.has(run) and "test" in dataset.splits.with_labels:
        text += f" {dataset.summary(run)[dataset.task.metric]:.3f}"
    elif status.progress and status.state != "finished":
        text += f" {status.fraction_done:.0%}"
    return Text(text, style=_STYLES[status.state])


def _spent(study: Study, gpu: bool) -> str:
    spent = seconds_spent(study.results.glob("runs/*/*/*/"))
    units = {"cuda": "GPU-hours", "cpu": "hours on CPUs"}
    shown = [kind for kind in units if spent[kind] or kind == ("cuda" if gpu else "cpu")]
    return "Spent: " + ", ".join(f"{spent[kind] / 3600:.2f} {units[kind]}" for kind in shown)


def _unused(study: Study) -> Iterator[str]:
    reasons = Counter(
        why_unused(study, folder, settings)
        for folder, settings in unused_folders(study).items()
        if (study.results / folder / METRICS).exists()
    )
    if reasons:
        yield "\nFinished runs that no longer count. Undo the edit to get them back:"
        yield from (f"  {runs} run(s): {reason}" for reason, runs in reasons.most_common())
