"""Keeping users' text from being read as a formula or as markup."""

import re


def as_spreadsheet_text(cell: str) -> str:
    """A spreadsheet takes what follows an apostrophe as text. A number is harmless as it is."""
    return f"'{cell}" if re.match(r"(?![-+]?\d*\.?\d+\Z)\s*[-+=@]", cell) else cell


def as_markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", " ".join(text.split()))


def printable(text: str) -> str:
    """With control characters spelt out, which would else steer a terminal or break an SVG."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
