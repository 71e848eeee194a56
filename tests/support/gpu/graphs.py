"""CUDA graphs of the simulated GPU. A replay repeats the operators, and none of the Python."""

from contextlib import contextmanager

import torch
from torch.utils._python_dispatch import _disable_current_modes

from tests.support.gpu.tensors import tensors_in


class Graph:
    def __init__(self, gpu):
        self._gpu = gpu
        self._calls = []
        self._overwritten = []

    @contextmanager
    def capture(self, **_pool_and_stream):
        """Operators run here only to give their results a shape. Their effects are undone."""
        random, self._gpu.graph = self._gpu.random.get_state(), self
        try:
            yield
        finally:
            self._gpu.graph = None
            self._gpu.random.set_state(random)
            with _disable_current_modes(), torch.no_grad():
                while self._overwritten:
                    torch.Tensor.copy_(*self._overwritten.pop())

    def record(self, operator, args, kwargs):
        if operator.is_view or torch.Tag.inplace_view in operator.tags:
            return operator(*args, **kwargs)
        for index, argument in enumerate(operator._schema.arguments):
            if argument.is_write:
                written = args[index] if index < len(args) else kwargs.get(argument.name)
                self._overwritten += [(tensor, tensor.clone()) for tensor in tensors_in(written)]
        result = self._gpu.launch(operator, args, kwargs)
        self._calls.append((operator, args, kwargs, tensors_in(result)))
        return result

    def replay(self):
        with _disable_current_modes(), torch.no_grad():
            for operator, args, kwargs, results in self._calls:
                fresh = tensors_in(self._gpu.launch(operator, args, kwargs))
                for result, values in zip(results, fresh, strict=True):
                    result.copy_(values)
