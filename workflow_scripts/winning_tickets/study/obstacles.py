"""Refusing a config that asks of a model what it was found unable to do."""

from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.study.plan import Study
from winning_tickets.study.stages import Pretrained


def refuse_obstacles(study: Study, model: Pretrained, summary: Json) -> None:
    obstacle = summary.get("obstacle_to_gradual")
    if obstacle and any(run.ramp and run.tokens.model == model for run in study.runs.values()):
        raise UserError(
            f"models: {model.hub_name or model.path} cannot be pruned gradually. {obstacle} "
            "Take gradual out of pruning.methods, or the model out of pruning.models."
        )
