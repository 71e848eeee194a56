"""Time a dry run of a study of 1,000 runs: `.venv/bin/python benchmarks/dry_run.py`."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

DEMO = {"data": {"path": "demo"}}
STUDIES = [
    # For each of 2 models and 25 seeds: a parent, 7 + 7 - 1 tickets, and 7 controls: 1,050 runs.
    DEMO
    | {"models": ["bert", "roberta"], "seeds": list(range(25))}
    | {"pruning": {"controls": ["random_mask"]}},
    # For each of 3 sets and 11 seeds: a parent, 5 * (3 + 3 - 1) tickets, and 2 * 3 transfers.
    {
        "datasets": {f"set{seed}": DEMO | {"split": {"seed": seed}} for seed in range(3)},
        "seeds": list(range(11)),
        "pruning": {
            "ratios": [0.5, 0.7, 0.9],
            "criteria": ["magnitude", "taylor", "movement", "wanda", "mine.py:score"],
            "transfer": True,
        },
    },
]
REPEATS = 3


def main() -> None:
    command = [Path(sys.executable).with_name("winning-tickets"), "run", "--dry-run"]
    with TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text("def score(context): return context.weights")
        for study in STUDIES * REPEATS:
            Path(folder, "config.yaml").write_text(json.dumps(study))
            start = time.perf_counter()
            output = subprocess.check_output(
                command, cwd=folder, stderr=subprocess.STDOUT, text=True
            )
            runs = re.findall(r"^train +(\d+)$", output, re.MULTILINE)[0]
            sets = len(study.get("datasets", [DEMO]))
            print(f"{runs} runs on {sets} data set(s): {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
