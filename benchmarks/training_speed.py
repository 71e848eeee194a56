"""Our training job beside Hugging Face's Trainer: same model, tweets, mask, batch size and machine.

Each job is a process of its own, which loads the model and the token ids, prunes the smallest
pretrained weights, trains, evaluates and saves.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
import torch

from winning_tickets.artifacts.file_names import PRETRAINED, WEIGHTS
from winning_tickets.artifacts.run import Run
from winning_tickets.cluster.site import Site
from winning_tickets.config.study import Config
from winning_tickets.devices.compute import Compute
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.loading import initial_model
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.plan.study import Study

SPARSITY = 0.9
HELD_OUT = {"validation": 0.02, "test": 0.05}
ON_GPU = torch.cuda.is_available()
COMPUTE = Compute.on(torch.device("cuda" if ON_GPU else "cpu"), "auto")
CORES = len(os.sched_getaffinity(0))

# Settings of ours, and arguments of the Trainer.
OURS = {"ours": {}, "ours-fp32": {"precision": "fp32"}, "ours-graphs": {"cuda_graphs": True}}
OURS["ours-compiled"] = {"cuda_graphs": True, "compile": "always"}
TUNED = {
    "train_sampling_strategy": "group_by_length",
    "optim": "adamw_torch_fused",
    "dataloader_num_workers": max(1, min(4, CORES // 2)),
    **({} if COMPUTE.precision == "fp32" else {COMPUTE.precision: True}),
}
if ON_GPU:
    # The filter waits for the GPU at every step.
    TUNED |= {"logging_nan_inf_filter": False, "dataloader_persistent_workers": True}
TRAINERS = {"usual": {}, "tuned": TUNED, "tuned-compiled": TUNED | {"torch_compile": True}}
# On few cores, a worker takes time from the model.
TRAINERS["tuned-alone"] = {key: value for key, value in TUNED.items() if "workers" not in key}


def launched(args: Namespace, settings: dict) -> Study:
    training = {"epochs": args.epochs, "patience": args.epochs, "batch_size": args.batch_size}
    config = Config.model_validate(
        {
            "data": {"path": {"positive": str(args.positive), "negative": str(args.negative)}},
            "split": HELD_OUT,
            "models": [args.model],
            "seeds": args.seeds,
            "training": training | {"learning_rate": args.learning_rate},
            "pruning": {"methods": ["one_shot"], "ratios": [SPARSITY]},
            **settings,
        }
    )
    study = Study.of(config)
    Launch(study, Site()).export()
    return study


def step(name: str, folder: str) -> list[str]:
    return [sys.executable, "-m", "winning_tickets.steps", name, "log.txt", folder]


def prepare(args: Namespace) -> Study:
    """With just so many training rows, and the pretrained weights in place of each parent's."""
    study = launched(args, {})
    tokens = study.only_dataset.baselines[0].run.tokens
    artifacts = {
        "split": study.only_dataset.splits,
        "clean_text": tokens.cleaned,
        "download_model": tokens.model,
    }
    for name, artifact in (artifacts | {"tokenize": tokens}).items():
        subprocess.run(step(name, artifact.folder), check=True)
        if name == "clean_text":
            path = study.folder(artifact) / "train.parquet"
            rows = pd.read_parquet(path)
            rows.sample(min(args.rows, len(rows)), random_state=0).to_parquet(path)
    weights = initial_model(study.folder(tokens.model) / PRETRAINED, 2, 0, 0).state_dict()
    for point in study.only_dataset.baselines:
        save_tensors(study.folder(point.run) / WEIGHTS, weights)
    return study


def trainer_job(study: Study, run: Run, more: dict) -> list[str]:
    training = run.training
    arguments = {
        "output_dir": "trainer",
        "seed": run.seed,
        "use_cpu": not ON_GPU,
        "num_train_epochs": training.epochs,
        "per_device_train_batch_size": training.batch_size,
        "per_device_eval_batch_size": training.batch_size,
        "learning_rate": training.learning_rate,
        "weight_decay": training.weight_decay,
        "warmup_steps": training.warmup,
        "eval_strategy": "epoch",
        "save_strategy": "no",
        "disable_tqdm": True,
    }
    job = {
        "tokens": str(study.folder(run.tokens)),
        "model": str(study.folder(run.tokens.model) / PRETRAINED),
        "sparsity": SPARSITY,
        "arguments": arguments | more,
    }
    return [sys.executable, str(Path(__file__).with_name("trainer_job.py")), json.dumps(job)]


def measure(command: list[str]) -> dict[str, float]:
    start, peak, path = time.perf_counter(), 0, Path("output.txt")
    with path.open("w") as output:
        job = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        while job.poll() is None:
            peak = max(peak, job.memory_info().rss)
            time.sleep(0.1)
    seconds, said = time.perf_counter() - start, path.read_text()
    if job.returncode:
        sys.exit(said)
    on_gpu = re.search(r"GPU memory held: (\S+) GB", said)
    return {
        # Of the last epoch, so after any compiling if there are several.
        "tweets/s": float(re.findall(r"(\S+) texts/s", said)[-1]),
        "seconds": seconds,
        "GB": float(on_gpu[1]) if on_gpu else peak / 1e9,
        "accuracy": float(re.findall(r"Test accuracy (\S+)", said)[-1]),
    }


def matrix_flops() -> float:
    """The best rate of one large product, in the precision that this device computes in."""
    size, best = 8192 if ON_GPU else 2048, float("inf")
    with COMPUTE.autocast():
        dtype = torch.get_autocast_dtype(COMPUTE.device.type)
    matrix = torch.randn(size, size, device=COMPUTE.device)
    matrix = matrix if COMPUTE.precision == "fp32" else matrix.to(dtype)
    for _ in range(20):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        best = min(best, time.perf_counter() - start)
    return 2 * size**3 / best


def arguments() -> Namespace:
    parser = ArgumentParser(description=__doc__)
    for name in ("positive", "negative"):
        parser.add_argument(
            name, type=lambda path: Path(path).absolute(), help="tweets, one a line"
        )
    gpu_jobs = ["ours", "ours-graphs", "ours-compiled", *TRAINERS]
    defaults = {
        "model": "bert" if ON_GPU else "sentence-transformers/all-MiniLM-L6-v2",
        "rows": 100_000 if ON_GPU else 12_000,
        "epochs": 3 if ON_GPU else 1,
        "batch-size": 320 if ON_GPU else 32,
        "learning-rate": 1e-4,
    }
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default, help="%(default)s")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    jobs = gpu_jobs if ON_GPU else ["ours", "ours-fp32", *TRAINERS]
    parser.add_argument("--jobs", nargs="+", choices=[*OURS, *TRAINERS], default=jobs)
    parser.add_argument("--output", type=lambda path: Path(path).absolute(), help="a CSV file")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    args.model = str(Path(args.model).absolute()) if Path(args.model).is_dir() else args.model
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        study = prepare(args)
        tickets = [run for run in study.runs.values() if run.mask]
        tokens, model = (study.summary(s) for s in (tickets[0].tokens, tickets[0].tokens.model))
        length, flops = tokens["tokens"]["train"] / tokens["rows"]["train"], matrix_flops()
        bound = flops / (6 * model["prunable_parameters"] * length)
        print(
            f"{COMPUTE.name}, {CORES} cores, {flops / 1e12:.2f} TFLOP/s in {COMPUTE.precision}. "
            f"{tokens['rows']['train']:,} tweets of {length:.1f} tokens; bound {bound:.0f}/s."
        )
        rows = []
        for run in tickets:
            for job in args.jobs:
                if job in OURS:
                    launched(args, OURS[job])
                    shutil.rmtree(study.folder(run), ignore_errors=True)
                    command = step("train", run.folder)
                else:
                    command = trainer_job(study, run, TRAINERS[job])
                rows.append({"job": job, "seed": run.seed, **measure(command)})
                print(rows[-1], flush=True)

    jobs = pd.DataFrame(rows).drop(columns="seed").groupby("job", sort=False)
    table = jobs.mean().assign(min=jobs["accuracy"].min(), max=jobs["accuracy"].max())
    table.insert(1, "of the bound", table["tweets/s"] / bound)
    print(table.round(3).to_string())
    if args.output:
        table.to_csv(args.output)


if __name__ == "__main__":
    main()
