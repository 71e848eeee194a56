# Finished runs -> explanations, the ensemble and stability.

analyses = study.analyses
PRUNED = [point.run for point in study.ticket_search] if analyses.agreements else []
WHAT_PRUNING_CHANGED = ["agreement", "text_groups"] if PRUNED else []
READ = {
    "explanations": [study.splits, *PRUNED],
    "ensemble": [point.run for point in study.baselines],
    "stability": [point.run for point in study.baselines + analyses.averaged],
}
# What cannot be made waits for nothing, and so says why at once.
NEEDS = {
    name: [] if analyses.obstacle(name) else markers(stages + analyses.readings(name))
    for name, stages in READ.items()
}


rule explain:
    input:
        made_from(lambda reading: reading.inputs),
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
        made_from(lambda reading: reading.inputs),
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


rule report_explanations:
    input:
        NEEDS["explanations"],
    output:
        table_files("explanations", "faithfulness", *WHAT_PRUNING_CHANGED),
        figure_files("faithfulness", *WHAT_PRUNING_CHANGED),
        directory(RESULTS / "figures/explanations"),
        stamped("explanations"),
    log:
        RESULTS / "logs/report_explanations.log",
    retries: 0
    localrule: True
    shell:
        "{STEP} report_explanations {log:q}"


rule report_ensemble:
    input:
        NEEDS["ensemble"],
    output:
        table_files("ensemble", "diversity"),
        figure_files("ensemble", "diversity"),
        stamped("ensemble"),
    log:
        RESULTS / "logs/report_ensemble.log",
    retries: 0
    localrule: True
    shell:
        "{STEP} report_ensemble {log:q}"


rule report_stability:
    input:
        NEEDS["stability"],
    output:
        table_files("stability"),
        figure_files("stability"),
        stamped("stability"),
    log:
        RESULTS / "logs/report_stability.log",
    retries: 0
    localrule: True
    shell:
        "{STEP} report_stability {log:q}"


rule explanations:
    input:
        NEEDS["explanations"],
        rules.report_explanations.output,


rule ensemble:
    input:
        NEEDS["ensemble"],
        rules.report_ensemble.output,


rule stability:
    input:
        NEEDS["stability"],
        rules.report_stability.output,
