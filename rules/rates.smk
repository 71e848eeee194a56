# A list of learning rates -> a dense run at each -> the rest of the study, at the best one.

from uuid import uuid4

from winning_tickets.artifacts.file_names import DIVERGED

AWAITED_RATES = study.awaited_rates


# It is `train`, except that a run which diverges has only lost, and stops nothing.
rule train_at_rate:
    input:
        inputs_of_job,
        checks_before,
    output:
        temp(touch(RESULTS / "{folder}/.tried")),
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="runs/.+",
    threads: threads_of_job
    resources:
        **DEVICE_RESOURCES,
    params:
        diverged=lambda wildcards: RESULTS / wildcards.folder / DIVERGED,
    shell:
        "{STEP} train {log:q} {wildcards.folder} || test -e {params.diverged:q}"


checkpoint choose_learning_rates:
    input:
        [study.folder(run) / ".tried" for run in AWAITED_RATES],
    output:
        # A new name, since the choice must be made again whenever a run is awaited.
        touch(f".snakemake/rates/{uuid4()}"),
    localrule: True


def at_chosen_rates(inputs):
    """An input function, for inputs that name runs. Snakemake calls it again after the choice."""

    def chosen(_):
        global study
        if AWAITED_RATES:
            checkpoints.choose_learning_rates.get()
            study = controller.plan_again()
        return inputs()

    return chosen
