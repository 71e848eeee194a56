"""Time a dry run of a study of 1,000 runs: `.venv/bin/python benchmarks/dry_run.py`."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# For each of 2 models and 25 seeds: a parent, 7 + 7 - 1 tickets, and 7 controls: 1,050 runs.
STUDY = {
    "data": {"path": "demo"},
    "models": ["bert", "roberta"],
    "seeds": list(range(25)),
    "pruning": {"controls": ["random_mask"]},
}
REPEATS = 3


def main() -> None:
    command = [Path(sys.executable).with_name("winning-tickets"), "run", "--dry-run"]
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(json.dumps(STUDY))
        for _ in range(REPEATS):
            start = time.perf_counter()
            output = subprocess.check_output(
                command, cwd=folder, stderr=subprocess.STDOUT, text=True
            )
            runs = re.findall(r"^train +(\d+)$", output, re.MULTILINE)[0]
            print(f"{runs} runs: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
