# With `partial` set, these are the only rules, so nothing is trained or submitted.

from uuid import uuid4

# A new name each time, since more runs may have finished.
EVERYTHING = f".snakemake/partial-{uuid4()}"


rule publish_partial:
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
