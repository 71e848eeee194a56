"""Train one run, dense or pruned, from its start or from where it was stopped."""

from pathlib import Path

from winning_tickets.artifacts.file_names import DIVERGED, STATE
from winning_tickets.artifacts.run import Run
from winning_tickets.devices.claim import claim_device
from winning_tickets.devices.compute import Compute, tune_for_changing_shapes
from winning_tickets.errors import UserError
from winning_tickets.files import Json, write_bytes
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.launch import Launch
from winning_tickets.training.loop import DivergedError
from winning_tickets.training.run import train

_FP16_ADVICE = " If the rate is a usual one, fp16 is too narrow: set `precision: fp32`."


def make(launch: Launch, run: Run, folder: Path) -> Json:
    study, config = launch.study, launch.study.config
    # The same settings would diverge again, so a retry must not spend the same hours on them.
    if (folder / DIVERGED).exists():
        cause = (folder / DIVERGED).read_text()
        if not (cause.endswith(_FP16_ADVICE) and config.precision in ("fp32", "bf16")):
            raise UserError(f"{cause} To try the same settings again, delete {folder}.")
        (folder / DIVERGED).unlink()

    # A given model's scores are those that its user gets, with no rounding of ours.
    precision, cost = config.precision if run.trains else "fp32", RunCost.of(study, run)
    with claim_device(config.device, launch.on_cluster) as device:
        tune_for_changing_shapes(device)
        compute = Compute.on(device, precision, config.cuda_graphs, bool(cost and cost.compiles))
        if run.is_reshaped or run.is_student:
            compute = compute.keeping_kernels()
        try:
            return train(study, run, compute, config.checkpoint_minutes)
        except DivergedError as error:
            cause = f"{error} Lower {run.section}.learning_rate."
            cause += _FP16_ADVICE if compute.precision == "fp16" else ""
            write_bytes(folder / DIVERGED, cause.encode())
            (folder / STATE).unlink(missing_ok=True)
            raise DivergedError(cause) from None
