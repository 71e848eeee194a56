"""`python -m winning_tickets.steps STEP LOG [FOLDER]` runs the module STEP.

With a FOLDER, its `make` fills that stage's folder. Without, its `main` writes to fixed paths.
"""

import gc
import logging
import os
import sys
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from winning_tickets.errors import plain_message
from winning_tickets.jobs.folders import build
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.logs import start_log

log = logging.getLogger("winning_tickets.steps")


def main(step: str, log_path: str, folder: str | None = None) -> int:
    if step != "download_model":
        os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        launch = Launch.inherited()
        stage = launch.study.stages[folder] if folder else None
        name = stage.stem.split("/", 1)[1] if stage else step
        start_log(Path(log_path), name, launch.on_cluster)
        module = _import_quickly(f"winning_tickets.steps.{step}")
        if stage:
            build(launch.study, stage, partial(module.make, launch, stage))
        else:
            module.main(launch)
    except (Exception, KeyboardInterrupt) as error:
        if not (message := plain_message(error)):
            log.info("%s", traceback.format_exc())
        log.error("%s", message or f"{type(error).__name__}: {error}")
        return 1
    return 0


def _import_quickly(name: str) -> ModuleType:
    """Keeps the garbage collector from scanning the libraries' objects again and again."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
