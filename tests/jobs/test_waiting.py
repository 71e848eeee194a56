from hypothesis import given
from hypothesis import strategies as st

from tests.support.studies import edited, plan
from winning_tickets.jobs import speeds
from winning_tickets.jobs.forecast import DryRun, dry_run_text
from winning_tickets.jobs.waiting import Work, waiting_seconds


def test_jobs_wait_for_their_inputs_and_for_room():
    jobs = {
        "parent": Work(10, {"cores": 1}, after=["made before"]),
        **{f"ticket {n}": Work(5, {"cores": 1}, after=["parent"]) for n in range(3)},
        "timing": Work(1, {"cores": 99}, after=["ticket 0"]),
    }
    assert [waiting_seconds(jobs, {"cores": cores}) for cores in (1, 2, 8)] == [26, 21, 16]


@given(st.lists(st.tuples(st.integers(1, 99), st.sets(st.integers(0, 20)))), st.integers(1, 5))
def test_the_wait_lies_between_perfect_sharing_and_none(drawn, cores):
    jobs = {
        str(n): Work(seconds, {"cores": 1}, [str(earlier) for earlier in after if earlier < n])
        for n, (seconds, after) in enumerate(drawn)
    }
    total = sum(job.seconds for job in jobs.values())
    assert total / cores <= waiting_seconds(jobs, {"cores": cores}) <= total


def test_a_dry_run_s_wait_follows_the_cores_and_the_machine(settings, monkeypatch):
    study = plan(edited(settings, {"seeds": list(range(16)), "training": {"epochs": 500}}))

    def minutes(cores, flops):
        monkeypatch.setattr(speeds, "_flops_of_a_thread", lambda: flops)
        text = dry_run_text(study, DryRun(study.runs, len(study.runs), cores, None))
        return int(text.split("all jobs: about ")[1].split(" min")[0])

    assert 1.9 < minutes(4, 1e11) / minutes(8, 1e11) < 2.1
    assert minutes(8, 1e9) > minutes(8, 1e11)
