"""The linear algebra by which a smaller model is fitted to a larger one."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

# Keeps a direction in which nothing varies from dividing by zero.
_LEAST_SHARE = 1e-6


def regress(batches: Iterable[tuple[Tensor, Tensor]], ridge: float) -> tuple[Tensor, Tensor]:
    """The weight and bias that map each batch's features to its targets, by ridge regression.

    `ridge` is the penalty, as a share of the mean feature's sum of squares.
    """
    gram: Any = 0
    moments: Any = 0
    for features, targets in batches:
        with_ones = pad(features.float(), (0, 1), value=1)
        gram, moments = gram + with_ones.T @ with_ones, moments + with_ones.T @ targets.float()
    gram.diagonal().add_(ridge * gram.diagonal().mean())
    solution = torch.linalg.solve(gram.cpu().double(), moments.cpu().double()).to(gram)
    return solution[:-1].T, solution[-1]


def balanced_truncation(varies: Tensor, matters: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The directions in which a vector both varies and matters, the most important first.

    It takes the second moments of the vector and of what reads it. `decode.T @ encode @ vector`
    is then near the vector, as far as the reader can tell. Both are (size, the vector's size).
    Moore (1981), "Principal Component Analysis in Linear Systems".
    """
    of_varies, of_matters = _square_root(varies), _square_root(matters)
    left, values, right = torch.linalg.svd(of_matters @ of_varies)
    scale = values[:size, None].rsqrt()
    encode, decode = scale * left.T[:size] @ of_matters, scale * right[:size] @ of_varies
    return encode.to(varies), decode.to(varies)


def _square_root(moments: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(moments.cpu().double())
    least = _LEAST_SHARE * values.max().clamp(min=torch.finfo().tiny)
    root: Tensor = vectors * values.clamp(min=least).sqrt() @ vectors.T
    return root
