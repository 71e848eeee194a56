# Finished runs -> exports in each format, with their predictions -> their latency.

from winning_tickets.jobs.costs import shipping_threads

# Snakemake lowers a job's threads to the cores that it may use.
EVERY_CORE = 10**6


def shipping_resources(placement):
    return resources_from(
        placement,
        lambda w, attempt: requests.shipping_amounts(controller.launch, stage_of(w), attempt),
    )


rule ship:
    input:
        stage_inputs(lambda shipped: shipped.inputs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/shipped-[^/]+",
    threads: lambda wildcards: shipping_threads(study, stage_of(wildcards))
    resources:
        **shipping_resources(requests.preparing_placement),
    shell:
        "{STEP} ship {log:q} {wildcards.folder}"


rule measure_latency:
    input:
        stage_inputs(lambda latency: latency.inputs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/latency-[^/]+",
    # It runs alone: on a node of its own, or here by claiming every core.
    threads: lambda _: study.config.deployment.threads if process.on_cluster else EVERY_CORE
    resources:
        **shipping_resources(requests.timing_placement),
    shell:
        "{STEP} measure_latency {log:q} {wildcards.folder}"
