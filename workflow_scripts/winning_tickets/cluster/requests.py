"""A job's SLURM resources: a fixed placement, and time and memory that grow with each retry."""

import math
import re
import shlex
from collections.abc import Mapping

from winning_tickets.cluster.site import Queue, Site

Resources = dict[str, int | str]
_SPARE_MINUTES = 10
_TIME_GROWTH = 2
_MEMORY_GROWTH = 1.5


def placement(site: Site, queue: Queue, **more: int | str | None) -> Resources:
    resources = {
        "slurm_account": site.account,
        "slurm_partition": queue.partition,
        "qos": queue.qos,
        "constraint": queue.constraint or site.constraint,
    }
    return {name: value for name, value in (resources | more).items() if value is not None}


def training_placement(site: Site, device: str, on_cluster: bool) -> Resources:
    """The keys depend only on the config, since rules are declared before GPUs are counted."""
    if device == "cpu":
        return placement(site, site.train)
    if site.gpu_type and not re.fullmatch(r"[\w.]+", site.gpu_type, re.ASCII):
        # The plugin rejects such a GPU type, and `--gpus` in slurm_extra, but lets `-G` through.
        request = f"-G {shlex.quote(f'{site.gpu_type}:1')}"
        return placement(site, site.train, gpu=0 if on_cluster else 1, slurm_extra=request)
    # With tasks_per_gpu=0 the plugin omits --ntasks-per-gpu, which newer versions of SLURM reject.
    return placement(site, site.train, gpu=1, gpu_model=site.gpu_type, tasks_per_gpu=0)


def amounts(
    queue: Queue, seconds: float, memory_mb: float, attempt: int, time_limits: Mapping[str, int]
) -> Resources:
    minutes = queue.minutes or _SPARE_MINUTES + 2 * seconds / 60
    # A job that asks for more than its partition allows would never start.
    limits = [queue.max_minutes, *map(time_limits.get, (queue.partition or "").split(","))]
    return {
        "runtime": math.ceil(min([minutes * _TIME_GROWTH ** (attempt - 1), *filter(None, limits)])),
        "mem_mb": math.ceil((queue.memory_mb or memory_mb) * _MEMORY_GROWTH ** (attempt - 1)),
    }
