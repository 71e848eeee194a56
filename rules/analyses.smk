# Finished runs -> explanations, word scores, paths to twins and mask counts.
# Cleaned text -> the bag of words.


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


use rule explain as interpolate with:
    wildcard_constraints:
        folder="analyses/interpolated-[^/]+",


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


use rule split as fit_bag_of_words with:
    input:
        inputs_of_job,
    wildcard_constraints:
        folder="analyses/bag_of_words-[^/]+",
    priority: 0
