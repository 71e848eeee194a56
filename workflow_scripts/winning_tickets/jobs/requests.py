"""A job's SLURM resources: a fixed placement, and time and memory that grow with each retry."""

import math
import re
import shlex

from winning_tickets.jobs.costs import (
    RunCost,
    check_memory_mb,
    preparing_memory_mb,
    preparing_seconds,
    shipping_seconds_and_mb,
    timing_seconds_and_mb,
    tokenizing_memory_mb,
)
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.site import Queue
from winning_tickets.stages.inputs import Tokens
from winning_tickets.study.analyses import Latency, Shipped

Resources = dict[str, int | str]

_SPARE_MINUTES = 10
_TIME_GROWTH = 2
_MEMORY_GROWTH = 1.5


def preparing_placement(launch: Launch) -> Resources:
    return _placement(launch, launch.site.prepare)


def timing_placement(launch: Launch) -> Resources:
    """Another job on the node would share its caches and its memory's bandwidth."""
    return _placement(launch, launch.site.prepare, slurm_extra="--exclusive")


def training_placement(launch: Launch) -> Resources:
    """The keys depend only on the config, since rules are declared before GPUs are counted."""
    if launch.study.config.device == "cpu":
        return _placement(launch, launch.site.train)
    gpu_type = launch.site.gpu_type
    if gpu_type and not re.fullmatch(r"[\w.]+", gpu_type, re.ASCII):
        # The plugin rejects such a GPU type, and `--gpus` in slurm_extra, but lets `-G` through.
        request = f"-G {shlex.quote(f'{gpu_type}:1')}"
        gpus = 0 if launch.on_cluster else 1
        return _placement(launch, launch.site.train, gpu=gpus, slurm_extra=request)
    # With tasks_per_gpu=0 the plugin omits --ntasks-per-gpu, which newer versions of SLURM reject.
    return _placement(launch, launch.site.train, gpu=1, gpu_model=gpu_type, tasks_per_gpu=0)


def preparing_amounts(launch: Launch, attempt: int) -> Resources:
    seconds, memory_mb = preparing_seconds(launch.study), preparing_memory_mb(launch.study)
    return _amounts(launch, launch.site.prepare, seconds, memory_mb, attempt)


def tokenizing_amounts(launch: Launch, tokens: Tokens, attempt: int) -> Resources:
    seconds, memory_mb = preparing_seconds(launch.study), tokenizing_memory_mb(launch.study, tokens)
    return _amounts(launch, launch.site.prepare, seconds, memory_mb, attempt)


def training_amounts(launch: Launch, cost: RunCost | None, attempt: int) -> Resources:
    """A run whose inputs are not prepared yet has no cost estimate, and gets the minimum."""
    gpu = launch.expects_gpu
    seconds, memory_mb = (cost.seconds(gpu), cost.memory_mb(gpu)) if cost else (0, 3000)
    return _amounts(launch, launch.site.train, seconds, memory_mb, attempt)


def shipping_amounts(launch: Launch, stage: Shipped | Latency, attempt: int) -> Resources:
    queue = launch.site.prepare.model_copy(update={"minutes": None, "memory_mb": None})
    if isinstance(stage, Latency):
        return _amounts(launch, queue, *timing_seconds_and_mb(launch.study, stage), attempt)
    return _amounts(launch, queue, *shipping_seconds_and_mb(launch.study, stage), attempt)


def check_amounts(launch: Launch, attempt: int) -> Resources:
    """`check` ignores the site's `minutes`, since SLURM schedules a short job sooner."""
    queue = launch.site.train.model_copy(update={"minutes": None})
    return _amounts(launch, queue, 0, check_memory_mb(launch.study, launch.expects_gpu), attempt)


def _placement(launch: Launch, queue: Queue, **more: int | str | None) -> Resources:
    placement = {
        "slurm_account": launch.site.account,
        "slurm_partition": queue.partition,
        "qos": queue.qos,
        "constraint": queue.constraint or launch.site.constraint,
    }
    return {name: value for name, value in (placement | more).items() if value is not None}


def _amounts(
    launch: Launch, queue: Queue, seconds: float, memory_mb: float, attempt: int
) -> Resources:
    minutes = queue.minutes or _SPARE_MINUTES + 2 * seconds / 60
    # A job that asks for more than its partition allows would never start.
    limits = [queue.max_minutes, *map(launch.time_limits.get, (queue.partition or "").split(","))]
    return {
        "runtime": math.ceil(min([minutes * _TIME_GROWTH ** (attempt - 1), *filter(None, limits)])),
        "mem_mb": math.ceil((queue.memory_mb or memory_mb) * _MEMORY_GROWTH ** (attempt - 1)),
    }
