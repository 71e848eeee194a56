"""Fetch a pretrained model, and make sure that it works before any job waits for a GPU."""

from dataclasses import asdict
from pathlib import Path

from winning_tickets.artifacts.file_names import PRETRAINED
from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.errors import UserError, first_line
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.fetch import copy_model, fetch_from_hub
from winning_tickets.models.loading import initial_model, load_classifier
from winning_tickets.models.tokenizer import tokenizer_for
from winning_tickets.plan.model_checks import check_model
from winning_tickets.plan.sources import unchanged_model_folder
from winning_tickets.pruning import two_of_four
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.training import vetting


def make(launch: Launch, pretrained: Pretrained, folder: Path) -> Json:
    files = folder / PRETRAINED
    if pretrained.hub_name:
        commit = fetch_from_hub(pretrained, launch.study.results)
    else:
        commit = None
        copy_model(unchanged_model_folder(str(pretrained.path), str(pretrained.sha256)), files)

    name = pretrained.source
    tokens = (run.tokens for run in launch.study.runs.values())
    lengths = {one.max_length for one in tokens if one.model == pretrained}
    try:
        vetting.vet_files(files)
        tokenizer = tokenizer_for(files, max(filter(None, lengths), default=None))
        has_head = not load_classifier(files, None, None).missing
        model = initial_model(files, classes=2, seed=0, pad_id=tokenizer.vocabulary.pad_id)
        vetting.vet_model(model, tokenizer)
    except (UserError, ValueError, OSError, ImportError) as error:
        cause = first_line(error)
        raise UserError(f"models: {name} does not work as a text classifier. {cause}.") from None
    sizes = {path.name: path.stat().st_size for path in sorted(files.iterdir())}
    summary = {
        "commit": commit,
        "vocabulary": asdict(tokenizer.vocabulary),
        "parameters": model.num_parameters(),
        "prunable_parameters": sum(weight.numel() for weight in prunable_weights(model).values()),
        "has_head": has_head,
        "files": list(sizes),
        "sizes": sizes,
        "obstacle_to_gradual": vetting.obstacle_to_distillation(model, tokenizer),
        "obstacle_to_pairs": vetting.obstacle_to_pairs(model, tokenizer),
        "obstacle_to_two_of_four": two_of_four.obstacle(model),
    }
    check_model(launch.study, pretrained, summary)
    return summary
