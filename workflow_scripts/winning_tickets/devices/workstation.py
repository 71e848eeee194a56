"""What this machine has, found without importing torch."""

import os
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import psutil

_AMD_DEVICES = Path("/sys/class/kfd/kfd/topology/nodes")
_VISIBLE = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


def count_gpus() -> int:
    """Count the visible GPUs. Each job claims its own GPU later."""
    is_rocm = "rocm" in version("torch")
    counts = [_count_amd_gpus() if is_rocm else _count_nvidia_gpus()]
    for variable in _VISIBLE if is_rocm else _VISIBLE[:1]:
        if (visible := os.environ.get(variable)) is not None:
            counts.append(sum(name not in ("", "-1") for name in visible.split(",")))
    return min(counts)


def _count_nvidia_gpus() -> int:
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    # Between a driver update and the next reboot, nvidia-smi prints this error and lists no GPU.
    if "version mismatch" in listing:
        return 1
    return sum(line.startswith("GPU ") for line in listing.splitlines())


def _count_amd_gpus() -> int:
    """The driver lists the processors too, with the id 0."""
    return sum(path.read_text().strip() != "0" for path in _AMD_DEVICES.glob("*/gpu_id"))


def avoid_triton() -> None:
    """Call before importing torch, which else gives some products to Triton even in eager mode.

    Triton needs a C compiler, and many nodes have none. torch.compile is not affected.
    """
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")


def c_compiler() -> str | None:
    """The one that Triton would use."""
    names = [os.environ["CC"]] if "CC" in os.environ else ["gcc", "clang"]
    return next(filter(None, map(shutil.which, names)), None)


def memory_mb() -> int:
    return psutil.virtual_memory().total // 10**6
