# Finished runs -> exports in each format, with their predictions -> their latency.

# The site's amounts for preparing data say nothing of a model's.
EXPORT_QUEUE = SITE.prepare.without("minutes", "memory_mb")


def on_a_whole_node():
    """Another job on the node would share its caches and its memory's bandwidth."""
    return requests.placement(SITE, EXPORT_QUEUE, slurm_extra="--exclusive")


rule ship:
    input:
        inputs_of_job,
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/shipped-[^/]+",
    threads: threads_of_job
    resources:
        **resources_in(EXPORT_QUEUE),
    shell:
        "{STEP} {rule} {log:q} {wildcards.folder}"


use rule ship as measure_latency with:
    wildcard_constraints:
        folder="analyses/latency-[^/]+",
    # It runs alone: on a node of its own, or here by claiming every core.
    threads: lambda w: study.config.deployment.threads if process.on_cluster else threads_of_job(w)
    resources:
        **resources_in(EXPORT_QUEUE, placement=on_a_whole_node),
