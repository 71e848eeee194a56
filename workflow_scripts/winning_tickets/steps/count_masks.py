"""Count what the masks keep, so that tables and figures need not read them."""

from itertools import combinations
from pathlib import Path

from winning_tickets.analysis.masks import count_masks
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.study.analyses import MaskCounts
from winning_tickets.study.stages import MASK


def make(launch: Launch, masks: MaskCounts, _folder: Path) -> Json:
    files = {run.fingerprint: require(launch.study.folder(run), MASK) for run in masks.runs}
    pairs = (
        (one.fingerprint, other.fingerprint)
        for one, other in combinations(masks.runs, 2)
        if one.seed == other.seed or one.sparsity == other.sparsity
    )
    return count_masks(files, pairs)
