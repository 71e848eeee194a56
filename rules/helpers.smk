# The functions that rules share.

from winning_tickets.jobs import requests
from winning_tickets.jobs.controller import CHECK_LOG
from winning_tickets.jobs.costs import check_threads, cleaning_threads, job_cost
from winning_tickets.stages.file_names import CARD_FILES, TOKEN_CARD, VIEW_FILES
from winning_tickets.study.sources import DEMO

# A priority above every run's, so that a fault in the data or a model shows at the start.
BEFORE_TRAINING = len(study.runs)
CLEANINGS = [cleaned for one in study.sets for cleaned in one.cleanings.values()]


def stage_of(wildcards):
    return study.stages[wildcards.folder]


def cost_of(wildcards):
    return job_cost(study, stage_of(wildcards))


def is_unfinished(stage):
    return not study.marker(stage).exists()


def markers(stages):
    return [study.marker(stage) for stage in stages]


def stage_inputs(inputs_of):
    """An input function. Inputs are `ancient`, since fingerprints decide staleness, not mtimes."""

    def inputs(wildcards):
        paths = markers(inputs_of(stage_of(wildcards)))
        if not is_unfinished(stage_of(wildcards)):
            # Remaking a deleted input would send a finished run back to the GPU queue.
            paths = [path for path in paths if path.exists()]
        return [ancient(path) for path in paths]

    return inputs


def stamp_outputs(name):
    """Outputs that make a fixed-path rule run again when the config changes, or changes back."""
    return [directory(study.stamp(name).parent), touch(study.stamp(name))]


def resources_from(placement, amounts):
    """Each resource is a function, since only `onstart` learns whether jobs go to a cluster."""

    def resource(name):
        return lambda w, attempt: (placement(controller.launch) | amounts(w, attempt))[name]

    names = [*placement(controller.launch), "runtime", "mem_mb"]
    return {name: resource(name) for name in names}
