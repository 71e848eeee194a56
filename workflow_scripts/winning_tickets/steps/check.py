"""Check on a training node that the study's models train correctly, and find the fastest mode."""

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

from winning_tickets.artifacts.file_names import STATE
from winning_tickets.data.classes import classes_in
from winning_tickets.data.read import read_labelled
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.devices.compute import Compute
from winning_tickets.devices.environment import library_versions
from winning_tickets.devices.workstation import c_compiler
from winning_tickets.errors import UserError
from winning_tickets.jobs.costs import training_threads
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.throughput import Throughput, write_throughputs
from winning_tickets.models.families import family_of
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.tokenizer import tokenizer_for
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point
from winning_tickets.plan.sources import SOURCES
from winning_tickets.plan.study import Study
from winning_tickets.tasks import Task
from winning_tickets.training.modes import OUT_OF_TIME, Measurement, Mode, TrialSetup, try_mode
from winning_tickets.training.trial import Trial

log = logging.getLogger(__name__)

# The time budget, which lets the whole job end within five minutes.
_SECONDS = 270
_SAMPLED_ROWS = 10_000
# The simplest first.
_MODES = [Mode(), Mode(graphs=True), Mode(compiled=True), Mode(graphs=True, compiled=True)]
# A mode must beat a simpler one by this factor, since a smaller gain may be noise.
_MIN_SPEED_UP = 1.03

Outcomes = dict[Mode, Measurement | str]


def main(launch: Launch) -> None:
    deadline = psutil.Process().create_time() + _SECONDS
    # Of several data sets, the one whose batches may be the largest stands for all.
    study, dataset = launch.study, max(launch.study.datasets, key=_most_tokens_in_a_batch)
    _report_node(study)
    configured = Mode(study.config.cuda_graphs, bool(study.config.compile))
    # The trial's checkpoint goes to the disk that real runs save to.
    with TemporaryDirectory(prefix=".check-", dir=study.results) as folder:
        models = _try_all_modes(launch, dataset, configured, Path(folder, STATE), deadline)
    for name, outcomes in models.items():
        log.info("%s\n%s", name, "\n".join(_table(outcomes)))
    write_throughputs(study, {study.models[n]: _throughputs(study, o) for n, o in models.items()})
    _conclude(models, configured)


def _most_tokens_in_a_batch(dataset: DatasetPlan) -> int:
    return dataset.config.training.batch_size * dataset.config.training.max_length


def _report_node(study: Study) -> None:
    results = study.results.absolute()
    # The controller has just written SOURCES, so a node that shares the results sees that file.
    shared = (results / SOURCES).exists() and os.access(results, os.W_OK)
    log.info("Node: %s", socket.gethostname())
    log.info("Libraries: %s", ", ".join(map(" ".join, library_versions().items())))
    log.info("C compiler: %s", c_compiler() or "none. Only `compile` needs one, for Triton")
    log.info("Results: %s is %s", results, "visible and writable" if shared else "out of reach")
    if not shared:
        raise UserError("Set `results` to a folder that the compute nodes share with this one.")


def _try_all_modes(
    launch: Launch, dataset: DatasetPlan, configured: Mode, state_file: Path, deadline: float
) -> dict[str, Outcomes]:
    """Each model's outcomes. In case time runs out, the plain and configured modes go first."""
    # Warnings about the data are discarded here, since the `split` job reports them.
    with collected_warnings():
        table, _ = read_labelled(dataset.splits.files)
    task = dataset.task.with_classes(classes_in(table["label"]))
    table = table.sample(min(len(table), _SAMPLED_ROWS), random_state=0)
    setups: dict[str, TrialSetup] = {}
    models: dict[str, Outcomes] = {name: {} for name in launch.study.models}
    for mode, name in product(dict.fromkeys([Mode(), configured, *reversed(_MODES)]), models):
        outcomes = models[name]
        if time.time() >= deadline and name not in setups:
            outcomes[mode] = OUT_OF_TIME
            continue
        if name not in setups:
            setups[name] = _trial_setup(launch, dataset.baselines, name, table, task, state_file)
        supported = _supported_mode(mode, setups[name], outcomes.get(Mode()))
        if supported not in outcomes:
            log.info("Trying %s: %s", name, supported)
            outcomes[supported] = try_mode(setups[name], supported, deadline)
        outcomes[mode] = outcomes[supported]
    return models


def _trial_setup(
    launch: Launch,
    baselines: list[Point],
    name: str,
    table: pd.DataFrame,
    task: Task,
    state_file: Path,
) -> TrialSetup:
    study, config, model = launch.study, launch.study.config, launch.study.models[name]
    run = next(point.run for point in baselines if point.model == name)
    folder = pretrained_files(study.folder(model))
    examples = tokenizer_for(folder, run.tokens.max_length).encode(table, task)
    trial = Trial(folder, examples, run.training, task, state_file)
    cpu_reference = trial.weight_changes(Compute(torch.device("cpu")), with_resume=False)
    threads = training_threads(study.summary(model), launch.expects_gpu)
    return TrialSetup(
        trial, cpu_reference, config.device, config.precision, launch.on_cluster, threads
    )


def _supported_mode(mode: Mode, setup: TrialSetup, plain: Measurement | str | None) -> Mode:
    """`mode` without the speed-ups that the architecture or the plain trial's device lacks."""
    config = AutoConfig.from_pretrained(setup.trial.pretrained, trust_remote_code=False)
    if not (isinstance(plain, Measurement) and family_of(config)):
        return Mode()
    compute = Compute.on(plain.compute.device, plain.compute.precision, *mode)
    return Mode(compute.graphs, compute.compiled)


def _table(outcomes: Outcomes) -> Iterator[str]:
    if isinstance(plain := outcomes[Mode()], str):
        yield f"  plain: {plain}"
        return
    batch = f"batches of {plain.timing.step_texts} texts"
    yield f"  Device: {plain.device_name}, {plain.compute.precision}, {batch}"
    yield f"  {'Way':<22}{'Texts/s':>9}{'Memory':>10}  Difference from a CPU in fp32"
    for mode in _MODES:
        if isinstance(outcome := outcomes[mode], str):
            yield f"  {mode!s:<22}{outcome}"
        elif mode == (outcome.compute.graphs, outcome.compute.compiled):
            timing = outcome.timing
            speed, gb = timing.step_texts / timing.step_seconds, outcome.memory_mb / 1000
            yield f"  {mode!s:<22}{speed:>9,.0f}{gb:>7.1f} GB  {outcome.difference:.1%}"


def _throughputs(study: Study, outcomes: Outcomes) -> list[Throughput]:
    return [
        Throughput(
            study.config.precision,
            *mode,
            gpu=outcome.compute.device.type == "cuda",
            step_seconds=outcome.timing.step_seconds,
            step_tokens=outcome.timing.step_tokens,
            start_seconds=outcome.seconds,
            memory_mb=outcome.memory_mb,
        )
        for mode, outcome in outcomes.items()
        if isinstance(outcome, Measurement)
    ]


def _conclude(models: dict[str, Outcomes], configured: Mode) -> None:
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


def _fastest(models: dict[str, Outcomes]) -> Mode | None:
    """The fastest of the modes that work for every model."""
    best, least_seconds = None, float("inf")
    for mode in _MODES:
        outcomes = [by_mode[mode] for by_mode in models.values()]
        steps = [o.timing.step_seconds for o in outcomes if isinstance(o, Measurement)]
        if len(steps) == len(outcomes) and sum(steps) * _MIN_SPEED_UP < least_seconds:
            best, least_seconds = mode, sum(steps)
    return best
