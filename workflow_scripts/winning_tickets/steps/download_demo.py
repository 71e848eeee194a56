"""Fetch the demo's tweets."""

import hashlib

from winning_tickets.data.demo import fetch_demo
from winning_tickets.data.digests import DEMO_SOURCE
from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch


def main(launch: Launch) -> None:
    tweets = fetch_demo()
    if hashlib.sha256(tweets).hexdigest() != DEMO_SOURCE.sha256:
        raise UserError("The demo's tweets have the wrong checksum. Reinstall winning-tickets.")
    write_bytes(launch.study.demo_path, tweets)
