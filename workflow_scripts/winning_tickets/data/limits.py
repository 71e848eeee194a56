"""Size limits for input data. A larger file is probably a mistake, or would not fit in memory."""

from winning_tickets.errors import UserError

MAX_FILE_BYTES = 2_000_000_000
MAX_TEXT_CHARACTERS = 1_000_000


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"It holds more than {MAX_FILE_BYTES / 1e9:g} GB, which is the limit for one file. "
            "Save only the text and the label, or a sample of the rows."
        )


def too_long(line: int) -> UserError:
    return UserError(
        f"Line {line} has a text of more than {MAX_TEXT_CHARACTERS:,} characters, the limit. "
        "Shorten it or, if a stray quote has joined many rows, set data.quoting to false."
    )
