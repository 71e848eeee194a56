"""The errors that users see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from winning_tickets.escaping import printable_lines

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class UserError(Exception):
    """An error that the user can fix. It is shown without a traceback, so name cause and fix."""


class LostLockError(Exception):
    """Shown like a UserError, but is none, since nothing may catch it and go on."""


def plain_message(error: BaseException) -> str | None:
    """The message to show instead of a traceback, or None if the user cannot fix the error."""
    if isinstance(error, UserError | LostLockError):
        return printable_lines(str(error))
    if isinstance(error, KeyboardInterrupt):
        return "Stopped by Ctrl-C."
    if isinstance(error, PermissionError):
        return f"No permission for {error.filename}. Change its permissions, or use another path."
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return (
            "The disk is full, or over its quota. Free some room (`winning-tickets clean` lists "
            "what can go) and start again. All that was saved before is kept."
        )
    return None


def first_line(error: BaseException) -> str:
    """The first line of a library's error. The other lines are usually advice for developers."""
    return str(error).strip().partition("\n")[0].rstrip(".")


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if message := plain_message(error):
            sys.exit(message)
        raise
