"""Report what a training job would find on its node."""

import logging
import os
import socket

from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.study.sources import SOURCES
from winning_tickets.training.compute import Compute
from winning_tickets.training.device import claim_device
from winning_tickets.training.environment import library_versions

log = logging.getLogger(__name__)


def main(launch: Launch) -> None:
    results = launch.study.results.absolute()
    # The controller wrote this file at its start.
    shared = (results / SOURCES).exists() and os.access(results, os.W_OK)
    log.info("Node: %s", socket.gethostname())
    log.info("Libraries: %s", ", ".join(map(" ".join, library_versions().items())))
    log.info("Results: %s is %s", results, "visible and writable" if shared else "out of reach")
    with claim_device(launch.study.config.device, launch.on_cluster) as device:
        log.info("Device: %s", Compute.on(device, launch.study.config.precision))
    if not shared:
        raise UserError("Set `results` to a folder that the compute nodes share with this one.")
