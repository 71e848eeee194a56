# The functions that rules share.

from winning_tickets.jobs import requests
from winning_tickets.jobs.controller import CHECK_LOG
from winning_tickets.jobs.costs import check_threads, cleaning_threads, job_cost
from winning_tickets.stages.file_names import CARD_FILES, TOKEN_CARD, VIEW_FILES
from winning_tickets.study.sources import DEMO

# A priority above every run's, so that a fault in the data or a model shows at the start.
BEFORE_TRAINING = len(study.runs)


def stage(wildcards):
    return study.stages[wildcards.folder]


def cost(wildcards):
    return job_cost(study, stage(wildcards))


def is_new(stage):
    return not study.marker(stage).exists()


def markers(stages):
    return [study.marker(stage) for stage in stages]


def made_from(inputs_of):
    """A costly rule's inputs. They are ancient: fingerprints decide what is stale, not times."""

    def inputs(wildcards):
        paths = markers(inputs_of(stage(wildcards)))
        # Else a finished run would wait for a GPU again because a deleted input is made again.
        is_finished = not is_new(stage(wildcards))
        return [ancient(path) for path in paths if not is_finished or path.exists()]

    return inputs


def stamped(name):
    """Outputs that make a fixed-path rule run again when the config changes, or changes back."""
    return [directory(study.stamp(name).parent), touch(study.stamp(name))]


def resources_from(place, amounts):
    """As functions, since only `onstart` learns whether the jobs go to a cluster."""

    def resource(name):
        return lambda w, attempt: (place(controller.launch) | amounts(w, attempt))[name]

    return {name: resource(name) for name in [*place(controller.launch), "runtime", "mem_mb"]}
