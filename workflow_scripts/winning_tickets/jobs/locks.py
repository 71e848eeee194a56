"""The lock on a stage's folder, which a job that is killed does not leave behind."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

log = logging.getLogger(__name__)

LOCK = ".lock"
LEASE = ".lease"
# Longer than the minute for which NFS may cache a file's time.
_LEASE_SECONDS = 120.0
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    lock = _lock_of(folder)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for the job that is already at work in %s", folder)
        held = lock.acquire(poll_interval=0.5)
    with held:
        yield


def is_locked(folder: Path) -> bool:
    if not any((folder / name).exists() for name in (LOCK, LEASE)):
        return False
    lock = _lock_of(folder)
    # Only watching a lease for its whole duration shows that nobody renews it.
    seconds = 1.5 * _LEASE_SECONDS if isinstance(lock, SoftFileLease) else 0
    try:
        with lock.acquire(timeout=seconds):
            return False
    except Timeout:
        return True


def _lock_of(folder: Path) -> BaseFileLock:
    """Some cluster file systems have no flock. There the lock is a lease that its holder renews.

    filelock's own fallback is a marker file, which no other node would ever break.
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
