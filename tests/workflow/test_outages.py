"""A real SLURM whose commands time out, or show less than there is."""

import signal

import pytest

from tests.support.project import wait_for
from tests.support.studies import outputs

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]

TIMEOUT = 'echo "error: Socket timed out on send/recv operation" >&2; exit 1'
COUNTED = 'echo >> "$0.calls"; calls=$(wc -l < "$0.calls")\n'
# Root is shown hidden partitions in any case. The capability lets it reach the tests' munge.
AS_A_PLAIN_USER = (
    "exec setpriv --reuid=65534 --inh-caps=+dac_override --ambient-caps=+dac_override "
    '$real "${@/#--me/--user=root}"'
)


def fails_when(condition):
    return f'{COUNTED}if {condition}; then {TIMEOUT}; fi\nexec $real "$@"'


def calls(trial, command):
    path = trial.folder / f"bin/{command}.calls"
    return len(path.read_text()) if path.exists() else 0


@pytest.fixture
def brief(trial):
    trial.configure({"training": {"epochs": 1}})
    return trial


def test_a_study_outlasts_failed_queries(brief):
    # The first is the controller's look for earlier jobs. The plugin's own queries fail last.
    brief.wrap("squeue", fails_when("(( calls != 2 && calls != 15 && calls <= 20 ))"))
    brief.wrap("sinfo", fails_when("(( calls == 1 || calls == 3 ))"))
    with brief.controller("--retries=0"):
        pass
    assert calls(brief, "squeue") > 20
    assert brief.jobs("%T") == ["COMPLETED"]


def test_no_job_is_lost_or_doubled_when_sbatch_times_out(brief):
    brief.configure({"seeds": [1, 2]})
    # SLURM takes the second and never hears of the others.
    brief.wrap("sbatch", fails_when('(( calls == 2 )) && $real "$@" || (( calls <= 3 ))'))
    with brief.controller("--retries=0"):
        pass
    assert (calls(brief, "sbatch"), brief.jobs("%T")) == (4, ["COMPLETED"] * 2)


def test_jobs_that_end_and_are_forgotten_in_an_outage_count(brief):
    brief.configure({"seeds": [1, 2]})
    brief.wrap("sbatch", fails_when('(( calls == 1 )) && $real "$@"'))
    # It answers only while the queue is empty, and then knows of no ended job.
    brief.wrap("squeue", f'if [ -n "$($real --noheader)" ]; then {TIMEOUT}; fi')
    with brief.controller("--retries=0"):
        pass
    assert brief.jobs("%T") == ["COMPLETED"] * 2


def test_ctrl_c_in_an_outage_cancels_the_jobs_when_it_can(trial):
    trial.wrap("squeue", fails_when("(( calls > 1 ))"))
    trial.wrap("scancel", fails_when("(( calls <= 2 ))"))
    with trial.controller(exit_code=1) as controller:
        trial.pause_in_training()
        wait_for(lambda: calls(trial, "squeue") > 6)
        controller.send_signal(signal.SIGINT)
    assert "`scancel --name=" in trial.output()
    wait_for(lambda: trial.jobs("%T") == ["CANCELLED"])
    wait_for(lambda: "The state is saved" in trial.log())


def test_jobs_in_a_hidden_partition_are_seen(trial, undisturbed):
    trial.site(train={"partition": "hidden"})
    trial.wrap("squeue", AS_A_PLAIN_USER)
    with trial.controller("--retries=0"):
        step = trial.pause_in_training()
        assert not trial.cluster(trial.folder / "bin/squeue", "--noheader")
        assert "0 finished, 1 running" in trial.call("status")
        step.resume()
    assert outputs(trial.run_folder) == undisturbed
