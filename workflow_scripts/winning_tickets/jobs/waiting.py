"""How long a user waits for a start, whose jobs run side by side and wait for each other."""

import heapq
from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.run import Run
from winning_tickets.jobs.needs import need_of
from winning_tickets.jobs.status import Outlook

# Starting Python, and importing torch and transformers or the plotting libraries.
_SECONDS_TO_START = 5


class Work(NamedTuple):
    seconds: float
    # How much it takes of each resource that the jobs share, such as cores.
    needs: Mapping[str, int]
    after: Iterable[str] = ()


def likely_wait(
    outlook: Outlook, artifacts: Iterable[Artifact], other_jobs: int, resources: Mapping[str, int]
) -> float:
    """In seconds. The other jobs are those that make tables and figures at the end."""
    jobs = {artifact.folder: _work_of(artifact, outlook) for artifact in artifacts}
    publishing = Work(_SECONDS_TO_START, {"jobs": 1, "cores": 1}, after=list(jobs))
    return waiting_seconds(jobs | dict.fromkeys(map(str, range(other_jobs)), publishing), resources)


def _work_of(artifact: Artifact, outlook: Outlook) -> Work:
    need = need_of(outlook.study, artifact, outlook.gpu, outlook.speeds, outlook.cost)
    seconds = outlook.seconds_left(artifact) if isinstance(artifact, Run) else need.seconds
    needs = {"jobs": 1, "cores": need.threads, "gpus": int(need.gpu)}
    return Work(_SECONDS_TO_START + seconds, needs, [made.folder for made in artifact.inputs])


def waiting_seconds(jobs: Mapping[str, Work], resources: Mapping[str, int]) -> float:
    """Plays the start through: each job begins once its inputs are made and there is room.

    A job that needs more than there is takes all, as under Snakemake.
    """
    order = TopologicalSorter({name: set(job.after) & jobs.keys() for name, job in jobs.items()})
    order.prepare()
    needs = {
        name: {kind: min(job.needs.get(kind, 0), most) for kind, most in resources.items()}
        for name, job in jobs.items()
    }
    now, free = 0.0, dict(resources)
    ready: list[str] = []
    running: list[tuple[float, str]] = []
    while order.is_active():
        ready, candidates = [], [*ready, *order.get_ready()]
        for name in candidates:
            if all(amount <= free[kind] for kind, amount in needs[name].items()):
                free = {kind: amount - needs[name][kind] for kind, amount in free.items()}
                heapq.heappush(running, (now + jobs[name].seconds, name))
            else:
                ready.append(name)
        now, name = heapq.heappop(running)
        free = {kind: amount + needs[name][kind] for kind, amount in free.items()}
        order.done(name)
    return now
