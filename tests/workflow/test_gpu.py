"""The real command on a workstation with a GPU, simulated if need be, and with no hub."""

from tests.support.gpu import GPU_ENVIRONMENT
from winning_tickets.files import read_json


def test_the_check_and_then_a_study(project):
    project.environment = project.environment | GPU_ENVIRONMENT
    pruning = {"methods": ["gradual"], "ratios": [0.5], "gradual": {"epochs": 1}}
    training = {"epochs": 1, "batch_size": 64}
    project.configure({"device": "auto", "training": training, "pruning": pruning})
    output = project.run("check")
    for finding in ("  plain ", "  CUDA graphs, compiled ", "Use `cuda_graphs: "):
        assert finding in output

    (throughputs,) = read_json(project.folder / "results/check.json").values()
    assert all(pace["gpu"] and 100 < pace["memory_mb"] < 10_000 for pace in throughputs)

    project.configure({"cuda_graphs": True, "explanations": {"enabled": True, "rows": 1}})
    project.run("tickets", "explanations")
    for path in project.runs_table()["path"]:
        progress = read_json(project.folder / "results" / path / "progress.json")
        assert list(progress["seconds"]) == ["cuda"]
    assert "GPU-hours" in project.call("status")
