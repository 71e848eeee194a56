# With `partial: true`, no rule trains, and a start does what `winning-tickets partial` does.

from uuid import uuid4

from winning_tickets.report.partial import publish_partial

# Snakemake calls onsuccess only after a job has run, so there is one whose output is always new.
EVERYTHING = f".snakemake/partial-{uuid4()}"


onsuccess:
    with exit_on_user_error():
        print(publish_partial(study), "With `partial` set, nothing is trained.", sep="\n")


rule publish_partial:
    output:
        temp(touch(EVERYTHING)),
    localrule: True


rule figures:
    input:
        EVERYTHING,


rule report:
    input:
        EVERYTHING,
