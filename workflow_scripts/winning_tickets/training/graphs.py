"""A whole step of training as a CUDA graph, which spares Python's launch of each kernel."""

import logging
from collections.abc import Callable

import torch

from winning_tickets.training.compute import Tensors

log = logging.getLogger(__name__)


class Graphs:
    """Replays `work` as a CUDA graph, one for each shape of its inputs.

    `work` must change tensors only in place, and return nothing: the graphs share their memory.
    """

    def __init__(self, work: Callable[[Tensors], None]) -> None:
        self._work = work
        self._seen: set[object] = set()
        self._graphs: dict[object, tuple[torch.cuda.CUDAGraph, Tensors]] = {}
        self._has_room = True
        self._pool = torch.cuda.graph_pool_handle()
        # The default stream cannot be captured, and warming up must be on the one that is.
        self._stream = torch.cuda.Stream()
        self._stream.wait_stream(torch.cuda.current_stream())
        torch.cuda.set_stream(self._stream)

    def replay(self, inputs: Tensors) -> bool:
        """False if the caller must do the work, as for a new shape, which that warms up."""
        shape = tuple((name, tensor.shape) for name, tensor in inputs.items())
        if shape in self._seen and shape not in self._graphs and self._has_room:
            self._capture(shape, inputs)
        self._seen.add(shape)
        if shape not in self._graphs:
            return False
        graph, captured = self._graphs[shape]
        for name, tensor in inputs.items():
            captured[name].copy_(tensor)
        graph.replay()
        return True

    def _capture(self, shape: object, inputs: Tensors) -> None:
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, pool=self._pool, stream=self._stream):
                self._work(inputs)
            self._graphs[shape] = graph, inputs
        except torch.OutOfMemoryError:
            log.warning("No room for CUDA graphs. Going on without them")
            self._graphs.clear()
            self._has_room = False
