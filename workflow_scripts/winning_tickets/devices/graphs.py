"""A whole training step as a CUDA graph, which avoids launching each kernel from Python."""

import logging
from collections.abc import Callable

import torch

from winning_tickets.devices.compute import Tensors, is_out_of_memory

log = logging.getLogger(__name__)

Work = Callable[[Tensors], None]


class Graphs:
    """Replays one piece of work as a CUDA graph, one for each shape of its inputs.

    The work must change tensors only in place, and return nothing: the graphs share their memory.
    """

    def __init__(self) -> None:
        self._seen: set[object] = set()
        self._graphs: dict[object, tuple[torch.cuda.CUDAGraph, Tensors]] = {}
        self._may_capture = True
        self._pool = torch.cuda.graph_pool_handle()
        # The default stream cannot be captured, and warm-up must run on the capturing stream.
        self._stream = torch.cuda.Stream()
        self._stream.wait_stream(torch.cuda.current_stream())
        torch.cuda.set_stream(self._stream)

    def replay(self, work: Work, inputs: Tensors) -> bool:
        """Run `work` as a graph, or return False if the caller must run it eagerly.

        The first call for a shape always returns False: that eager run is the graph's warm-up.
        """
        shape = tuple((name, tensor.shape) for name, tensor in inputs.items())
        if shape in self._seen and shape not in self._graphs and self._may_capture:
            self._capture(shape, work, inputs)
        self._seen.add(shape)
        if shape not in self._graphs:
            return False
        graph, captured = self._graphs[shape]
        for name, tensor in inputs.items():
            captured[name].copy_(tensor)
        graph.replay()
        return True

    def drop(self) -> bool:
        """Free the graphs' memory and stop capturing. Return False if that was done before."""
        was_enabled, self._may_capture = self._may_capture, False
        self._graphs.clear()
        if was_enabled:
            log.warning("Out of GPU memory. Going on without CUDA graphs")
        return was_enabled

    def _capture(self, shape: object, work: Work, inputs: Tensors) -> None:
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, pool=self._pool, stream=self._stream):
                work(inputs)
            self._graphs[shape] = graph, inputs
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            self.drop()
