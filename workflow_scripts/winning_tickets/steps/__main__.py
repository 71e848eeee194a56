"""`python -m winning_tickets.steps STEP LOG [FOLDER]` runs the module STEP.

With a FOLDER, its `make` fills that stage's folder. Without, its `main` writes to fixed paths.
"""

import errno
import logging
import os
import sys
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path

from winning_tickets.errors import UserError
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
        module = import_module(f"winning_tickets.steps.{step}")
        if stage:
            build(launch.study, stage, partial(module.make, launch, stage))
        else:
            module.main(launch)
    except (Exception, KeyboardInterrupt) as error:
        log.error("%s", _explain(error))
        return 1
    return 0


def _explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Stopped by Ctrl-C."
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            "The disk is full, or over its quota. Free some room (`winning-tickets clean` lists "
            "what can go) and start again. All that was saved before is kept."
        )
    log.info("%s", traceback.format_exc())
    return f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
