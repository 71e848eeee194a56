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
        "{STEP} {rule} {log:q} {wildcards.folder}"


use rule explain as score_words with:
    wildcard_constraints:
        folder="analyses/words-[^/]+",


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
