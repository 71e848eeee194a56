"""Everything that needs a real GPU, in parts of under eight minutes, with no network.

Each part adds its figures to the output file as it ends. A study that was cut short goes on from
where it was when its part is run again. Without a GPU, a tiny model makes this a rehearsal.
"""

import json
import os
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

import pandas as pd
import torch

from winning_tickets.commands.run import WORKFLOW
from winning_tickets.devices.compute import Compute
from winning_tickets.devices.environment import environment
from winning_tickets.files import read_json, write_json
from winning_tickets.jobs.controller import CHECK_LOG
from winning_tickets.training.progress import Progress

SECONDS_FOR_A_PART = 450
SECONDS_TO_SAVE = 25


class PartError(Exception):
    pass


def run(command: list, folder: Path) -> str:
    """The command's output. At the time limit it gets a Ctrl-C, upon which a run saves itself."""
    log = folder / "part.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, *map(str, command)],
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            process_group=0,
        )
    try:
        process.wait(SECONDS_FOR_A_PART)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        os.killpg(process.pid, signal.SIGINT)
        try:
            process.wait(SECONDS_TO_SAVE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
        raise PartError(f"{log.read_text()[-3000:]}\nThis part was cut short.") from None
    if process.returncode:
        raise PartError(log.read_text()[-3000:])
    return log.read_text()


def tests(args: Namespace) -> dict:
    options = ["-m", "gpu", "--quiet", "--numprocesses", "auto", "--maxprocesses", "8"]
    said = run(["-m", "pytest", WORKFLOW / "tests", "--rootdir", WORKFLOW, *options], args.work)
    return {"outcome": said.splitlines()[-1]}


def trainer(args: Namespace) -> dict:
    """The best of our ways against the tuned Trainer."""
    ours = ["ours", "ours-graphs", "ours-compiled"] if torch.cuda.is_available() else ["ours"]
    script = [
        Path(__file__).absolute().with_name("training_speed.py"),
        args.positive,
        args.negative,
    ]
    options = ["--model", args.model, "--seeds", 1, "--jobs", *ours, "tuned"]
    said = run([*script, *options, "--output", "speed.csv"], args.work)
    jobs = pd.read_csv(args.work / "speed.csv", index_col="job")
    speed = jobs["tweets/s"]
    return {
        "setting": next(line for line in said.splitlines() if "TFLOP/s" in line),
        "jobs": jobs.to_dict("index"),
        "fastest": speed[ours].idxmax(),
        "times the tuned Trainer": speed[ours].max() / speed["tuned"],
    }


def check(args: Namespace) -> dict:
    snakemake("check", args)
    return {"log": (args.work / CHECK_LOG).read_text().splitlines()}


def study(args: Namespace) -> dict:
    snakemake("tickets", args)
    results = args.work / "results"
    runs = pd.read_csv(results / "tables/runs.csv")
    runs["seconds"] = [sum(Progress.read(results / path).seconds.values()) for path in runs["path"]]
    tables = {"runs": runs, "tickets": pd.read_csv(results / "tables/tickets.csv")}
    return {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}


def snakemake(target: str, args: Namespace) -> None:
    config = {
        "data": {"path": {"positive": str(args.positive), "negative": str(args.negative)}},
        "split": {"validation": 0.05, "test": 0.1},
        "models": [str(args.model)],
        "seeds": [1],
        "cuda_graphs": True,
        "compile": "always",
        "training": {"epochs": 2, "batch_size": 256, "learning_rate": 5e-5},
        "pruning": {
            "methods": ["gradual"],
            "ratios": [0.9, 0.97],
            "controls": [],
            "gradual": {"epochs": args.gradual_epochs, "learning_rate": 3e-4},
        },
    }
    write_json(args.work / "config.yaml", config)
    run(
        ["-m", "snakemake", target, "--snakefile", WORKFLOW / "Snakefile", "--cores=all"], args.work
    )


PARTS = {part.__name__: part for part in (tests, check, trainer, study)}


def arguments() -> Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=path, help="a folder with BERT-base")
    for name in ("positive", "negative"):
        parser.add_argument(name, type=path, help="tweets, one a line")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--gradual-epochs", type=int, default=12, help="%(default)s")
    parser.add_argument("--work", type=path, default="results/gpu", help="%(default)s")
    parser.add_argument("--output", type=path, default="results/gpu.json", help="%(default)s")
    return parser.parse_args()


def main() -> None:
    args, failed = arguments(), []
    os.environ["HF_HUB_OFFLINE"] = "1"
    args.work.mkdir(parents=True, exist_ok=True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    for name in args.parts:
        start = time.perf_counter()
        try:
            found = PARTS[name](args)
        except PartError as error:
            found = {"failed": str(error).splitlines()}
            failed.append(name)
        found |= {"seconds": round(time.perf_counter() - start)}
        found |= {"environment": environment(Compute.on(device, "auto"))}
        earlier = read_json(args.output) if args.output.exists() else {}
        write_json(args.output, earlier | {name: found})
        print(f"{name}: {'failed' if name in failed else 'done'}, {found['seconds']} s", flush=True)
    print(f"Figures: {args.output}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
