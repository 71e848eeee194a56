"""Time every export, and its tokenizer, on real texts."""

import math
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from winning_tickets.artifacts.analyses import Latency
from winning_tickets.data.split_files import read_split
from winning_tickets.data.texts import parts_of, texts_of
from winning_tickets.devices.compute import Compute
from winning_tickets.devices.environment import environment
from winning_tickets.export.formats import exporter
from winning_tickets.export.timing import Work, time_in_turns
from winning_tickets.export.usage import tokenizing_as_on_the_card
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.examples import in_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.plan.formats import EXPORT_FORMATS
from winning_tickets.training.budgets import TIMED_TEXTS
from winning_tickets.training.starting_point import load_split


def make(launch: Launch, latency: Latency, _folder: Path) -> Json:
    study = launch.study
    torch.set_num_threads(latency.threads)
    models: dict[tuple[str, str, int], Work] = {}
    tokenizers: dict[tuple[str, str], Work] = {}
    for shipped in latency.shipped:
        tokens = shipped.run.tokens
        validation = load_split(study, tokens, "validation")
        order = np.random.RandomState(0).permutation(len(validation))
        texts = texts_of(
            read_split(study.folder(tokens.cleaned), "validation").iloc[order[:TIMED_TEXTS]]
        )
        for format_ in study.summary(shipped)["formats"]:
            record = EXPORT_FORMATS[format_]
            folder = require(study.folder(shipped), f"{format_}/{record.weights_file}").parent
            runtime = exporter(record).open_runtime(folder)
            tokenize = tokenizing_as_on_the_card(folder, exporter(record).CARD)
            calls = [partial(tokenize, *parts_of(text)) for text in texts]
            tokenizers[shipped.fingerprint, format_] = Work(calls, len(calls))
            for size in shipped.batch_sizes:
                # Full batches in no order of length, as a server gets them.
                rows = np.resize(order, size * math.ceil(TIMED_TEXTS / size))
                batches = (padded_inputs(validation, own) for own in in_batches(rows, size))
                work = Work([partial(runtime.logits, batch) for batch in batches], len(rows))
                models[shipped.fingerprint, format_, size] = work

    found = time_in_turns({**models, **tokenizers}, latency.threads)
    timings = []
    for name, format_, size in models:
        own, of_tokenizer = found[name, format_, size], found[name, format_]
        together = {"milliseconds_with_tokenizer": own.milliseconds + of_tokenizer.milliseconds}
        timings.append(
            {"shipped": name, "format": format_, "batch_size": size} | own._asdict() | together
        )
    machine = environment(Compute(torch.device("cpu"))) | {"onnxruntime": version("onnxruntime")}
    return {"timings": timings, "environment": machine}
