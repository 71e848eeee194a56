# The functions that rules share.

from winning_tickets.artifacts.file_names import CARD_FILES, TOKEN_CARD, VIEW_FILES, own_folder
from winning_tickets.cluster import requests
from winning_tickets.data.digests import DEMO
from winning_tickets.jobs.controller import CHECK_LOG
from winning_tickets.jobs.needs import need_of, need_of_check

SITE = launch.site
# A priority above every run's, so that a fault in the data or a model shows at the start.
BEFORE_TRAINING = len(study.runs)
CLEANINGS = [cleaned for one in study.datasets for cleaned in one.cleanings.values()]


def need_of_job(wildcards):
    return need_of(study, study.artifacts[wildcards.folder], controller.launch.expects_gpu)


def threads_of_job(wildcards):
    return need_of_job(wildcards).threads


def markers(artifacts):
    return [study.marker(artifact) for artifact in artifacts]


def inputs_of_job(wildcards):
    """They are `ancient`, since fingerprints decide what is stale, and not file times."""
    artifact = study.artifacts[wildcards.folder]
    # Remaking a deleted input would send a finished run back to the GPU queue.
    inputs = filter(study.has, artifact.inputs) if study.has(artifact) else artifact.inputs
    return [ancient(path) for path in markers(inputs)]


def stamp_outputs(name):
    """Outputs that make a fixed-path rule run again when the config changes, or changes back."""
    return [directory(study.stamp(name).parent), touch(study.stamp(name))]


def resources_in(queue, need=need_of_job, placement=None):
    """Each resource is a function, since only `onstart` learns whether jobs go to a cluster."""
    placement = placement or (lambda: requests.placement(SITE, queue))

    def amounts(wildcards, attempt):
        seconds, memory_mb, *_ = need(wildcards)
        return requests.amounts(queue, seconds, memory_mb, attempt, controller.launch.time_limits)

    def fixed(name):
        return lambda _: placement()[name]

    return {name: fixed(name) for name in placement()} | {
        "runtime": lambda wildcards, attempt: amounts(wildcards, attempt)["runtime"],
        "mem_mb": lambda wildcards, attempt: amounts(wildcards, attempt)["mem_mb"],
    }
