"""How long a user waits for a start, whose jobs run side by side and wait for each other."""

import heapq
import sys
from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

from winning_tickets.jobs.costs import preparing_seconds
from winning_tickets.jobs.status import Outlook
from winning_tickets.stages.fingerprint import Stage
from winning_tickets.stages.inputs import Cleaned, Splits, Tokens
from winning_tickets.stages.run import Run
from winning_tickets.study.analyses import Inference, Latency, MaskCounts, Shipped

# Starting Python, and importing torch and transformers or the plotting libraries.
_SECONDS_TO_START = 5


class Work(NamedTuple):
    seconds: float
    # How much it takes of each resource that the jobs share, such as cores.
    needs: Mapping[str, int]
    after: Iterable[str] = ()


def likely_wait(
    outlook: Outlook, stages: Iterable[Stage], other_jobs: int, resources: Mapping[str, int]
) -> float:
    """In seconds. The other jobs are those that make tables and figures at the end."""
    jobs = {stage.folder: _work_of(stage, outlook) for stage in stages}
    publishing = Work(_SECONDS_TO_START, {"jobs": 1, "cores": 1}, after=list(jobs))
    return waiting_seconds(jobs | dict.fromkeys(map(str, range(other_jobs)), publishing), resources)


def _work_of(stage: Stage, outlook: Outlook) -> Work:
    seconds, cores, gpu = 0.0, 1, False
    inputs: Iterable[Stage] = getattr(stage, "inputs", ())
    match stage:
        case Run():
            seconds, gpu = outlook.seconds_left(stage), outlook.gpu
            cores = outlook.cost(stage).threads(gpu)
        case Inference():
            cost, gpu = outlook.cost(stage.run), outlook.gpu
            seconds, cores = cost.inference_seconds(stage.texts, gpu), cost.threads(gpu)
        case Shipped():
            cost = outlook.cost(stage.run)
            seconds, cores = cost.shipping_seconds(stage.batch_sizes), cost.threads(gpu=False)
        case Latency():
            costs = ((outlook.cost(one.run), one.batch_sizes) for one in stage.shipped)
            seconds = sum(cost.timing_seconds(sizes, stage.threads) for cost, sizes in costs)
            cores = sys.maxsize
        case MaskCounts():
            inputs = stage.runs
        case Splits() | Cleaned() | Tokens():
            seconds = preparing_seconds(outlook.study, outlook.speeds)
            inputs = [stage.cleaned, stage.model] if isinstance(stage, Tokens) else inputs
    needs = {"jobs": 1, "cores": cores, "gpus": int(gpu)}
    return Work(_SECONDS_TO_START + seconds, needs, [one.folder for one in inputs])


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
