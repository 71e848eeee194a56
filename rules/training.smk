# Tokens -> dense run -> pruned run -> pruned run ...

# Unfinished runs wait for all of these, so that a missing word list, or a fault in a criterion or in
# the unlabelled texts, shows before any training.
NEEDED_TRIALS = [t for t, runs in study.criterion_trials.items() if not study.has(*runs)]
NEEDED_TEXTS = {run.learns_from.unlabelled for run in study.runs.values() if not study.has(run)}
CHECKS = [*CLEANINGS, *NEEDED_TRIALS, *filter(None, NEEDED_TEXTS)]
UNFINISHED_CHECKS = [check for check in CHECKS if not study.has(check)]


def checks_before(wildcards):
    is_finished = study.has(study.artifacts[wildcards.folder])
    return [] if is_finished else [ancient(path) for path in markers(UNFINISHED_CHECKS)]


def on_a_device():
    return requests.training_placement(SITE, study.config.device, controller.launch.on_cluster)


def check_need(_):
    return need_of_check(study, controller.launch.expects_gpu)


DEVICE_RESOURCES = resources_in(SITE.train, placement=on_a_device)


rule train:
    input:
        inputs_of_job,
        checks_before,
    output:
        RESULTS / "{folder}/metrics.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="runs/.+",
    # Iterative rounds go first, or the study would end with one of them running alone.
    priority: lambda wildcards: study.longest_chains.get(wildcards.folder, 0)
    threads: threads_of_job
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
    threads: lambda wildcards: check_need(wildcards).threads
    resources:
        # SLURM schedules a short job sooner.
        **resources_in(SITE.train.without("minutes"), check_need, on_a_device),
    shell:
        "{STEP} check {log:q}"
