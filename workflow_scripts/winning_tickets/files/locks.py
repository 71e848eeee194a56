"""Locks on the results and on an artifact's folder, which a killed process does not leave behind.

Each lock is two. `flock` answers at once, but some cluster file systems lack it, and on others it
succeeds and holds on one node only. So the holder also renews a lease, which every node sees.
filelock takes over a lease at once if its holder has died on this node, and else when it runs out.
"""

import errno
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from filelock import FileLock, SoftFileLease, Timeout

from winning_tickets.errors import DISK_FULL, LostLockError, UserError
from winning_tickets.files import before_each_write, read_optional_json, write_json

log = logging.getLogger(__name__)

LOCK = ".lock"
LEASE = ".lease"
_HOLDER = ".lock.json"
# Longer than the minute for which NFS may cache a file's timestamp.
_LEASE_SECONDS = 120.0
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def holding_folder(folder: Path) -> Iterator[None]:
    """Wait for the folder. A holder that stalls until another takes it can write no more."""
    lease = _lease(folder)

    def check_lease() -> None:
        if not (folder / LEASE).exists() or str(lease.token) not in (folder / LEASE).read_text():
            raise LostLockError(
                f"This job stalled for minutes, and another one has taken {folder}."
            )

    with ExitStack() as held:
        for acquire in (partial(_flock, folder), lease.acquire):
            try:
                held.enter_context(acquire(0))
            except Timeout:
                log.info("Waiting for the job that is already at work in %s", folder)
                held.enter_context(acquire(None))
        with before_each_write(check_lease):
            yield


@contextmanager
def holding_results(results: Path) -> Iterator[None]:
    """Allow one launch or one `clean` at a time on these results, from any working folder."""
    with ExitStack() as held:
        try:
            held.enter_context(_flock(results, 0))
            held.enter_context(_lease_unless_renewed(results))
            holder = f"process {os.getpid()} on {socket.gethostname()}, started in {Path.cwd()}"
            write_json(results / _HOLDER, {"holder": holder})
            held.callback((results / _HOLDER).unlink, missing_ok=True)
        except Timeout:
            holder = read_optional_json(results / _HOLDER).get("holder", "another process")
            raise UserError(
                f"{results} is in use by {holder}. Wait for it to end, or stop it. "
                "To run two studies at once, give each its own `results`."
            ) from None
        except OSError as error:
            # `clean` is the remedy for a full disk, so it must work on one.
            if error.errno not in DISK_FULL:
                raise
        yield


def is_locked(folder: Path) -> bool:
    try:
        with (
            _flock(folder, 0) if (folder / LOCK).exists() else nullcontext(),
            _lease_unless_renewed(folder) if (folder / LEASE).exists() else nullcontext(),
        ):
            return False
    except Timeout:
        return True


def _flock(folder: Path, timeout: float | None) -> AbstractContextManager[object]:
    # filelock's own fallback is a marker file, which other nodes never remove if its holder dies.
    lock = FileLock(folder / LOCK, fallback_to_soft=False)
    try:
        return lock.acquire(timeout, poll_interval=0.5)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        return nullcontext()


def _lease(folder: Path) -> SoftFileLease:
    return SoftFileLease(
        folder / LEASE, lease_duration=_LEASE_SECONDS, poll_interval=_LEASE_SECONDS / 200
    )


def _lease_unless_renewed(folder: Path) -> AbstractContextManager[object]:
    try:
        return _lease(folder).acquire(_LEASE_SECONDS / 100)
    except Timeout:
        # Only watching a lease for its whole duration shows that nobody renews it.
        log.warning("Waiting up to three minutes, to see whether %s is still in use", folder)
        return _lease(folder).acquire(1.5 * _LEASE_SECONDS)
