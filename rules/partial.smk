# With `partial` set, these are the only rules, so nothing is trained or submitted.

from uuid import uuid4

# A new name each time, since more runs may have finished.
EVERYTHING = f".snakemake/partial-{uuid4()}"


def without_a_lock(_wildcards):
    """As --nolock does, which a Snakefile cannot set.

    An empty lock would not do: in releasing it, Snakemake deletes every other start's too.
    """
    workflow.persistence.lock = workflow.persistence.noop
    return []


rule publish_partial:
    input:
        without_a_lock,
    output:
        temp(touch(EVERYTHING)),
    log:
        controller.partial_log,
    retries: 0
    localrule: True
    shell:
        "{STEP} publish_partial {log:q}"


rule figures:
    input:
        EVERYTHING,


rule report:
    input:
        EVERYTHING,
