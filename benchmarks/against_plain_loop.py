"""Our whole training beside a plain `transformers` loop, over several seeds.

Ours goes from the raw files through the workflow. The plain loop shares only the rows of each split
with it: it tokenizes, pads, shuffles and initialises by itself, in fp32. Both keep the epoch that
is best on the validation rows. Finished runs are kept in FOLDER, so a stopped benchmark goes on.
"""

import json
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import pandas as pd
import torch
from scipy.stats import pearsonr, ttest_ind
from torch.utils.data import DataLoader
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    get_linear_schedule_with_warmup,
    logging,
    set_seed,
)

from winning_tickets.config.model_names import canonical_name

EPOCHS, BATCH_SIZE, MAX_LENGTH, WARMUP, WEIGHT_DECAY = 3, 32, 128, 0.06, 0.01


def data_sets(args: Namespace) -> dict[str, dict]:
    mrpc = {"train": "train.tsv", "validation": "dev.tsv", "test": "msr_paraphrase_test.txt"}
    stsb = {"train": "train.tsv", "test": "dev.tsv"}
    tweets = {"positive": "train_pos.txt", "negative": "train_neg.txt"}
    sets = {
        "mrpc": {"data": {"path": mrpc, "text_column": [3, 4], "label_column": 0}},
        "stsb": {
            "data": {"path": stsb, "text_column": ["sentence1", "sentence2"], "task": "regression"}
        },
        "tweets": {"data": {"path": tweets}, "split": {"validation": 0.1, "test": 0.25}},
    }
    for name, settings in sets.items():
        files, folder = settings["data"]["path"], getattr(args, name)
        files |= {key: str(folder / file) for key, file in files.items() if folder}
    return {name: settings for name, settings in sets.items() if getattr(args, name)}


def ours(folder: Path, settings: dict, args: Namespace, batches: str) -> list[float]:
    training = {"epochs": EPOCHS, "batch_size": BATCH_SIZE, "learning_rate": args.learning_rate}
    config = settings | {
        "cleaning_steps": {"raw": []},
        "cleanings": ["raw"],
        "models": [args.model],
        "seeds": args.seeds,
        "training": training | {"batches": batches},
        "pruning": {"methods": []},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [Path(sys.executable).with_name("winning-tickets"), "run", "baselines", "cleaned"]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    runs = (path.parent for path in folder.glob("results/runs/*/*/*/metrics.json"))
    return [
        json.loads((run / "metrics.json").read_text())["score"]
        for run in sorted(runs)
        if ('"batches"' in (run / "settings.json").read_text()) == (batches == "random")
    ]


def plain(splits: dict[str, pd.DataFrame], args: Namespace, seed: int) -> float:
    set_seed(seed)
    name, labels = canonical_name(args.model), splits["train"]["label"]
    classes = None if labels.dtype == float else sorted(set(labels))
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=2 if classes else 1)

    def loader(split: str) -> DataLoader:
        rows = [
            tokenizer(row["text"], row.get("text_pair"), truncation=True, max_length=MAX_LENGTH)
            | {"labels": classes.index(row["label"]) if classes else row["label"]}
            for row in splits[split].to_dict("records")
        ]
        collate = DataCollatorWithPadding(tokenizer)
        return DataLoader(rows, BATCH_SIZE, shuffle=split == "train", collate_fn=collate)

    @torch.no_grad()
    def score(batches: DataLoader) -> float:
        model.eval()
        outputs = [(model(**batch).logits, batch["labels"]) for batch in batches]
        logits, labels = map(torch.cat, zip(*outputs, strict=True))
        if classes:
            return float((logits.argmax(dim=1) == labels).double().mean())
        return float(pearsonr(logits[:, 0], labels).statistic)

    train, validation, test = map(loader, ("train", "validation", "test"))
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in model.parameters() if p.ndim == 1], "weight_decay": 0},
    ]
    optimizer, steps = (
        torch.optim.AdamW(groups, args.learning_rate, fused=True),
        EPOCHS * len(train),
    )
    schedule = get_linear_schedule_with_warmup(optimizer, round(WARMUP * steps), steps)
    best, result = -1.0, 0.0
    for _ in range(EPOCHS):
        model.train()
        for batch in train:
            model(**batch).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step(), schedule.step(), optimizer.zero_grad()
        if (on_validation := score(validation)) > best:
            best, result = on_validation, score(test)
    return result


def plain_scores(folder: Path, args: Namespace) -> list[float]:
    cleaned = folder.glob("results/cleaned/raw/*.parquet")
    splits = {path.stem: pd.read_parquet(path) for path in cleaned}
    files = {seed: folder / f"plain-seed{seed}.txt" for seed in args.seeds}
    for seed, file in files.items():
        if not file.exists():
            file.write_text(str(plain(splits, args, seed)))
    return [float(file.read_text()) for file in files.values()]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one for each model, rate and list of seeds")
    for name in ("mrpc", "stsb", "tweets"):
        parser.add_argument(f"--{name}", type=lambda path: Path(path).absolute(), help="a folder")
    parser.add_argument("--model", default="bert-tiny", help="%(default)s")
    parser.add_argument("--learning-rate", type=float, default=3e-4, help="%(default)s")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    args = parser.parse_args()
    logging.set_verbosity_error(), logging.disable_progress_bar()

    for name, settings in data_sets(args).items():
        (folder := args.folder / name).mkdir(parents=True, exist_ok=True)
        scores = {way: ours(folder, settings, args, way) for way in ("random", "by_length")}
        reference = plain_scores(folder, args)
        for way, own in {"plain loop": reference, **scores}.items():
            points = 100 * pd.Series(own)
            line = f"{name:8}{way:12}{points.mean():.1f} ± {points.std():.1f}"
            if own is not reference:
                low, high = ttest_ind(own, reference, equal_var=False).confidence_interval(0.9)
                line += f"  {50 * (low + high):+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
            print(line, points.round(1).tolist(), flush=True)


if __name__ == "__main__":
    main()
