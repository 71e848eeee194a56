"""`python -m winning_tickets.steps STEP LOG [ARGUMENT]` runs the module STEP.

If ARGUMENT is an artifact's folder, the module's `make` fills that folder. Otherwise the module's
`main` writes to fixed paths.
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

from winning_tickets.devices.workstation import avoid_triton
from winning_tickets.errors import plain_message
from winning_tickets.jobs.folders import build
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.logs import start_log
from winning_tickets.plan.naming import artifact_name

log = logging.getLogger("winning_tickets.steps")


def main(step: str, log_path: str, *arguments: str) -> int:
    avoid_triton()
    if step != "download_model":
        os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        launch = Launch.inherited()
        artifact = launch.study.artifacts.get(arguments[0]) if arguments else None
        name = " ".join([step, *arguments])
        if artifact:
            name = artifact_name(launch.study, artifact).split("/", 1)[1]
        start_log(Path(log_path), name, launch.on_cluster)
        module = _import_quickly(f"winning_tickets.steps.{step}")
        if artifact:
            build(launch.study, artifact, partial(module.make, launch, artifact))
        else:
            module.main(launch, *arguments)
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
