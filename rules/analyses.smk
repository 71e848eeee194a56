# Finished runs -> explanations, word scores and mask counts for the tables and figures.


rule explain:
    input:
        inputs_of_job,
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/explained-[^/]+",
    threads: threads_of_job
    resources:
        **DEVICE_RESOURCES,
    shell:
        "{STEP} explain {log:q} {wildcards.folder}"


rule score_words:
    input:
        inputs_of_job,
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/words-[^/]+",
    threads: threads_of_job
    resources:
        **DEVICE_RESOURCES,
    shell:
        "{STEP} score_words {log:q} {wildcards.folder}"


rule count_masks:
    input:
        inputs_of_job,
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/masks-[^/]+",
    localrule: True
    shell:
        "{STEP} count_masks {log:q} {wildcards.folder}"
