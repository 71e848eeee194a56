# Tokens -> dense run -> pruned run -> pruned run ...

# Unfinished runs wait for all of these, so that a missing word list or a fault in a criterion shows
# before any training.
NEEDED_TRIALS = [t for t, runs in study.criterion_trials.items() if any(map(is_unfinished, runs))]
UNFINISHED_CHECKS = [stage for stage in [*CLEANINGS, *NEEDED_TRIALS] if is_unfinished(stage)]
DEVICE_RESOURCES = resources_from(
    requests.training_placement,
    lambda w, attempt: requests.training_amounts(controller.launch, cost_of(w), attempt),
)


def device_threads(wildcards):
    cost = cost_of(wildcards)
    return cost.threads(controller.launch.expects_gpu) if cost else 1


def inputs_of_run(run):
    if UNFINISHED_CHECKS and is_unfinished(run):
        return run.inputs + UNFINISHED_CHECKS
    return run.inputs


rule train:
    input:
        stage_inputs(inputs_of_run),
    output:
        RESULTS / "{folder}/metrics.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="runs/.+",
    # Iterative rounds go first, or the study would end with one of them running alone.
    priority: lambda wildcards: study.longest_chains.get(wildcards.folder, 0)
    threads: device_threads
    resources:
        **DEVICE_RESOURCES,
    shell:
        "{STEP} train {log:q} {wildcards.folder}"


# `check` depends on this file, not on the downloads, so that it starts on a node that lacks them.
rule ready_to_check:
    input:
        rules.downloads.input,
    output:
        temp(touch(CHECK_LOG.with_suffix(".ready"))),
    localrule: True


# This rule has no output, so it runs whenever it is requested.
rule check:
    input:
        rules.ready_to_check.output,
    log:
        CHECK_LOG,
    retries: 0
    threads: lambda _: check_threads(study, controller.launch.expects_gpu)
    resources:
        **resources_from(
            requests.training_placement,
            lambda _, attempt: requests.check_amounts(controller.launch, attempt),
        ),
    shell:
        "{STEP} check {log:q}"
