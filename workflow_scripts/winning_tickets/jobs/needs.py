"""What the job of each kind of artifact needs: time, memory, threads, and perhaps a GPU."""

from collections.abc import Callable
from typing import NamedTuple

from winning_tickets.artifacts.analyses import (
    BagOfWords,
    Exports,
    Inference,
    Interpolation,
    Latency,
)
from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.inputs import Cleaned, Splits, Tokens, UnlabelledTokens
from winning_tickets.artifacts.run import Run
from winning_tickets.files import read_optional_json
from winning_tickets.jobs.costs import (
    BASE_MB,
    CUDA_MB,
    RunCost,
    activation_bytes,
    raw_mb,
    training_threads,
)
from winning_tickets.jobs.speeds import CAUTIOUS, Speeds
from winning_tickets.plan.criteria import CriterionTrial
from winning_tickets.plan.formats import EXPORT_FORMATS
from winning_tickets.plan.study import Study
from winning_tickets.training.budgets import (
    CHARACTERS_KEPT_AS_VECTORS,
    CHECKED_CPU_TOKENS,
    MOST_LINEAR_WEIGHTS,
    TIMED_ROUNDS,
    TIMED_TEXTS,
    linear_passes,
)

_OVERHEAD_SECONDS_PER_TEXT = 3e-4
_WORKER_MB, _MB_PER_RAW_MB = 600, 20
_LIKELY_PASSES, _MB_OF_VECTORS_PER_MB = 10, 30
# A pass of the bag of words for so many classes takes as long as counting the texts' n-grams.
_OUTPUTS_WORTH_COUNTING_NGRAMS = 15
# Snakemake lowers a job's threads to the cores that it may use.
_EVERY_CORE = 10**6


class Need(NamedTuple):
    """The defaults are for a job whose inputs are not prepared yet."""

    seconds: float = 0
    memory_mb: float = 3000
    threads: int = 1
    gpu: bool = False


def need_of(
    study: Study,
    artifact: Artifact,
    gpu: bool,
    speeds: Speeds = CAUTIOUS,
    cost_of: Callable[[Run], RunCost | None] | None = None,
) -> Need:
    cost_of = cost_of or (lambda run: RunCost.of(study, run))
    match artifact:
        case Run() if cost := cost_of(artifact):
            return Need(cost.seconds(gpu), cost.memory_mb(gpu), cost.threads(gpu), gpu)
        case Inference(run) if cost := cost_of(run):
            tokens = artifact.texts * cost.tokens["tokens"]["test"] / cost.tokens["rows"]["test"]
            seconds = speeds.start_seconds + artifact.texts * _OVERHEAD_SECONDS_PER_TEXT
            seconds += cost.forward_seconds(tokens, gpu)
            # Explaining a run needs no more threads or memory than training it.
            return Need(seconds, cost.memory_mb(gpu), cost.threads(gpu), gpu)
        case Interpolation(run, _, alphas) if cost := cost_of(run):
            seconds = cost.forward_seconds(len(alphas) * cost.tokens["tokens"]["test"], gpu)
            return Need(speeds.start_seconds + seconds, cost.memory_mb(gpu), cost.threads(gpu), gpu)
        case BagOfWords(cleaned):
            return _fitting_a_bag_of_words(study, cleaned, speeds)
        case Exports(run, sizes) if cost := cost_of(run):
            held_out = cost.tokens["tokens"]["validation"] + cost.tokens["tokens"]["test"]
            seconds = speeds.start_seconds + speeds.export_seconds
            seconds += cost.forward_seconds(4 * held_out)
            return Need(seconds, BASE_MB + _serving_mb(cost, sizes, copies=8), cost.threads(False))
        case Latency(all_exports, threads):
            # It holds all exports in memory at once, and claims every core so as to run alone.
            seconds, memory_mb = speeds.start_seconds, float(BASE_MB)
            for exports in all_exports:
                if cost := cost_of(exports.run):
                    texts = sum(max(size, TIMED_TEXTS) for size in exports.batch_sizes)
                    tokens = TIMED_ROUNDS * len(EXPORT_FORMATS) * texts * cost.tokens["longest"]
                    seconds += cost.forward_seconds(tokens, threads=threads)
                    memory_mb += _serving_mb(cost, exports.batch_sizes, copies=3)
            return Need(seconds, memory_mb, _EVERY_CORE)
        case Splits() | Cleaned() | Tokens() | UnlabelledTokens() | CriterionTrial():
            return _preparing(study, artifact, speeds)
    return Need()


def need_of_check(study: Study, gpu: bool) -> Need:
    """`check` reads the data in one process, and trains the largest model in another."""
    models = [study.summary(model) for model in study.models.values() if study.has(model)]
    tokens = 0 if gpu else CHECKED_CPU_TOKENS
    training = (10 * 4 * model["parameters"] + activation_bytes(model, tokens) for model in models)
    memory_mb = 2 * BASE_MB + (CUDA_MB if gpu else 0) + max(training, default=0) / 1e6
    memory_mb += _MB_PER_RAW_MB * max(raw_mb(study, dataset.splits) for dataset in study.datasets)
    return Need(0, memory_mb, max((training_threads(model, gpu) for model in models), default=1))


def _preparing(study: Study, artifact: Artifact, speeds: Speeds) -> Need:
    size = raw_mb(study, study.dataset_of(artifact).splits)
    size += raw_mb(study, artifact) if isinstance(artifact, UnlabelledTokens) else 0
    # A worker takes seconds to load its word lists, so small data is cleaned without workers.
    workers = min(3, int(size / 10))
    memory_mb = BASE_MB + _MB_PER_RAW_MB * size + _WORKER_MB * workers
    if isinstance(artifact, Tokens) and artifact.max_length is None:
        # A given model is loaded twice, to hold it to plain transformers.
        model = read_optional_json(study.marker(artifact.model))
        memory_mb += 4 * 4 * model.get("parameters", 0) / 1e6
    seconds = speeds.start_seconds + speeds.seconds_per_raw_mb * size
    return Need(
        seconds, memory_mb, 1 + workers if isinstance(artifact, Cleaned | UnlabelledTokens) else 1
    )


def _fitting_a_bag_of_words(study: Study, cleaned: Cleaned, speeds: Speeds) -> Need:
    size = raw_mb(study, cleaned.splits)
    summary = read_optional_json(study.marker(cleaned.splits))
    rows = sum(summary.get("rows", {}).get("train", {}).values()) or 1
    outputs = len(summary["classes"]) if summary else 2
    passes = min(_LIKELY_PASSES, linear_passes(rows))
    kept = min(size, CHARACTERS_KEPT_AS_VECTORS / 1e6)
    counted = 2 * kept + passes * (size - kept)
    times_the_data = counted + passes * size * outputs / _OUTPUTS_WORTH_COUNTING_NGRAMS
    # Its weights are held four times: as they are, averaged, gathered, and of the best pass.
    weights = min(MOST_LINEAR_WEIGHTS, 2e6 * size * outputs)
    memory_mb = BASE_MB + _MB_PER_RAW_MB * size + _MB_OF_VECTORS_PER_MB * kept + 16 * weights / 1e6
    return Need(speeds.start_seconds + speeds.seconds_per_raw_mb * times_the_data, memory_mb)


def _serving_mb(cost: RunCost, batch_sizes: tuple[int, ...], copies: int) -> float:
    # Without a backward pass, a tenth of the activations is held at once.
    activations = activation_bytes(cost.model, max(32, *batch_sizes) * cost.tokens["longest"]) / 10
    return float(copies * 4 * cost.model["parameters"] + activations) / 1e6
