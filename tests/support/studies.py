"""Studies that run in the test's own process, which saves every job its imports."""

import shlex
import shutil
from contextlib import suppress
from functools import partial

from ruamel.yaml import YAML

from winning_tickets.artifacts.analyses import (
    BagOfWords,
    Explained,
    Exports,
    Inference,
    Interpolation,
    Latency,
    MaskCounts,
    WordScores,
)
from winning_tickets.artifacts.inputs import (
    Cleaned,
    Pretrained,
    Splits,
    Tokens,
    UnlabelledTokens,
    WordList,
)
from winning_tickets.artifacts.run import Run
from winning_tickets.cluster.site import Site
from winning_tickets.config.study import Config
from winning_tickets.jobs.folders import build
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.criteria import CriterionTrial
from winning_tickets.plan.exhibits import EXHIBITS, exhibits_of
from winning_tickets.plan.study import Study
from winning_tickets.report.answer import answers_of, write_answer
from winning_tickets.report.tables import Tables
from winning_tickets.steps import (
    clean_text,
    count_masks,
    download_model,
    download_word_list,
    explain,
    fit_bag_of_words,
    interpolate,
    measure_latency,
    publish,
    read_unlabelled,
    score_words,
    ship,
    split,
    tokenize,
    train,
    try_criterion,
)
from winning_tickets.training.loop import DivergedError

STEPS = {
    Splits: split,
    Cleaned: clean_text,
    Pretrained: download_model,
    Tokens: tokenize,
    Run: train,
}
STEPS |= {WordList: download_word_list, MaskCounts: count_masks, CriterionTrial: try_criterion}
STEPS |= {
    UnlabelledTokens: read_unlabelled,
    BagOfWords: fit_bag_of_words,
    Interpolation: interpolate,
}
STEPS |= {Explained: explain, WordScores: score_words, Exports: ship, Latency: measure_latency}
QUICK = {
    "split": {"validation": 0.15, "test": 0.15},
    "seeds": [1],
    "device": "cpu",
    "training": {"epochs": 6, "patience": 6, "batch_size": 16, "learning_rate": 0.005},
    "pruning": {"ratios": [0.5, 0.8], "controls": ["random_mask"]},
    "explanations": {"enabled": False, "examples": 1, "rows": 8, "perturbations": 300},
    "stability": {"enabled": False, "rows": 8},
    "figures": {"formats": ["svg"]},
}


# Over a study's settings, to take a fine-tuned model as it is and cut it.
GIVEN = {
    "training": {"epochs": 0},
    "pruning": {"methods": ["structured"], "controls": [], "structured": {"epochs": 2}},
}


def edited(settings, edits):
    """A copy of nested settings with others laid over them."""
    both = {
        k for k, v in edits.items() if isinstance(v, dict) and isinstance(settings.get(k), dict)
    }
    return settings | edits | {key: edited(settings[key], edits[key]) for key in both}


def write_yaml(path, settings):
    path.parent.mkdir(exist_ok=True)
    YAML().dump(settings, path)


def plan(settings):
    return Study.of(Config.check(settings, "Config error"))


def wanted(study):
    """Its artifacts, without the twins and their paths unless the config asks for them."""
    paths = [path for one in study.datasets for _, path in one.analyses.interpolations]
    spare = [made for path in paths if path.twin not in study.twins for made in (path, path.twin)]
    return [artifact for artifact in study.artifacts.values() if artifact not in spare]


def unshipped(study):
    return [artifact for artifact in wanted(study) if not isinstance(artifact, Exports | Latency)]


def make(study, *artifacts):
    """Build the given artifacts, or else all but those that explain or export."""
    for artifact in artifacts or [s for s in unshipped(study) if not isinstance(s, Inference)]:
        build(
            study,
            artifact,
            partial(STEPS[type(artifact)].make, Launch(study, Site()), artifact),
        )
    return study


def make_all_rates(study):
    """Trains the dense runs that choose the learning rates, and returns the study that follows."""
    for run in study.awaited_rates:
        with suppress(DivergedError):
            make(study, run)
    return Study(study.config, study.sources)


def table_of(study, name):
    """As figures and printed tables get it."""
    return Tables(study).joined(next(exhibit for exhibit in EXHIBITS if exhibit.name == name))


def publish_parts(study, *parts):
    for part in parts:
        publish.main(Launch(study, Site()), part)


def prepare(study):
    return make(
        study,
        *(
            s
            for s in unshipped(study)
            if not isinstance(s, Run | MaskCounts | Inference | Interpolation)
        ),
    )


def run_of(study, method, sparsity=0.0):
    return next(
        p.run for p in study.points if (p.method.name, p.run.sparsity) == (method, sparsity)
    )


def parent_of(study, run):
    return next(p.parent for p in study.points if p.run == run and p.parent)


def copied(study, **edits):
    """With its results in the working folder."""
    shutil.copytree(study.results, "results")
    return plan(edited(study.config.model_dump(exclude_unset=True), edits | {"results": "results"}))


def outputs(folder):
    """The bytes of all that a run's training decides."""
    names = ["model.safetensors", "predictions.parquet", "history.csv", "metrics.json"]
    names += ["losses.csv"]
    return {name: (folder / name).read_bytes() for name in names}


def answer_of(study, *parts):
    """The prose of tables/answer.txt on one line, and its command. Holds it to its limits."""
    exhibits, root = exhibits_of(study, *parts), study.results
    write_answer(study, answers_of(Tables(study), exhibits), root)
    prose, *commands = (root / "tables/answer.txt").read_text().split("winning-tickets ")
    assert len(prose.split("\n\n")[0].split()) <= 200
    assert len(commands) <= 1
    return " ".join(prose.split()), shlex.split("".join(commands))
