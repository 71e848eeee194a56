"""What a job asks of SLURM."""

import math

from winning_tickets.jobs.costs import RunCost, preparing_memory_mb, preparing_seconds
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.site import Queue
from winning_tickets.jobs.slurm import time_limit

Request = dict[str, int | str | None]
RESOURCES = (
    *("runtime", "mem_mb", "slurm_account", "slurm_partition", "qos"),
    *("gpu", "gpu_model", "tasks_per_gpu"),
)

_SPARE_MINUTES = 10
_TIME_GROWTH = 2
_MEMORY_GROWTH = 1.5


def preparing_request(launch: Launch, attempt: int) -> Request:
    seconds, memory_mb = preparing_seconds(launch.study), preparing_memory_mb(launch.study)
    return _request(launch, launch.site.prepare, seconds, memory_mb, attempt)


def training_request(launch: Launch, cost: RunCost | None, attempt: int) -> Request:
    """Without a cost, the least: for `check`, or for a run whose inputs are yet to come."""
    gpu = launch.expects_gpu
    seconds, memory_mb = (cost.seconds(gpu), cost.memory_mb(gpu)) if cost else (0, 3000)
    request = _request(launch, launch.site.train, seconds, memory_mb, attempt)
    if gpu:
        # Zero keeps out --ntasks-per-gpu, which newer versions of SLURM reject.
        request |= {"gpu": 1, "gpu_model": launch.site.gpu_type, "tasks_per_gpu": 0}
    return request


def _request(
    launch: Launch, queue: Queue, seconds: float, memory_mb: float, attempt: int
) -> Request:
    minutes = queue.minutes or _SPARE_MINUTES + 2 * seconds / 60
    limits = [queue.max_minutes, time_limit(queue.partition) if launch.on_cluster else None]
    return {
        "runtime": math.ceil(min([minutes * _TIME_GROWTH ** (attempt - 1), *filter(None, limits)])),
        "mem_mb": math.ceil((queue.memory_mb or memory_mb) * _MEMORY_GROWTH ** (attempt - 1)),
        "slurm_account": launch.site.account,
        "slurm_partition": queue.partition,
        "qos": queue.qos,
    }
