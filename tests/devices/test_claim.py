from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import torch

from winning_tickets.devices import claim
from winning_tickets.devices.claim import claim_device, claim_one
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError

HAS_GPU = torch.cuda.is_available()


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
@pytest.mark.parametrize(("wanted", "on_cluster"), [("cuda", False), ("auto", True)])
def test_a_job_that_needs_a_gpu_never_falls_back_to_the_cpu(wanted, on_cluster):
    with pytest.raises(UserError, match="cannot use one"), claim_device(wanted, on_cluster):
        pass


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
@pytest.mark.parametrize("listing", ["GPU 0: Tesla V100", "Driver/library version mismatch"])
def test_a_workstation_whose_gpu_torch_cannot_use_stops(listing, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {listing}")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with pytest.raises(UserError, match=r"V100 and P100.*\+cu126"), claim_device("auto", False):
        pass
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with claim_device("auto", on_cluster=False) as claimed:
        assert claimed.type == "cpu"


def test_auto_takes_a_gpu_where_there_is_one_and_cpu_never_does():
    with claim_device("auto", on_cluster=False) as auto, claim_device("cpu", True) as cpu:
        assert (auto.type, cpu.type) == ("cuda" if HAS_GPU else "cpu", "cpu")


@pytest.mark.parametrize(
    ("device_type", "has_bf16", "expected"),
    [
        ("cuda", True, ("bf16", True, True)),
        ("cuda", False, ("fp16", False, True)),
        ("cpu", True, ("bf16", False, False)),
        ("cpu", False, ("fp32", False, False)),
    ],
)
def test_a_device_does_what_it_can_of_what_is_asked(device_type, has_bf16, expected, monkeypatch):
    monkeypatch.setattr("winning_tickets.devices.compute._has_bf16", lambda _: has_bf16)
    compute = Compute.on(torch.device(device_type), "auto", graphs=True, compiled=True)
    assert (compute.precision, compute.graphs, compute.compiled) == expected


def test_parallel_jobs_each_get_their_own_gpu_and_a_third_waits(tmp_path, monkeypatch):
    locks, waiting = [tmp_path / "locks/0", tmp_path / "locks/1"], Event()
    monkeypatch.setattr(claim.log, "warning", lambda _: waiting.set())

    def third_job():
        with claim_one(locks) as index:
            return index

    with ThreadPoolExecutor() as pool, claim_one(locks) as first:
        with claim_one(locks) as second:
            third = pool.submit(third_job)
            assert waiting.wait(timeout=30)
            assert not third.done()
        assert (first, second, third.result(timeout=30)) == (0, 1, 1)
