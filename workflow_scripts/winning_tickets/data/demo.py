"""The demo's tweets: 4,200 that people rated for VADER (Hutto and Gilbert 2014, MIT licence)."""

import csv
import io
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from winning_tickets.errors import UserError

_PACKAGE = "vaderSentiment-3.3.2"
_REQUIREMENT = (
    "vaderSentiment==3.3.2 "
    "--hash=sha256:5d7c06e027fc8b99238edb0d53d970cf97066ef97654009890b83703849632f9"
)
_NEUTRAL_BELOW = 0.5


def fetch_demo() -> bytes:
    """The tweets that are clearly positive or negative, as CSV."""
    with TemporaryDirectory() as folder:
        archive = _read_tar_member(
            _download(Path(folder)), f"{_PACKAGE}/additional_resources/hutto_ICWSM_2014.tar.gz"
        )
    return ratings_to_csv(
        _read_tar_member(archive, "hutto_ICWSM_2014/tweets_GroundTruth.txt").decode()
    )


def ratings_to_csv(ratings: str) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["text", "label"])
    for line in ratings.strip().split("\r\n"):
        _, rating, text = line.split("\t")
        if abs(float(rating)) >= _NEUTRAL_BELOW:
            writer.writerow([text, "positive" if float(rating) > 0 else "negative"])
    return table.getvalue().encode()


def _download(folder: Path) -> bytes:
    # pip uses the user's package index, and checks the hash before it runs any downloaded code.
    (folder / "demo.txt").write_text(_REQUIREMENT)
    options = ["--no-deps", "--no-binary=vaderSentiment", "--requirement=demo.txt"]
    pip = subprocess.run(
        [sys.executable, "-m", "pip", "download", *options],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if pip.returncode:
        raise UserError(
            "pip could not fetch the demo's tweets. Run the target `downloads` on a machine "
            f"that reaches your package index. pip said:\n{pip.stderr.strip()}"
        )
    return (folder / f"{_PACKAGE}.tar.gz").read_bytes()


def _read_tar_member(archive: bytes, name: str) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        member = tar.extractfile(name)
        assert member is not None
        return member.read()
