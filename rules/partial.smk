# With `partial: true`, these are the only rules. They do what `winning-tickets partial` does.

from uuid import uuid4

from winning_tickets.stages.fingerprint import LOG
from winning_tickets.study.exhibits import PARTIAL

# A new target name forces a rerun at each launch, since more runs may have finished.
EVERYTHING = f".snakemake/partial-{uuid4()}"


onstart:
    launch.export()


rule publish_partial:
    output:
        temp(touch(EVERYTHING)),
    log:
        RESULTS / PARTIAL / LOG,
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
