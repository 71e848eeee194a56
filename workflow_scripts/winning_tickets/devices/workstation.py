"""What this machine has, for a study that runs without a cluster."""

import os
import shutil
import subprocess

import psutil


def count_gpus() -> int:
    """Count the visible GPUs without importing torch. Each job claims its own GPU later."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    installed = sum(line.startswith("GPU ") for line in listing.splitlines())
    # Between a driver update and the next reboot, nvidia-smi prints this error and lists no GPU.
    if "version mismatch" in listing:
        installed = 1
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return installed
    return min(installed, sum(name not in ("", "-1") for name in visible.split(",")))


def memory_mb() -> int:
    return psutil.virtual_memory().total // 10**6
