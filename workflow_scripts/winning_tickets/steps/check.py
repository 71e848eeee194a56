"""Prove on a training job's node that the study's models train right, and find the fastest way."""

import logging
import os
import socket
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
import torch
from transformers import AutoConfig

from winning_tickets.data.doubts import collected_doubts
from winning_tickets.data.read import read_labelled
from winning_tickets.devices.compute import Compute
from winning_tickets.devices.environment import library_versions
from winning_tickets.errors import UserError
from winning_tickets.jobs.costs import training_threads
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.paces import Pace, write_paces
from winning_tickets.labels import in_order
from winning_tickets.models.families import family_of
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.stages.file_names import STATE
from winning_tickets.study.plan import Study
from winning_tickets.study.sources import SOURCES
from winning_tickets.training.trial import Trial
from winning_tickets.training.ways import OUT_OF_TIME, Job, Success, Way, attempt

log = logging.getLogger(__name__)

# So that the job, with its start and its report, ends within five minutes.
_SECONDS = 270
_SAMPLED_ROWS = 10_000
# The simplest first.
_WAYS = [Way(), Way(graphs=True), Way(compiled=True), Way(graphs=True, compiled=True)]
# A way must be this much faster than a simpler one, or the gain may be noise.
_CLEARLY_FASTER = 1.03

Outcomes = dict[Way, Success | str]


def main(launch: Launch) -> None:
    deadline = psutil.Process().create_time() + _SECONDS
    study = launch.study
    _report_node(study)
    configured = Way(study.config.cuda_graphs, bool(study.config.compile))
    # On the disk that runs save to.
    with TemporaryDirectory(prefix=".check-", dir=study.results) as folder:
        models = _try_all_ways(launch, configured, Path(folder, STATE), deadline)
    for name, outcomes in models.items():
        log.info("%s\n%s", name, "\n".join(_table(outcomes)))
    write_paces(study, {study.models[n]: _paces(study, o) for n, o in models.items()})
    _conclude(models, configured)


def _report_node(study: Study) -> None:
    results = study.results.absolute()
    # The controller wrote this file at its start.
    shared = (results / SOURCES).exists() and os.access(results, os.W_OK)
    log.info("Node: %s", socket.gethostname())
    log.info("Libraries: %s", ", ".join(map(" ".join, library_versions().items())))
    log.info("Results: %s is %s", results, "visible and writable" if shared else "out of reach")
    if not shared:
        raise UserError("Set `results` to a folder that the compute nodes share with this one.")


def _try_all_ways(
    launch: Launch, configured: Way, state_file: Path, deadline: float
) -> dict[str, Outcomes]:
    """By model. The plain way goes first and the study's own next, in case time runs out."""
    # Doubts about the data are for the job `split` to report.
    with collected_doubts():
        table, _ = read_labelled(launch.study.splits.files)
    classes = in_order(table["label"].unique())
    table = table.sample(min(len(table), _SAMPLED_ROWS), random_state=0)
    jobs: dict[str, Job] = {}
    models: dict[str, Outcomes] = {name: {} for name in launch.study.models}
    for way, name in product(dict.fromkeys([Way(), configured, *reversed(_WAYS)]), models):
        outcomes = models[name]
        if time.time() >= deadline and name not in jobs:
            outcomes[way] = OUT_OF_TIME
            continue
        if name not in jobs:
            jobs[name] = _job(launch, name, table, classes, state_file)
        usable = _usable_part(way, jobs[name], outcomes.get(Way()))
        if usable not in outcomes:
            log.info("Trying %s: %s", name, usable)
            outcomes[usable] = attempt(jobs[name], usable, deadline)
        outcomes[way] = outcomes[usable]
    return models


def _job(
    launch: Launch, name: str, table: pd.DataFrame, classes: list[str], state_file: Path
) -> Job:
    study, config, model = launch.study, launch.study.config, launch.study.models[name]
    training = next(point.run.training for point in study.baselines if point.model == name)
    folder = pretrained_files(study.folder(model))
    examples = Tokenizer(folder).encode(table, classes, training.max_length)
    trial = Trial(folder, len(classes), examples, training, study.task, state_file)
    on_a_cpu = trial.weight_changes(Compute(torch.device("cpu")), resumes=False)
    threads = training_threads(study.summary(model), launch.expects_gpu)
    return Job(trial, on_a_cpu, config.device, config.precision, launch.on_cluster, threads)


def _usable_part(way: Way, job: Job, plain: Success | str | None) -> Way:
    """What the device and the architecture can do of a way. The plain way has shown the device."""
    config = AutoConfig.from_pretrained(job.trial.pretrained, trust_remote_code=False)
    if not (isinstance(plain, Success) and family_of(config)):
        return Way()
    compute = Compute.on(plain.compute.device, plain.compute.precision, *way)
    return Way(compute.graphs, compute.compiled)


def _table(outcomes: Outcomes) -> Iterator[str]:
    if isinstance(plain := outcomes[Way()], str):
        yield f"  plain: {plain}"
        return
    batch = f"batches of {plain.timing.step_texts} texts"
    yield f"  Device: {plain.device_name}, {plain.compute.precision}, {batch}"
    yield f"  {'Way':<22}{'Texts/s':>9}{'Memory':>10}  Difference from a CPU in fp32"
    for way in _WAYS:
        if isinstance(outcome := outcomes[way], str):
            yield f"  {way!s:<22}{outcome}"
        elif way == (outcome.compute.graphs, outcome.compute.compiled):
            timing = outcome.timing
            speed, gb = timing.step_texts / timing.step_seconds, outcome.memory_mb / 1000
            yield f"  {way!s:<22}{speed:>9,.0f}{gb:>7.1f} GB  {outcome.difference:.1%}"


def _paces(study: Study, outcomes: Outcomes) -> list[Pace]:
    return [
        Pace(
            study.config.precision,
            *way,
            gpu=outcome.compute.device.type == "cuda",
            step_seconds=outcome.timing.step_seconds,
            step_tokens=outcome.timing.step_tokens,
            start_seconds=outcome.seconds,
            memory_mb=outcome.memory_mb,
        )
        for way, outcome in outcomes.items()
        if isinstance(outcome, Success)
    ]


def _conclude(models: dict[str, Outcomes], configured: Way) -> None:
    if best := _fastest(models):
        settings = f"`cuda_graphs: {best.graphs}` and `compile: {best.compiled}`".lower()
        advice = f"Use {settings}."
    else:
        advice = "Try `precision: fp32`, more memory in slurm/site.yaml, or another type of GPU."
    for name, outcomes in models.items():
        if isinstance(outcome := outcomes[configured], str) and outcome != OUT_OF_TIME:
            raise UserError(f"With the study's settings, {name} fails here: {outcome}. {advice}")
    if best:
        log.info("%s", advice)
    if any(OUT_OF_TIME in outcomes.values() for outcomes in models.values()):
        log.warning("Time ran out. Check one model at a time, with `--config models=[NAME]`.")


def _fastest(models: dict[str, Outcomes]) -> Way | None:
    """Of the ways that work for every model."""
    best, least_seconds = None, float("inf")
    for way in _WAYS:
        outcomes = [own[way] for own in models.values()]
        steps = [o.timing.step_seconds for o in outcomes if isinstance(o, Success)]
        if len(steps) == len(outcomes) and sum(steps) * _CLEARLY_FASTER < least_seconds:
            best, least_seconds = way, sum(steps)
    return best
