import torch
from safetensors import safe_open
from safetensors.torch import load_file

from winning_tickets.models.tensor_files import save_tensors


def test_the_library_reads_back_tensors_of_any_type_shape_and_layout(tmp_path):
    tensors = {
        "bytes": torch.arange(3, dtype=torch.uint8),
        "flags": torch.tensor([True, False]),
        "half": torch.rand(3).bfloat16(),
        "ids": torch.arange(5),
        "learnt": torch.rand(2, 3, requires_grad=True),
        "none": torch.empty(0, 4),
        "scalar": torch.tensor(2.5),
        "strided": torch.rand(6)[::2],
        "transposed": torch.rand(3, 5).T,
    }
    save_tensors(tmp_path / "file", tensors, step="7")
    torch.testing.assert_close(load_file(tmp_path / "file"), tensors, rtol=0, atol=0)
    with safe_open(tmp_path / "file", "pt") as file:
        assert file.metadata()["step"] == "7"
