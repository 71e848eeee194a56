# Tokens -> dense run -> pruned run -> pruned run ...

# New runs wait for these too, so that a missing word list shows before any training.
TO_CLEAN = [cleaned for cleaned in study.cleanings.values() if is_new(cleaned)]
ON_A_DEVICE = resources_from(
    requests.training_place,
    lambda w, attempt: requests.training_amounts(controller.launch, cost(w), attempt),
)


def threads_on_a_device(wildcards):
    return known.threads(controller.launch.expects_gpu) if (known := cost(wildcards)) else 1


rule train:
    input:
        made_from(lambda run: run.inputs + (TO_CLEAN if TO_CLEAN and is_new(run) else [])),
    output:
        RESULTS / "{folder}/metrics.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="runs/.+",
    # Iterative rounds go first, or the study would end with one of them running alone.
    priority: lambda wildcards: study.longest_chains.get(wildcards.folder, 0)
    threads: threads_on_a_device
    resources:
        **ON_A_DEVICE,
    shell:
        "{STEP} train {log:q} {wildcards.folder}"


# Between the downloads and `check`, so that the check starts even on a node that cannot see them.
rule ready_to_check:
    input:
        rules.downloads.input,
    output:
        temp(touch(CHECK_LOG.with_suffix(".ready"))),
    localrule: True


# It has no output, so that it runs whenever it is asked for.
rule check:
    input:
        rules.ready_to_check.output,
    log:
        CHECK_LOG,
    retries: 0
    threads: lambda _: check_threads(study, controller.launch.expects_gpu)
    resources:
        **resources_from(
            requests.training_place,
            lambda _, attempt: requests.check_amounts(controller.launch, attempt),
        ),
    shell:
        "{STEP} check {log:q}"
