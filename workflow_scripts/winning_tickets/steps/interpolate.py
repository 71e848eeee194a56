"""Score the models on the straight path from a run's weights to its twin's."""

import logging
from pathlib import Path

from safetensors.torch import load_file

from winning_tickets.artifacts.analyses import Interpolation
from winning_tickets.artifacts.file_names import WEIGHTS
from winning_tickets.export.predictor import predictor_of_run
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.training.starting_point import load_split

log = logging.getLogger(__name__)


def make(launch: Launch, path: Interpolation, _folder: Path) -> Json:
    """The two ends are left out, since the runs have their own scores."""
    study, task, points = launch.study, launch.study.task_of(path.run), []
    test = load_split(study, path.run.tokens, "test")
    start, end = (load_file(require(study.folder(run), WEIGHTS)) for run in (path.run, path.twin))
    with predictor_of_run(study.folder(path.run), study.config, launch.on_cluster) as predictor:
        for alpha in path.alphas:
            # Buffers of whole numbers, such as positions, are the same in both.
            predictor.model.load_state_dict(
                {
                    name: weight.lerp(end[name], alpha) if weight.is_floating_point() else weight
                    for name, weight in start.items()
                }
            )
            scores = task.all_scores(test.labels, predictor.logits_of(test))
            points.append({"alpha": alpha, "score": scores[task.metric], "loss": scores["loss"]})
            log.info("Test %s %.4f at alpha %g", task.metric, scores[task.metric], alpha)
    return {"points": points}
