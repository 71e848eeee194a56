from dataclasses import replace

import pytest

from tests.support.studies import edited, plan, run_of
from winning_tickets.cluster import slurm
from winning_tickets.cluster.requests import amounts, placement, training_placement
from winning_tickets.cluster.site import Site
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.needs import need_of
from winning_tickets.jobs.throughput import Throughput

BERT = {"parameters": 109_000_000, "prunable_parameters": 85_000_000}
SMALL = {"parameters": 4_400_000, "prunable_parameters": 400_000}


def request(model=BERT, rows=100_000, attempt=1, site=None, **edits):
    study = plan(edited({"data": {"path": "demo"}}, edits))
    sizes = {"train": rows, "validation": rows // 20, "test": rows // 20}
    tokens = {"rows": sizes, "tokens": {name: 20 * n for name, n in sizes.items()}, "longest": 64}
    cost = RunCost(run_of(study, "dense"), model, tokens)
    site, device = Site(**site or {}), study.config.device
    seconds, memory_mb, *_ = need_of(study, cost.run, device != "cpu", cost_of=lambda _: cost)
    return training_placement(site, device, True) | amounts(
        site.train, seconds, memory_mb, attempt, {}
    )


def test_time_and_memory_follow_the_model_and_the_rows_and_grow_on_a_retry():
    for resource in ("runtime", "mem_mb"):
        amounts = [request(SMALL), request(), request(rows=10**6), request(rows=10**6, attempt=2)]
        assert [a[resource] for a in amounts] == sorted({a[resource] for a in amounts})


def test_a_site_s_own_amounts_replace_the_estimate_and_grow_up_to_its_limit():
    site = {"train": {"minutes": 30, "max_minutes": 100, "memory_mb": 1000}}
    requests = [request(site=site, attempt=attempt) for attempt in (1, 2, 3)]
    assert [(r["runtime"], r["mem_mb"]) for r in requests] == [(30, 1000), (60, 1500), (100, 2250)]


@pytest.mark.parametrize(("rows", "compiles"), [(10_000, False), (1_000_000, True)])
def test_a_run_is_compiled_if_the_check_found_that_to_repay_its_time(rows, compiles):
    run = run_of(plan({"data": {"path": "demo"}}), "dense")
    sizes = {"train": rows, "validation": 0, "test": 0}
    tokens = {"rows": sizes, "tokens": {name: 20 * n for name, n in sizes.items()}}
    plain = Throughput("auto", True, False, True, 0.02, 4800, start_seconds=10, memory_mb=3000)
    throughputs = [plain, replace(plain, compiled=True, step_seconds=0.015, start_seconds=50)]
    cost = RunCost(run, BERT, tokens, compile=True, throughputs=throughputs)
    assert cost.compiles == compiles
    assert [replace(cost, compile=asked).compiles for asked in (False, "always")] == [False, True]


def test_only_training_on_a_gpu_asks_for_one():
    site = {"account": 42, "gpu_type": "a100", "train": {"partition": "big", "qos": "long"}}
    on_gpu = request(site=site)
    names = ("gpu", "gpu_model", "slurm_account", "slurm_partition", "qos")
    assert [on_gpu[name] for name in names] == [1, "a100", "42", "big", "long"]
    preparing = placement(Site(**site), Site(**site).prepare)
    assert preparing == {"slurm_account": "42"}
    assert not {"gpu", "gpu_model"} & request(site=site, device="cpu").keys()


def test_a_queue_s_constraint_replaces_the_site_s():
    site = {"constraint": "avx512", "train": {"constraint": "a100|h100"}}
    assert request(site=site)["constraint"] == "a100|h100"
    preparing = placement(Site(**site), Site(**site).prepare)
    assert preparing == {"constraint": "avx512"}


@pytest.mark.parametrize(
    ("partition", "minutes"),
    [(None, 30), ("long", 2 * 1440 + 90), ("free", 9000), ("long,short", 30)],
)
def test_no_job_asks_for_more_time_than_its_partition_allows(partition, minutes, monkeypatch):
    monkeypatch.setattr(
        slurm, "_call", lambda *_: ["short* 30:00", "long 2-01:30:00", "free infinite"]
    )
    site = Site(prepare={"partition": partition, "minutes": 9000})
    assert amounts(site.prepare, 0, 0, 1, slurm.time_limits())["runtime"] == minutes
