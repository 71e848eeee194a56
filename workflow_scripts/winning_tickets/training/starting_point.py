"""The weights, the mask and the teacher that a run starts with."""

from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from safetensors.torch import load_file
from transformers import PreTrainedModel

from winning_tickets.artifacts.file_names import CUT_WEIGHTS, MASK, PROJECTION, WEIGHTS
from winning_tickets.artifacts.inputs import Tokens
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.starts import FreshWeights, Reshaped, Smaller, TrainedWeights
from winning_tickets.artifacts.store import Store
from winning_tickets.config.pruning import TWO_OF_FOUR, check_two_of_four
from winning_tickets.devices.compute import Compute
from winning_tickets.files import intact, require
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.examples import Examples, Vocabulary
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import initial_model, reinitialise
from winning_tickets.models.projection import Projection
from winning_tickets.models.shapes import save_shape, with_weights
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.pruning import two_of_four
from winning_tickets.pruning.criteria import Context, magnitude
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.recipes import make_mask
from winning_tickets.pruning.trained_on_rows import TrainedOnRows
from winning_tickets.tasks import Task
from winning_tickets.training.given_model import given_model
from winning_tickets.training.objectives import LabelLoss


class StartingPoint(NamedTuple):
    model: PreTrainedModel
    mask: Mask
    teacher: PreTrainedModel | None
    projection: Projection | None = None


def load_split(store: Store, tokens: Tokens, split: str) -> Examples:
    vocabulary = Vocabulary(**store.summary(tokens.model)["vocabulary"])
    return Examples.load(require(store.folder(tokens), f"{split}.safetensors"), vocabulary)


def starting_point(store: Store, run: Run, train: Examples, compute: Compute) -> StartingPoint:
    task, pad_id = store.task_of(run), train.vocabulary.pad_id
    pretrained = pretrained_files(store.folder(run.tokens.model))
    if not run.trains:
        return StartingPoint(given_model(pretrained, task, pad_id), Mask({}), None)
    model = initial_model(pretrained, len(task.classes), run.seed, pad_id)
    # The mask comes first, since it may score the pretrained weights that are replaced below.
    mask = _mask(store, run, model, train, compute)
    teacher = None
    if run.teacher and not run.is_student:
        teacher = _trained(store, run.teacher, deepcopy(model))
    match run.start:
        case FreshWeights():
            reinitialise(model, run.seed)
        case Reshaped() as start:
            calibration = Calibration.drawn_from(train, run.seed, task, compute)
            model = _trained(store, start.run, model)
            model, projection = _reshaped(store.folder(run), start, model, teacher, calibration)
            return StartingPoint(model, mask, teacher, projection)
        case TrainedWeights(earlier):
            model = _trained(store, earlier, model)
    return StartingPoint(model, mask, teacher)


def criterion_context(
    task: Task, run: Run, trained: PreTrainedModel, initial: PreTrainedModel, train: Examples
) -> Context:
    """What a criterion is given of a run. `initial` is left as it is, whatever it does."""
    initial_weights = prunable_weights(initial, run.prunes_embeddings)
    by_class = LabelLoss.of(run.training, task, train, trained.device).class_weights
    on_rows = TrainedOnRows(trained.eval(), initial_weights, train, task, run.seed, by_class)
    return Context(prunable_weights(trained, run.prunes_embeddings), _trained=on_rows)


def _trained(store: Store, run: Run, model: PreTrainedModel) -> Any:
    return with_weights(model, require(store.folder(run), WEIGHTS))


def _reshaped(
    folder: Path, start: Reshaped, model: Any, teacher: Any, calibration: Calibration
) -> Smaller:
    """Its embeddings are frozen. A resumed run keeps the shape that it began with."""
    path, device = folder / CUT_WEIGHTS, calibration.compute.device
    remedy = f"delete {CUT_WEIGHTS} and the run's saved state"
    if not path.exists():
        model, projection = start.reshape(
            model.to(device).eval(), teacher.to(device).eval(), calibration
        )
        save_shape(model, folder)
        if projection:
            save_tensors(folder / PROJECTION, projection._asdict())
        save_tensors(path, model.state_dict())
        teacher.cpu()
    model = with_weights(model.cpu(), intact(path, remedy))
    model.base_model.embeddings.requires_grad_(False)
    if (
        model.config.hidden_size == teacher.config.hidden_size
        and not (folder / PROJECTION).exists()
    ):
        return Smaller(model)
    stored = load_file(intact(folder / PROJECTION, remedy))
    return Smaller(
        model, Projection(**{name: own.to(device, copy=True) for name, own in stored.items()})
    )


def _mask(
    store: Store, run: Run, model: PreTrainedModel, train: Examples, compute: Compute
) -> Mask:
    if (recipe := run.mask) is None:
        return Mask({})
    if recipe.ranking == TWO_OF_FOUR:
        # A model that an earlier release fetched has not been checked for this.
        check_two_of_four(run.tokens.model.label, two_of_four.obstacle(model))
    if run.ramp:
        return Mask.keeping(prunable_weights(model, run.prunes_embeddings))

    def context() -> Context:
        if recipe.criterion is magnitude:
            # It needs no model and no device, and a stored file's weights are only mapped.
            weights = prunable_weights(model, run.prunes_embeddings)
            stored = (
                load_file(require(store.folder(run.source), WEIGHTS)) if run.source else weights
            )
            return Context({name: stored[name].detach() for name in weights})
        # A copy is scored, so that nothing that a criterion does can reach the run's own model.
        trained = _trained(store, run.source, deepcopy(model)) if run.source else deepcopy(model)
        return criterion_context(store.task_of(run), run, trained.to(compute.device), model, train)

    path = store.folder(run) / MASK
    # A resumed run keeps the mask that it began with.
    if not path.exists():
        make_mask(recipe, store.results, run.seed, context).save(path)
    return Mask.load(intact(path, "delete it to have it made again"))
