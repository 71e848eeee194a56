"""Locks on the results and on a stage's folder, which a killed process does not leave behind."""

import errno
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from winning_tickets.errors import UserError
from winning_tickets.files import read_optional_json, write_json

log = logging.getLogger(__name__)

LOCK = ".lock"
LEASE = ".lease"
_HOLDER = ".lock.json"
# Longer than the minute for which NFS may cache a file's timestamp.
_LEASE_SECONDS = 120.0
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def holding_folder(folder: Path) -> Iterator[None]:
    lock = _lock_of(folder)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for the job that is already at work in %s", folder)
        held = lock.acquire(poll_interval=0.5)
    with held:
        yield


@contextmanager
def holding_results(results: Path) -> Iterator[None]:
    """Allow one launch or one `clean` at a time on these results, from any working folder."""
    try:
        held = _acquire_unless_in_use(results)
    except Timeout:
        holder = read_optional_json(results / _HOLDER).get("holder", "another process")
        raise UserError(
            f"{results} is in use by {holder}. Wait for it to end, or stop it. "
            "To run two studies at once, give each its own `results`."
        ) from None
    with held:
        holder = f"process {os.getpid()} on {socket.gethostname()}, started in {Path.cwd()}"
        write_json(results / _HOLDER, {"holder": holder})
        try:
            yield
        finally:
            (results / _HOLDER).unlink(missing_ok=True)


def is_locked(folder: Path) -> bool:
    if not any((folder / name).exists() for name in (LOCK, LEASE)):
        return False
    try:
        with _acquire_unless_in_use(folder):
            return False
    except Timeout:
        return True


def _acquire_unless_in_use(folder: Path) -> AbstractContextManager[object]:
    lock = _lock_of(folder)
    if not (isinstance(lock, SoftFileLease) and (folder / LEASE).exists()):
        return lock.acquire(timeout=0)
    # Only watching a lease for its whole duration shows that nobody renews it.
    log.warning("Waiting up to three minutes, to see whether %s is still in use", folder)
    return lock.acquire(timeout=1.5 * _LEASE_SECONDS)


def _lock_of(folder: Path) -> BaseFileLock:
    """Some cluster file systems have no flock. There the lock is a lease that its holder renews.

    filelock's own fallback is a marker file, which other nodes never remove if its holder dies.
    """
    lock = FileLock(folder / LOCK, fallback_to_soft=False)
    try:
        with lock.acquire(blocking=False):
            return lock
    except Timeout:
        return lock
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        return SoftFileLease(folder / LEASE, lease_duration=_LEASE_SECONDS)
