"""What a study's results came from: config, versions, hardware and hours."""

import json
from collections.abc import Iterator
from importlib.metadata import distribution

import pandas as pd

from winning_tickets import __version__
from winning_tickets.analysis.runs import ENVIRONMENT
from winning_tickets.artifacts.upgrades import with_earlier_defaults
from winning_tickets.config.schema import yaml_text
from winning_tickets.plan.study import Study
from winning_tickets.report.names import model_names
from winning_tickets.training.progress import seconds_spent

_RECORDED = {
    "device": "Device",
    "processor": "Processor",
    "threads": "Threads of a run",
    "precision": "Precision",
    "python": "Python",
    "torch": "torch",
    "transformers": "transformers",
    "winning_tickets": "winning-tickets, in training",
}


def facts(study: Study) -> dict[str, str]:
    """The environment is the one that the runs recorded, not the one that writes the report."""
    environments = pd.DataFrame(study.summary(run)["environment"] for run in study.runs.values())
    spent = seconds_spent(map(study.folder, study.runs.values()))
    facts = {
        "Runs that were trained": f"{len(study.runs):,}",
        "GPU-hours of training": f"{spent['cuda'] / 3600:.2f}",
        "Hours of training on CPUs": f"{spent['cpu'] / 3600:.2f}",
        "Batches": ", ".join(sorted({run.training.batches for run in study.runs.values()})),
        **{
            title: _distinct_values(environments[key])
            for key, title in _RECORDED.items()
            if key in environments
        },
        "winning-tickets, for this report": __version__,
    }
    timed = (d.analyses.latency for d in study.datasets if study.has(d.analyses.latency))
    for latency in timed:
        facts["ONNX Runtime, in timing"] = study.summary(latency)["environment"]["onnxruntime"]
    names = model_names(study.used_models)
    for model, pretrained in study.used_models.items():
        runs = [run.tokens.model == pretrained for run in study.runs.values()]
        commits = _distinct_values(environments.loc[runs, "model_commit"])
        origin = f"{pretrained.hub_name} at {commits}" if commits else pretrained.hub_name
        facts[f"Model {names[model]}"] = origin or f"A folder with SHA-256 {pretrained.sha256}"
    criteria = [file for file, _ in study.config.pruning.own_criteria]
    for path in [*study.config.data_paths, *study.config.unlabelled_paths, *criteria]:
        facts[f"SHA-256 of {path}"] = study.sources[path].sha256
    return facts


def how_to_install() -> str:
    """By the repository that this copy came from, if pip recorded one."""
    origin = json.loads(distribution("winning-tickets").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin and origin["url"].startswith("https://"):
        return f"`pip install git+{origin['url']}@{origin['vcs_info']['commit_id']}`"
    return f"in a clone of its repository at version {__version__}, run `pip install .`"


def config_text(study: Study) -> str:
    """The config as YAML with its defaults. Overrides of `training` list only the keys set."""
    values = study.config.model_dump(exclude_none=True, exclude={"partial"})
    written = study.config.model_dump(exclude_unset=True)
    if all(one.keeps_earlier_defaults for one in study.datasets):
        values["training"]["batches"] = with_earlier_defaults(study.config.training).batches
    values["model_training"] = written.get("model_training", {})
    values["pruning"]["training"] = written.get("pruning", {}).get("training", {})
    values["datasets"] = written.get("datasets", {})
    return yaml_text(values)


def _distinct_values(values: pd.Series) -> str:
    return ", ".join(sorted(map(str, values.dropna().unique())))


def environment_warnings(runs: pd.DataFrame) -> Iterator[str]:
    # A given model is always evaluated in fp32.
    runs = runs[runs["steps"] > 0]
    # Models differ in their commits by nature. A student's runs lie under its own name.
    by_model = [own for _, own in runs.groupby(runs["path"].str.split("/").str[1])]
    for column in ENVIRONMENT:
        groups = by_model if column == "model_commit" else [runs]
        for group in groups:
            if len(values := sorted(group[column].dropna().unique())) > 1:
                yield f"Warning: these runs differ in {column} ({', '.join(values)}). See runs.csv."
