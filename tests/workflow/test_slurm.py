"""Studies and faults on a real SLURM. After each fault, the run must end with the same bits."""

import os
import re
import shutil
import subprocess
from functools import partial

import psutil
import pytest
import torch

from tests.support.gpu import GPU_ENVIRONMENT
from tests.support.project import BIN, Project, training_jobs, wait_for
from tests.support.samples import OWN_CRITERION, invented_rows
from tests.support.studies import edited, make, outputs, plan, write_yaml
from tests.support.trial import ON_SLURM, POLL_OFTEN
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.config.schema import read_yaml
from winning_tickets.files import partials

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]

LIMITED_SBATCH = """\
exec 9>"$0.lock"; flock 9
[ "$(squeue --noheader | wc -l)" -lt 2 ] && exec $real "$@"
echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2
exit 1
"""


def test_the_bare_command_runs_a_study_in_a_checkout(cluster, settings, finished, tmp_path):
    for name in ("rules", "profiles", "slurm"):
        shutil.copytree(WORKFLOW / name, name, ignore=shutil.ignore_patterns("site.yaml"))
    shutil.copy(WORKFLOW / "Snakefile", tmp_path)
    checkout = Project(tmp_path, cluster.environment, BIN / "snakemake", cluster.enter)
    checkout.configure(edited(settings, {"pruning": {"ratios": [0.5]}}))

    output = checkout.call("--profile", "slurm")
    assert "Report:  results/report.html" in output
    rules = [job.split("_wildcards")[0] for job in cluster.jobs(tmp_path, "", "%k")]
    rules.remove("rule_fit_bag_of_words")
    assert rules == ["rule_split", "rule_clean_text", "rule_tokenize", *["rule_train"] * 3]
    for path in checkout.runs_table()["path"]:
        assert outputs(tmp_path / "results" / path) == outputs(finished.results / path)


def test_rates_transfer_and_a_criterion_that_is_edited_while_its_jobs_wait(trial, settings):
    (trial.folder / "mine.py").write_text(OWN_CRITERION)
    rates = {"training": {"learning_rate": [0.005, 1e30]}}
    own = {"data": settings["data"]}
    pruning = {"methods": ["one_shot"], "ratios": [0.5], "controls": [], "transfer": True}
    edits = {
        "data": None,
        "datasets": {"a": own | rates, "b": own | {"metric": "mcc"}},
        "pruning": pruning | {"criteria": ["mine.py:score"]},
    }
    write_yaml(trial.folder / "config.yaml", edited(settings, edits))
    with trial.start("run", "tickets", *ON_SLURM[1:], output=subprocess.PIPE) as process:
        wait_for(lambda: list(trial.folder.glob("results/criteria/*.py")))
        (trial.folder / "mine.py").write_text("def score(context): half edited")
        output = process.communicate(timeout=600)[0]
    assert process.returncode == 0, output
    runs = trial.runs_table().dropna(subset="criterion")
    assert (runs["dataset"] + runs["mask_from"]).tolist() == ["aa", "ab", "bb", "ba"]
    assert len(trial.cluster.jobs(trial.folder, "train_at_rate", "%i")) == 2


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a real GPU")
def test_a_job_asks_for_one_gpu_and_fails_at_once_if_it_cannot_use_it(trial):
    trial.configure({"device": "auto"})
    trial.site(gpu_type="pretend", train={"partition": "short", "memory_mb": 3000})
    output = trial.run(*ON_SLURM, "--retries=1", fails=True)
    assert "Failed: This job needs a GPU and cannot use one" in output
    assert "Epoch" not in trial.log()
    assert trial.jobs("%P %l %m") == ["short 5:00 3000M", "short 5:00 4500M"]
    job = trial.cluster("scontrol", "show", "job", trial.jobs()[0])
    assert re.search(r"TresPerJob=gres.gpu:pretend.1\b", job)
    assert "NtasksPerTRES=1" not in job


def test_a_gpu_type_with_a_hyphen_and_a_constraint(trial):
    trial.environment = trial.environment | GPU_ENVIRONMENT
    trial.configure({"device": "auto", "cuda_graphs": True, "training": {"epochs": 1}})
    trial.site(gpu_type="pretend-80gb", train={"constraint": "roomy"})
    trial.run(*ON_SLURM)
    assert trial.jobs("%T %f") == ["COMPLETED roomy"]
    job = trial.cluster("scontrol", "show", "job", trial.jobs()[0])
    assert re.search(r"TresPerJob=gres.gpu:pretend-80gb.1\b", job)
    (log,) = trial.folder.glob("results/runs/*/*/*/log.txt")
    assert "CUDA graphs" in log.read_text()


def test_check_reports_from_a_node(trial):
    shutil.rmtree(trial.folder / "results")
    output = trial.run("check", *ON_SLURM[1:])
    assert trial.cluster.jobs(trial.folder, "check", "%T") == ["COMPLETED"]
    for finding in (f"torch {torch.__version__}", "results is visible", "Device: cpu", "Texts/s"):
        assert finding in output


def test_exports_are_timed_in_a_job_that_has_its_node_to_itself(trial):
    trial.configure({"training": {"epochs": 1}})
    make(plan(edited(trial.settings, {"training": {"epochs": 1}})))
    trial.run("deployment", *ON_SLURM[1:])
    # %h is whether other jobs may share the node.
    assert trial.cluster.jobs(trial.folder, "ship", "%h %b") == ["OK N/A"]
    assert trial.cluster.jobs(trial.folder, "measure_latency", "%h %b") == ["NO N/A"]
    assert (trial.folder / "results/figures/accuracy_vs_latency.svg").exists()


def test_a_twin_with_two_of_four_and_its_path_get_a_gpu(trial):
    trial.environment = trial.environment | GPU_ENVIRONMENT
    pruning = {"methods": ["one_shot"], "ranking": "2:4", "ratios": [0.5], "controls": []}
    edits = {"training": {"epochs": 1}, "pruning": pruning}
    trial.configure(edits | {"device": "auto"})
    study = make(plan(edited(trial.settings, edits)))
    _, of_parent = study.only_dataset.analyses.interpolations[0]
    make(study, of_parent.twin, of_parent)
    trial.run("connectivity", *ON_SLURM[1:])
    for rule in ("train", "interpolate"):
        (job,) = trial.cluster.jobs(trial.folder, rule, "%i")
        assert re.search(r"TresPerJob=gres.gpu.1\b", trial.cluster("scontrol", "show", "job", job))
    assert (trial.folder / "results/figures/connectivity.svg").exists()


def test_the_time_limit(trial, undisturbed):
    trial.site(train={"minutes": 1})
    with trial.controller():
        trial.pause_in_training()
    assert trial.jobs("%T %l") == ["TIMEOUT 1:00", "COMPLETED 2:00"]
    trial.assert_resumed_to(undisturbed)


def test_preemption_by_requeueing(trial, undisturbed):
    trial.site(train={"partition": "spare"})
    with trial.controller():
        trial.pause_in_training()
        trial.cluster("sbatch", "--wait", "--exclusive", "--mem=100", "--wrap=true")
        (job,) = trial.jobs()
        wait_for(lambda: trial.jobs("%T") == ["PENDING"])
        # SLURM would hold it back for two minutes.
        trial.cluster("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert trial.jobs() == [job]
    trial.assert_resumed_to(undisturbed)


def test_preemption_by_cancelling(trial, undisturbed):
    trial.site(train={"partition": "scavenge"})
    with trial.controller():
        trial.pause_in_training()
        trial.cluster("sbatch", "--wait", "--exclusive", "--mem=100", "--wrap=true")
    assert trial.jobs("%T") == ["PREEMPTED", "COMPLETED"]
    trial.assert_resumed_to(undisturbed)


def test_a_study_finishes_where_only_two_jobs_may_be_submitted_at_a_time(trial):
    # A real limit needs an accounting database.
    trial.wrap("sbatch", LIMITED_SBATCH)
    trial.configure({"seeds": [1, 2, 3], "training": {"epochs": 1}})
    # The user's other jobs use up the limit at first.
    others = [trial.fill_the_node() for _ in range(2)]
    with trial.controller("--retries=0"):
        wait_for(lambda: "SLURM refused a job" in trial.output())
        trial.cluster("scancel", *others)
    assert trial.jobs("%T") == ["COMPLETED"] * 3


def test_a_refusal_that_no_waiting_would_lift_fails_with_its_cause(trial):
    trial.fill_the_node()
    trial.site(train={"constraint": "no_such_feature"})
    assert "Invalid feature specification" in trial.run(*ON_SLURM, "--retries=0", fails=True)


def test_scancel(trial, undisturbed):
    with trial.controller():
        trial.pause_in_training()
        trial.cluster("scancel", *trial.jobs())
    assert trial.jobs("%T") == ["CANCELLED", "COMPLETED"]
    trial.assert_resumed_to(undisturbed)


def test_sigkill_in_mid_write(trial, undisturbed):
    trial.configure({"checkpoint_minutes": 0.002})
    with trial.controller():
        step = trial.pause_in_training()
        half_written = partial(partials, trial.run_folder, "state.safetensors")
        while not (half_written() and (trial.run_folder / "state.safetensors").exists()):
            step.resume()
            while not half_written():
                assert step.is_running()
            step.suspend()
            wait_for(lambda: step.status() == psutil.STATUS_STOPPED)
        step.kill()
    assert trial.jobs("%T") == ["FAILED", "COMPLETED"]
    assert not half_written()
    trial.assert_resumed_to(undisturbed)


def test_a_killed_controller_whose_job_still_runs(trial, undisturbed):
    with trial.controller(exit_code=-9) as controller:
        step = trial.pause_in_training()
        controller.kill()
    (job,) = trial.jobs()
    assert f"`scancel {job}`" in trial.run(*ON_SLURM, fails=True)
    assert "0 finished, 1 running" in trial.call("status")

    step.resume()
    wait_for(lambda: trial.jobs("%T") == ["COMPLETED"])
    assert training_jobs(trial.run(*ON_SLURM)) == 0
    assert trial.jobs() == [job]
    assert outputs(trial.run_folder) == undisturbed


def test_a_killed_controller_whose_job_is_still_queued(trial):
    trial.fill_the_node()
    with trial.controller(exit_code=-9) as controller:
        (job,) = wait_for(trial.jobs)
        controller.kill()
    assert f"`scancel {job}`" in trial.run(*ON_SLURM, fails=True)


def test_a_config_edited_while_a_job_is_queued(trial, undisturbed):
    blocker = trial.fill_the_node()
    with trial.controller("--configfile", "config.yaml", "--config", "split={seed: 0}"):
        wait_for(lambda: trial.jobs("%T") == ["PENDING"])
        assert "1 queued" in trial.call("status")
        beside = trial.run(*ON_SLURM[1:], "--config", "partial=true", fails=True)
        assert "No run of this config has finished" in beside
        assert "results is in use by process" in trial.run(*ON_SLURM, fails=True)
        trial.configure({"training": {"learning_rate": 0.5}})
        with (trial.folder / "config.yaml").open("a") as config:
            config.write("seeds: [half typed")
        trial.cluster("scancel", blocker)
    assert trial.jobs("%T") == ["COMPLETED"]
    assert outputs(trial.run_folder) == undisturbed


def test_the_controller_as_a_job_that_is_stopped_and_submitted_again(trial, undisturbed):
    def submit():
        path = f"{BIN}:{os.environ['PATH']}"
        script = ["slurm/controller.sh", "baselines", *POLL_OFTEN]
        return trial.cluster("sbatch", "--parsable", f"--export=ALL,PATH={path}", *script)

    controller = submit()
    trial.pause_in_training()
    # As SLURM does two minutes before the controller's time limit.
    trial.cluster("scancel", "--batch", "--signal=INT", controller)
    wait_for(lambda: not trial.cluster("squeue", "--noheader"))

    controller = submit()
    wait_for(lambda: not trial.cluster("squeue", "--noheader"))
    state = trial.cluster("squeue", "--noheader", "--states=all", "--format=%T", f"-j{controller}")
    assert state == "COMPLETED", (trial.folder / f"slurm-{controller}.out").read_text()
    trial.assert_resumed_to(undisturbed)


def test_shrink_submits_its_jobs(cluster, fine_tuned, tmp_path):
    project = Project(tmp_path, cluster.environment, prefix=cluster.enter)
    often = {key.removeprefix("--"): 1 for key, _ in (one.split("=") for one in POLL_OFTEN)}
    write_yaml(tmp_path / "slurm/config.yaml", read_yaml(WORKFLOW / "slurm/config.yaml") | often)
    (tmp_path / "texts.txt").write_text("\n".join(dict(invented_rows())))
    arguments = ["shrink", fine_tuned, "texts.txt", "--held-out=0.5", "--ratios=0.5", "-o", "out"]
    output = project.call(*arguments, "--device=cpu", "--profile=slurm")
    assert "Wrote out: " in output
    rules = [job.split("_wildcards")[0] for job in cluster.jobs(tmp_path, "", "%k")]
    assert [rules.count(f"rule_{name}") for name in ("train", "ship")] == [2, 2]
