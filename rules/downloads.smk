# The rules that need a network. They run locally, since compute nodes often have none.

DEMO_TWEETS = [study.demo_path] if DEMO in study.config.data_paths else []


rule downloads:
    input:
        DEMO_TWEETS,
        markers(study.word_lists),
        markers(study.used_models.values()),


rule download_demo:
    output:
        study.demo_path,
    log:
        RESULTS / "logs/download_demo.log",
    priority: BEFORE_TRAINING
    localrule: True
    shell:
        "{STEP} download_demo {log:q}"


rule download_word_list:
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="word_lists/[^/]+",
    priority: BEFORE_TRAINING
    localrule: True
    shell:
        "{STEP} {rule} {log:q} {wildcards.folder}"


use rule download_word_list as download_model with:
    wildcard_constraints:
        folder="models/[^/]+",
    # `use rule` does not pass this on.
    localrule: True
