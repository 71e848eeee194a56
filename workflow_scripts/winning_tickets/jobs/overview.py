"""What `winning-tickets status` prints."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from rich import box, filesize
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from winning_tickets.jobs.leftovers import unused_folders
from winning_tickets.jobs.progress import seconds_spent
from winning_tickets.jobs.status import State, Status, expects_gpu, remaining_cost, statuses
from winning_tickets.stages.file_names import METRICS
from winning_tickets.stages.fingerprint import LOG
from winning_tickets.stages.run import Run
from winning_tickets.study.changes import why_unused
from winning_tickets.study.plan import Study
from winning_tickets.study.series import Point
from winning_tickets.study.warnings import study_warnings

_STYLES: dict[State, str] = {
    "finished": "green",
    "running": "cyan",
    "queued": "blue",
    "failed": "red",
    "to do": "dim",
}
_SEEDS_PER_GRID = 5


def overview(study: Study) -> Iterator[RenderableType]:
    status = statuses(study)
    for start in range(0, len(study.seeds), _SEEDS_PER_GRID):
        yield from _grids(study, status, study.seeds[start : start + _SEEDS_PER_GRID])

    counts = Counter(status[folder].state for folder in study.runs)
    yield f"{len(study.runs)} runs: " + ", ".join(f"{counts[s]} {s}" for s in _STYLES)
    yield _spent(study, expects_gpu(study, status))
    if counts["finished"] < len(study.runs):
        yield _still_needed(study, status, unfinished=len(study.runs) - counts["finished"])

    for folder, stage in study.stages.items():
        if error := status[folder].error:
            yield f"\nFailed: {stage.stem}\n  {error}\n  Log: {study.folder(stage) / LOG}"
        elif status[folder].state in ("running", "queued") and not isinstance(stage, Run):
            yield f"Other work: {stage.stem} is {status[folder].state}"
    yield from (f"\n{warning}" for warning in study_warnings(study))
    yield from _unused(study)


def _grids(study: Study, status: dict[str, Status], seeds: list[int]) -> Iterator[Table]:
    def panel(point: Point) -> str:
        return f"{point.model}, {point.cleaning} cleaning"

    for title, points in groupby(sorted(study.points, key=panel), key=panel):
        rows: dict[tuple[str, float], list[Text]] = {}
        for point in points:
            if point.run.seed in seeds:
                cell = _cell(study, point.run, status[point.run.folder])
                name, rewind = point.method.name, point.series.rewind
                method = f"{name}, rewind {rewind:g}" if rewind else name
                rows.setdefault((method, point.run.sparsity), []).append(cell)
        columns = ["method", "sparsity", *(f"seed {seed}" for seed in seeds)]
        grid = Table(*columns, title=Text(title), title_justify="left", box=box.SIMPLE_HEAD)
        for (method, sparsity), cells in rows.items():
            grid.add_row(method, f"{sparsity:.1%}", *cells)
        yield grid


def _cell(study: Study, run: Run, status: Status) -> Text:
    text: str = status.state
    if study.marker(run).exists():
        text += f" {study.summary(run)[study.task.metric]:.3f}"
    elif status.progress and status.state != "finished":
        text += f" {status.fraction_done:.0%}"
    return Text(text, style=_STYLES[status.state])


def _spent(study: Study, gpu: bool) -> str:
    spent = seconds_spent(study.results.glob("runs/*/*/*/"))
    units = {"cuda": "GPU-hours", "cpu": "hours on CPUs"}
    shown = [kind for kind in units if spent[kind] or kind == ("cuda" if gpu else "cpu")]
    return "Spent: " + ", ".join(f"{spent[kind] / 3600:.2f} {units[kind]}" for kind in shown)


def _still_needed(study: Study, status: dict[str, Status], unfinished: int) -> str:
    needed = remaining_cost(study, status)
    if needed.unknown_runs == unfinished:
        return "Still needed: not known until the data is tokenized"
    hours = f"{needed.seconds / 3600:.2f} {'GPU-hours' if needed.gpu else 'hours on CPUs'}"
    rest = (
        f", beside {needed.unknown_runs} runs whose data is not tokenized yet"
        if needed.unknown_runs
        else ""
    )
    return f"Still needed: about {hours} and {filesize.decimal(needed.disk_bytes)} of disk{rest}"


def _unused(study: Study) -> Iterator[str]:
    reasons = Counter(
        why_unused(study, folder, settings)
        for folder, settings in unused_folders(study).items()
        if (study.results / folder / METRICS).exists()
    )
    if reasons:
        yield "\nFinished runs that no longer count. Undo the edit to get them back:"
        yield from (f"  {runs} run(s): {reason}" for reason, runs in reasons.most_common())
