# Finished runs -> what tables and figures need of their weights and masks.


rule explain:
    input:
        made_from(lambda inference: inference.inputs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/explained-[^/]+",
    threads: threads_on_a_device
    resources:
        **ON_A_DEVICE,
    shell:
        "{STEP} explain {log:q} {wildcards.folder}"


rule score_words:
    input:
        made_from(lambda inference: inference.inputs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/words-[^/]+",
    threads: threads_on_a_device
    resources:
        **ON_A_DEVICE,
    shell:
        "{STEP} score_words {log:q} {wildcards.folder}"


rule count_masks:
    input:
        made_from(lambda masks: masks.runs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/masks-[^/]+",
    localrule: True
    shell:
        "{STEP} count_masks {log:q} {wildcards.folder}"
