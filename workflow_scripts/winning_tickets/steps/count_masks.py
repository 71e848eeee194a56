"""Count what the masks keep, so that tables and figures need not read them."""

from itertools import combinations
from pathlib import Path

from winning_tickets.analysis.masks import count_masks
from winning_tickets.artifacts.analyses import MaskCounts
from winning_tickets.artifacts.file_names import MASK
from winning_tickets.files import Json, read_optional_json, require
from winning_tickets.jobs.launch import Launch


def make(launch: Launch, masks: MaskCounts, _folder: Path) -> Json:
    # Reuse earlier counts that cover these runs, so that a ratio can be dropped from the config
    # even in a copy of the results that has no mask files.
    for path in launch.study.results.glob(f"{masks.stem}-*/{masks.MARKER}"):
        earlier = read_optional_json(path)
        if all(run.fingerprint in earlier.get("kept", ()) for run in masks.runs):
            return earlier
    files = {run.fingerprint: require(launch.study.folder(run), MASK) for run in masks.runs}
    pairs = (
        (one.fingerprint, other.fingerprint)
        for one, other in combinations(masks.runs, 2)
        if one.seed == other.seed or one.sparsity == other.sparsity
    )
    return count_masks(files, pairs)
