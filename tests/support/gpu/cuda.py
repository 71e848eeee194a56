"""What Python sees of the simulated GPU: the device "cuda", `torch.cuda` and autocast."""

from contextlib import ExitStack, contextmanager
from functools import cache
from types import SimpleNamespace
from unittest.mock import Mock, patch

import torch
from torch.overrides import TorchFunctionMode

from tests.support.gpu.graphs import Graph
from tests.support.gpu.tensors import BACKEND, Gpu, GpuTensor, replaced

# Those of CUDA's autocast rules that text models meet.
_IN_LOW_PRECISION = {
    *("linear", "matmul", "mm", "bmm", "addmm", "baddbmm", "einsum", "conv1d"),
    "scaled_dot_product_attention",
}
_IN_FP32 = {
    *("layer_norm", "softmax", "log_softmax", "pow", "exp", "rsqrt", "sum"),
    *("cross_entropy", "mse_loss", "kl_div"),
}


@contextmanager
def simulated_cuda():
    _register_backend()
    gpu = Gpu()
    with ExitStack() as stack:
        for context in (
            patch.multiple(torch.cuda, **_cuda_functions(gpu)),
            patch.object(torch.version, "cuda", "13.0"),
            patch.object(torch, "compile", lambda function, **_: function),
            # Else the backward pass would run in a thread of the device's.
            torch.autograd.set_multithreading_enabled(False),
            _CudaCalls(),
            gpu,
        ):
            stack.enter_context(context)
        yield gpu


@cache
def _register_backend():
    torch.utils.backend_registration._setup_privateuseone_for_python_backend(BACKEND)
    torch.utils._foreach_utils._foreach_supported_types.append(GpuTensor)


def _cuda_functions(gpu):
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": "Simulated GPU",
        "get_device_capability": (9, 0),
        "get_device_properties": SimpleNamespace(uuid=f"simulated-{id(gpu)}", major=9, minor=0),
        "is_bf16_supported": True,
        "max_memory_reserved": 10**9,
    }
    without_effect = ["init", "set_device", "empty_cache", "graph_pool_handle"]
    without_effect += ["current_stream", "set_stream"]

    # Classes, since transformers names them in type annotations.
    class CUDAGraph(Graph):
        def __init__(self):
            super().__init__(gpu)

    class Stream(Mock):
        pass

    return {
        **{name: Mock(return_value=answer) for name, answer in answers.items()},
        **{name: Mock() for name in without_effect},
        "synchronize": lambda *_: gpu.wait(),
        "manual_seed_all": gpu.random.manual_seed,
        "get_rng_state": lambda *_: gpu.random.get_state(),
        "set_rng_state": lambda state, *_: gpu.random.set_state(state),
        "CUDAGraph": CUDAGraph,
        "Stream": Stream,
        "graph": Graph.capture,
        "is_current_stream_capturing": lambda: gpu.graph is not None,
    }


class _CudaCalls(TorchFunctionMode):
    def __torch_function__(self, function, _types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        if name == "pin_memory":
            return args[0].clone()
        if name == "cuda":
            return args[0].to(_backend_for("cuda"))
        kwargs.pop("pin_memory", None)
        if "device" in kwargs:
            kwargs["device"] = _backend_for(kwargs["device"])
        if name == "to":
            args = tuple(map(_backend_for, args))
        if name in ("tensor", "as_tensor") and (device := kwargs.pop("device", None)):
            # These two fill their tensor where the simulation cannot see it.
            return function(*args, **kwargs).to(device)
        if torch.is_autocast_enabled("cuda") and name in _IN_LOW_PRECISION | _IN_FP32:
            dtype = torch.float32 if name in _IN_FP32 else torch.get_autocast_dtype("cuda")
            args, kwargs = replaced(
                (args, kwargs), GpuTensor, lambda t: t.to(dtype) if t.is_floating_point() else t
            )
        return function(*args, **kwargs)


def _backend_for(value):
    is_cuda = isinstance(value, str | torch.device) and torch.device(value).type == "cuda"
    return torch.device(BACKEND, 0) if is_cuda else value
