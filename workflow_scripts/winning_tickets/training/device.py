"""Getting a job a device that works."""

import logging
import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import gettempdir

import torch
from filelock import FileLock, Timeout

from winning_tickets.errors import UserError

log = logging.getLogger(__name__)


@contextmanager
def claim_device(wanted: str, on_cluster: bool) -> Iterator[torch.device]:
    """A device for this job alone. On a cluster, `auto` means that it was given a GPU."""
    if wanted == "cpu" or (wanted == "auto" and not on_cluster and not torch.cuda.is_available()):
        yield torch.device("cpu")
    elif on_cluster:
        yield _working_gpu(0)
    else:
        _require_cuda()
        gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
        locks = Path(gettempdir()) / f"winning-tickets-{os.getuid()}"
        with claim_one([locks / f"gpu-{gpu.uuid}.lock" for gpu in gpus]) as index:
            yield _working_gpu(index)


@contextmanager
def claim_one(lock_files: Sequence[Path]) -> Iterator[int]:
    """Wait for any of the locks, and hold it. Snakemake counts GPUs, but does not assign them."""
    for attempt in count():
        for index, path in enumerate(lock_files):
            try:
                held = FileLock(path).acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield index
            return
        if attempt == 0:
            log.info("Waiting for a free GPU")
        time.sleep(0.5)


def _require_cuda() -> None:
    if torch.version.cuda is None:
        raise _unusable(
            f"torch {torch.__version__} was built without CUDA", "Install its CUDA build"
        )
    try:
        torch.cuda.init()
    except RuntimeError as error:
        raise _unusable(str(error), "Check the driver with nvidia-smi") from None


def _working_gpu(index: int) -> torch.device:
    _require_cuda()
    device = torch.device("cuda", index)
    try:
        torch.cuda.set_device(device)
        # A GPU that is too old for this torch, or is taken, shows it only when it computes.
        torch.ones(1, device=device).sum().item()
    except RuntimeError as error:
        raise _unusable(str(error), "Ask for another type of GPU") from None
    return device


def _unusable(cause: str, fix: str) -> UserError:
    return UserError(
        f"This job needs a GPU and cannot use one on {socket.gethostname()}: {cause}. "
        f"{fix}, or set `device: cpu` to train without one."
    )
