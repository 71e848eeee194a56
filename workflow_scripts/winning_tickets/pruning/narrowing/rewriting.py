"""Rewriting a model's embeddings, and the matrices that read its states, for the projected ones."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from winning_tickets.models import packed
from winning_tickets.models.calibration import Calibration
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.layers import Layer, known_family, sublayers_of
from winning_tickets.models.shapes import Shape
from winning_tickets.pruning.least_squares import balanced_truncation, regress
from winning_tickets.pruning.narrowing.refitting import (
    Targets,
    assign,
    ballast_for,
    fit,
    fit_norm,
    head_features,
)

# Next to none, since the embeddings' targets are a linear function of their outputs.
_RIDGE_OF_EMBEDDINGS = 1e-5

# A weight and a bias.
Matrix = tuple[Tensor, Tensor]


@torch.no_grad()
def rewritten(wide: Any, shape: Shape, targets: Targets, calibration: Calibration) -> Any:
    """A new model of that shape. Its output matrices and their norms are still to be fitted."""
    model = shape.given_to(deepcopy(wide)).to(wide.device)
    _project_embeddings(wide, model, targets, calibration)
    forward, batches = ForwardPass(wide), calibration.batches
    states = list(map(forward.embed, batches))
    for n, (block, own) in enumerate(zip(forward.blocks, sublayers_of(model), strict=True)):
        to_wide = fit(targets.for_rows_of(states, n, calibration), states)
        matrices: list[Matrix] = [(matrix.weight, matrix.bias) for matrix in block.sublayer.inputs]
        if own.units and own.unit_size < block.sublayer.unit_size:
            matrices = _with_narrow_heads(block.layer, own.unit_size, torch.cat(states))
        for module, matrix in zip(own.inputs, matrices, strict=True):
            assign(module, *_after(to_wide, *matrix))
        with calibration.compute.autocast():
            states = [block(*pair).float() for pair in zip(states, batches, strict=True)]

    # The head keeps the neurons that move the logits most.
    paths = known_family(model).head_matrices
    inner, output = map(wide.get_submodule, paths)
    worth = head_features(wide, torch.cat(states)).std(0) * output.weight.norm(dim=0)
    kept, to_wide = worth.topk(shape.width).indices, fit(targets.states[-1], states)
    assign(model.get_submodule(paths[0]), *_after(to_wide, inner.weight[kept], inner.bias[kept]))
    return model


def _after(first: Matrix, weight: Tensor, bias: Tensor) -> Matrix:
    """Two linear layers as one."""
    return weight @ first[0], bias + weight @ first[1]


def _with_narrow_heads(layer: Layer, size: int, states: Tensor) -> list[Matrix]:
    """The queries', keys' and values' matrices, with `size` rows for each head."""
    mean, inputs = states.mean(0), layer.attention.inputs
    covariance = (states - mean).T @ (states - mean) / len(states)
    weights: list[list[Tensor]] = [[], [], []]
    biases: list[list[Tensor]] = [[], [], []]
    for head in range(layer.heads):
        rows = slice(head * layer.head_size, (head + 1) * layer.head_size)
        queries, keys, values = (m.weight[rows] @ covariance @ m.weight[rows].T for m in inputs)
        # What all keys share changes no attention. What all queries share does.
        shared = layer.query(mean)[rows]
        of_key, of_query = balanced_truncation(keys, queries + shared[:, None] * shared, size)
        # Attention divides by the root of the head's size.
        of_query *= (size / layer.head_size) ** 0.5
        output = layer.attention_output.weight[:, rows]
        of_value, _ = balanced_truncation(values, output.T @ output, size)
        # Values stay as large as they were, so that ridge regression treats all heads alike.
        narrow_values = of_value @ values @ of_value.T
        of_value *= (values.diagonal().mean() / narrow_values.diagonal().mean()).sqrt().nan_to_num()
        for n, directions in enumerate((of_query, of_key, of_value)):
            weights[n].append(directions @ inputs[n].weight[rows])
            biases[n].append(directions @ inputs[n].bias[rows])
    return list(zip(map(torch.cat, weights), map(torch.cat, biases), strict=True))


def _project_embeddings(wide: Any, model: Any, targets: Targets, calibration: Calibration) -> None:
    """Each table is projected whole, so words that the calibration lacks keep their meaning."""
    old, new = wide.base_model.embeddings, model.base_model.embeddings
    sums, wanted = _summed_embeddings(wide, calibration), torch.cat([*targets.states[0]])
    if projecting := getattr(model.base_model, "embeddings_project", None):
        # A small ELECTRA's tables are narrower still, and stay as they are.
        new.load_state_dict(old.state_dict())
        assign(projecting, *fit([old.LayerNorm(sums)], [wanted]))
        return
    directions, _ = regress([(old.LayerNorm(sums), wanted)], _RIDGE_OF_EMBEDDINGS)
    tables = {
        name: table.weight - table.weight.mean(dim=1, keepdim=True)
        for name, table in old.named_children()
        if isinstance(table, nn.Embedding)
    }
    # The old norm divides a row by the spread of its sum with the other tables' rows.
    of_sums, of_words = sums.var(dim=1), tables["word_embeddings"].var(dim=1)
    tokens = torch.cat([batch["tokens"] for batch in calibration.batches])
    of_others = (of_sums - of_words[tokens]).mean().clamp(min=1e-12)
    for name, table in tables.items():
        variance = of_words[:, None] + of_others if name == "word_embeddings" else of_sums.median()
        normed = table / variance.sqrt() * old.LayerNorm.weight
        getattr(new, name).weight.copy_(normed @ directions.T)

    sums = _summed_embeddings(model, calibration)
    shift = ballast_for(sums - sums.mean(0)) - sums.mean(0)
    new.position_embeddings.weight.add_(shift)
    fit_norm(new.LayerNorm, sums + shift, wanted)


def _summed_embeddings(model: Any, calibration: Calibration) -> Tensor:
    """What their norm reads, for all tokens."""
    sums, norm = [], model.base_model.embeddings.LayerNorm
    with norm.register_forward_pre_hook(lambda _, inputs: sums.append(inputs[0][0])):
        for batch in calibration.batches:
            packed.embed(model, batch)
    return torch.cat(sums)
