"""The errors that users see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from winning_tickets.escaping import printable_lines


class UserError(Exception):
    """A fault that the user can mend. Shown without a traceback, so it names cause and fix."""


def plain_message(error: BaseException) -> str | None:
    """None for an error that is not the user's to mend."""
    if isinstance(error, UserError):
        return printable_lines(str(error))
    if isinstance(error, KeyboardInterrupt):
        return "Stopped by Ctrl-C."
    if isinstance(error, PermissionError):
        return f"No permission for {error.filename}. Change its permissions, or use another path."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            "The disk is full, or over its quota. Free some room (`winning-tickets clean` lists "
            "what can go) and start again. All that was saved before is kept."
        )
    return None


def first_line(error: Exception) -> str:
    """Of a library's error, whose other lines are advice for its developers."""
    return str(error).strip().partition("\n")[0].rstrip(".")


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if message := plain_message(error):
            sys.exit(message)
        raise
