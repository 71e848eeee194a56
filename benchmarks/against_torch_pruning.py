"""Torch-Pruning's choice of heads and neurons, under the distillation of `structured`.

Run it in the folder of a study with one model, seed and ratio, such as `shrink` leaves. It runs
that study into another results folder, where the cut run starts from Torch-Pruning's cut. Of its
four ways to rank, the one whose cut has the lowest validation loss is taken.
"""

import subprocess
import sys
from argparse import ArgumentParser
from copy import deepcopy
from itertools import product
from pathlib import Path

import numpy as np
import torch
import torch_pruning

from winning_tickets.artifacts.file_names import CUT_WEIGHTS
from winning_tickets.config.files import DEFAULT_FILE, load_config
from winning_tickets.devices.compute import Compute
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, in_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.models.layers import layers_of
from winning_tickets.models.shapes import Shape
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.plan.study import Study
from winning_tickets.training.starting_point import load_split

CPU = Compute(torch.device("cpu"))
# As many as `structured` scores on.
TEXTS_FOR_GRADIENTS = 700
IMPORTANCES = {
    "magnitude": torch_pruning.importance.GroupMagnitudeImportance,
    "taylor": torch_pruning.importance.GroupTaylorImportance,
}


def add_gradients(model, train: Examples) -> None:
    rows = np.random.RandomState(0).permutation(len(train))[:TEXTS_FOR_GRADIENTS]
    for batch in in_batches(rows[np.argsort(train.lengths[rows])], 32):
        labels = torch.from_numpy(train.labels[batch])
        model(**CPU.send(padded_inputs(train, batch)), labels=labels).loss.backward()


def cut(parent, train: Examples, ratio: float, importance: str, is_global: bool):
    """The hidden size stays, as under `structured`."""
    model = deepcopy(parent).eval()
    for weight, original in zip(model.parameters(), parent.parameters(), strict=True):
        weight.grad = original.grad.clone()
    layers = layers_of(model)
    heads = {matrix: layer.heads for layer in layers for matrix in layer.attention.inputs}
    prunable = [*heads, *(layer.feed_forward_in for layer in layers)]
    pruner = torch_pruning.pruner.BasePruner(
        model,
        CPU.send(padded_inputs(train, np.arange(2))),
        IMPORTANCES[importance](),
        global_pruning=is_global,
        pruning_ratio=ratio,
        num_heads=heads,
        prune_num_heads=True,
        prune_head_dims=False,
        head_pruning_ratio=ratio,
        output_transform=lambda output: output.logits.sum(),
        ignored_layers=[
            module
            for module in model.modules()
            if isinstance(module, torch.nn.Linear) and module not in prunable
        ],
    )
    pruner.step()
    return model


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default="results-torch-pruning")
    parser.add_argument("--target", default="deployment", help="What to make in the end.")
    args = parser.parse_args()
    results = args.results

    def run_target(target: str) -> None:
        command = [Path(sys.executable).with_name("winning-tickets"), "run", target]
        subprocess.run([*command, "--config", f"results={results}"], check=True)

    run_target("baselines")
    config = load_config([DEFAULT_FILE], {"results": str(results)})
    study = Study.of(config)
    (run,) = (run for run in study.runs.values() if run.is_reshaped)
    train, validation = (load_split(study, run.tokens, name) for name in ("train", "validation"))
    parent = TrainedModel.open(study.folder(run.teacher)).load(train.vocabulary.pad_id)
    add_gradients(parent.eval(), train)

    task, cuts = study.task_of(run), {}
    for importance, is_global in product(IMPORTANCES, (False, True)):
        model = cut(parent, train, run.sparsity, importance, is_global)
        logits = Classifier(model, CPU).predict(validation, 32, lambda: None).numpy()
        loss = task.mean_loss(validation.labels, logits)
        score = task.score(validation.labels, task.predictions(logits))
        print(
            f"{importance}, global {is_global}: loss {loss:.3f}, {score:.3f}",
            Shape.of(model).layers,
        )
        cuts[loss] = model.state_dict()
    # A run that finds this file takes it for the cut of an earlier attempt.
    save_tensors(study.folder(run) / CUT_WEIGHTS, cuts[min(cuts)])
    run_target(args.target)


if __name__ == "__main__":
    main()
