"""Reserving a working device for a job."""

import logging
import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from tempfile import gettempdir

import torch
from filelock import FileLock, Timeout

from winning_tickets.devices.compute import is_out_of_memory
from winning_tickets.devices.workstation import count_gpus
from winning_tickets.errors import UserError, first_line

log = logging.getLogger(__name__)


_OTHER_BUILD_HINT = (
    "torch's default build needs NVIDIA driver 580 or newer, and has no code for V100 and P100. "
    "Its CUDA 12.6 build serves those, and older drivers: pip install uv && "
    'python -m uv pip install --torch-backend=cu126 "torch==2.13.0+cu126"'
)


@contextmanager
def claim_device(wanted: str, on_cluster: bool) -> Iterator[torch.device]:
    """A device for this job alone. `auto` is a CPU only on a workstation that has no GPU."""
    if wanted == "cpu" or (wanted == "auto" and not (on_cluster or _has_gpu())):
        yield torch.device("cpu")
        return
    _require_cuda()
    with nullcontext(0) if on_cluster else claim_one(_gpu_locks()) as index:
        try:
            yield _working_gpu(index)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise UserError(
                f"The GPU has no room for the model: {first_line(error)}\n"
                "Ask for a larger GPU, or end the other processes that nvidia-smi lists."
            ) from None


@contextmanager
def claim_one(lock_files: Sequence[Path]) -> Iterator[int]:
    """Hold the first free lock and yield its index. Snakemake counts GPUs but assigns none."""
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
            log.warning("Waiting for a free GPU: other winning-tickets jobs use all of them")
        time.sleep(0.5)


def _has_gpu() -> bool:
    """torch counts no GPU where the driver is too old for it, so the driver is asked too."""
    return torch.cuda.is_available() or count_gpus() > 0


def _gpu_locks() -> list[Path]:
    gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    folder = Path(gettempdir()) / f"winning-tickets-{os.getuid()}"
    return [folder / f"gpu-{gpu.uuid}.lock" for gpu in gpus]


def _require_cuda() -> None:
    # A build for AMD's ROCm serves its GPUs under the name cuda.
    if not (torch.version.cuda or torch.version.hip):
        raise _unusable(f"torch {torch.__version__} was built without CUDA or ROCm")
    try:
        torch.cuda.init()
    except RuntimeError as error:
        raise _unusable(first_line(error)) from None


def _working_gpu(index: int) -> torch.device:
    device = torch.device("cuda", index)
    try:
        torch.cuda.set_device(device)
        # A GPU that is too old for this torch, or is taken, fails only when a kernel runs.
        # This product is one that torch may give to Triton, which then needs a C compiler.
        torch.ones(1, 2, 1, device=device).bmm(torch.ones(1, 1, 2, device=device)).sum().item()
    except RuntimeError as error:
        raise _unusable(first_line(error)) from None
    return device


def _unusable(cause: str) -> UserError:
    hint = f"Check the GPU and its driver with nvidia-smi. {_OTHER_BUILD_HINT}"
    if torch.version.hip:
        hint = "Check the GPU and its driver with rocm-smi."
    elif "C compiler" in cause:
        hint = "Load a C compiler, or set TORCH_DISABLE_NATIVE_JIT=1."
    return UserError(
        f"This job needs a GPU and cannot use one on {socket.gethostname()}: {cause}.\n"
        f"{hint}\n"
        "To work without a GPU, set `device: cpu`, or give the command `--device cpu`."
    )
