# All that needs a network. These rules are local, since compute nodes often have none.

DEMO_TWEETS = [study.demo_path] if study.raw_path == study.demo_path else []


rule downloads:
    input:
        DEMO_TWEETS,
        markers(study.models.values()),


rule download_demo:
    output:
        study.demo_path,
    log:
        RESULTS / "logs/download_demo.log",
    priority: BEFORE_TRAINING
    localrule: True
    shell:
        "{STEP} download_demo {log:q}"


rule download_model:
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="models/[^/]+",
    priority: BEFORE_TRAINING
    localrule: True
    shell:
        "{STEP} download_model {log:q} {wildcards.folder}"
