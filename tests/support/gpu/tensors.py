"""The simulated GPU's tensors, and what each of torch's operators does with them."""

from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

aten = torch.ops.aten

# A CPU build of torch has no CUDA backend, so its C++ side knows the device by this name.
BACKEND = "simulated"
# The shape of their result depends on the values, or they return a Python number.
_WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2", "bincount"}
_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}


class GpuTensor(torch.Tensor):
    device = torch.device("cuda", 0)
    is_cuda = True
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=f"{BACKEND}:0", **layout
        )
        tensor.held = values
        return tensor

    def __repr__(self):
        return f"GpuTensor({self.held})"

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        is_parameter = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copy, self.requires_grad) if is_parameter else copy

    def tolist(self):
        return self.cpu().tolist()

    # With these two, `Module.to` keeps each parameter the same object, as it does for CUDA.
    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(inner, *_):
        return GpuTensor(inner["held"])

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise RuntimeError("A tensor of the simulated GPU is used outside `simulated_cuda`")


@dataclass(eq=False)
class Gpu(TorchDispatchMode):
    random: torch.Generator = field(default_factory=torch.Generator)
    # How often the host had to wait for the GPU.
    waits: int = 0
    # The graph that is being captured.
    graph: object = None

    def __post_init__(self):
        super().__init__()

    def __torch_dispatch__(self, operator, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = tensors_in((args, kwargs))
        reads_gpu = any(isinstance(tensor, GpuTensor) for tensor in tensors)
        target = kwargs.get("device")
        gives_gpu = target.type == BACKEND if target else reads_gpu
        if not (reads_gpu or gives_gpu):
            return operator(*args, **kwargs)

        if reads_gpu:
            _refuse_mixed_devices(operator, args, tensors)
        if _waits(operator, args, kwargs, gives_gpu):
            self.wait()
        held_args, held_kwargs = replaced((args, kwargs), GpuTensor, lambda tensor: tensor.held)
        if target:
            held_kwargs["device"] = torch.device("cpu")
        if self.graph:
            result = self.graph.record(operator, held_args, held_kwargs)
        else:
            result = self.launch(operator, held_args, held_kwargs)
        if operator is aten.copy_.default:
            return args[0]
        if not gives_gpu:
            return result
        result = replaced(result, torch.Tensor, GpuTensor)
        if torch.Tag.inplace_view in operator.tags or operator._schema.is_mutable:
            return return_and_correct_aliasing(operator, args, kwargs, result)
        return result

    def wait(self):
        if self.graph:
            raise RuntimeError("CUDA error: operation not permitted when stream is capturing")
        self.waits += 1

    def launch(self, operator, args, kwargs):
        if torch.Tag.nondeterministic_seeded not in operator.tags:
            return operator(*args, **kwargs)
        with self._own_random_numbers():
            return operator(*args, **kwargs)

    @contextmanager
    def _own_random_numbers(self):
        of_the_cpu = torch.get_rng_state()
        torch.set_rng_state(self.random.get_state())
        yield
        self.random.set_state(torch.get_rng_state())
        torch.set_rng_state(of_the_cpu)


def tensors_in(nested):
    """This and `replaced` are several times as fast as torch's pytrees."""
    if isinstance(nested, dict):
        nested = list(nested.values())
    if isinstance(nested, list | tuple):
        return [tensor for part in nested for tensor in tensors_in(part)]
    return [nested] if isinstance(nested, torch.Tensor) else []


def replaced(nested, kind, replace):
    if isinstance(nested, dict):
        return {key: replaced(part, kind, replace) for key, part in nested.items()}
    if isinstance(nested, list | tuple):
        return type(nested)([replaced(part, kind, replace) for part in nested])
    return replace(nested) if isinstance(nested, kind) else nested


def _refuse_mixed_devices(operator, args, tensors):
    """CUDA takes a CPU tensor as a single number that it only reads, as an index, or to copy."""
    name, first = operator.overloadpacket.__name__, tensors[0]
    if name in ("copy_", "_foreach_copy_") or (name in _INDEXING and isinstance(first, GpuTensor)):
        return
    is_written = operator._schema.is_mutable and not isinstance(first, GpuTensor)
    if is_written or any(tensor.ndim and not isinstance(tensor, GpuTensor) for tensor in tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operator}")


def _waits(operator, args, kwargs, gives_gpu):
    name = operator.overloadpacket.__name__
    if name == "_to_copy":
        return isinstance(args[0], GpuTensor) != gives_gpu and not kwargs.get("non_blocking")
    if name == "copy_":
        crosses = isinstance(args[0], GpuTensor) != isinstance(args[1], GpuTensor)
        return crosses and not any(args[2:])
    if name in _INDEXING:
        indices = [index for index in args[1] if index is not None]
        return any(i.dtype == torch.bool or not isinstance(i, GpuTensor) for i in indices)
    return name in _WAITING
