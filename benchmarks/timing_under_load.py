"""Whether other programs change a speed-up: `python benchmarks/timing_under_load.py SLOW FAST`.

SLOW and FAST are exported folders. It times them on the machine as it is, and then beside two busy
processes for each core. The wall clock's ratio, by each text's fastest round, is there to compare.
"""

import os
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import torch

from winning_tickets.export.formats import exporter
from winning_tickets.export.timing import Work, time_in_turns
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.export.verifying import tokenized

TEXTS = [" ".join(["a fine film"] * length) for length in range(1, 16)] * 2
LOADS = {
    "none": None,
    "arithmetic": "while True: pass",
    "memory": "data = bytearray(10**8)\nwhile True: bytes(data)",
}


def work_of(folder: Path) -> Work:
    runtime = exporter(TrainedModel.open(folder).format).open_runtime(folder)
    return Work([partial(runtime.logits, tokenized(folder, [t])) for t in TEXTS], len(TEXTS))


def main(*folders: str) -> None:
    torch.set_num_threads(1)
    cases = {folder: work_of(Path(folder)) for folder in folders}
    for name, code in LOADS.items():
        count = 2 * os.cpu_count() if code else 0
        busy = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(count)]
        try:
            slow, fast = (timing.milliseconds for timing in time_in_turns(cases).values())
            by_wall = [
                sum(min(timeit.repeat(call, number=1, repeat=3)) for call in work.calls)
                for work in cases.values()
            ]
        finally:
            for process in busy:
                process.kill()
        print(
            f"Load {name}: {slow:.3g} and {fast:.3g} ms, {slow / fast:.0f} times as fast. "
            f"By the wall clock, {by_wall[0] / by_wall[1]:.0f} times."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
