"""The simulated GPU catches the faults that it is there for."""

import pytest
import torch
from transformers import AutoModelForSequenceClassification

from tests.support.gpu import only_simulated
from tests.support.studies import edited, make, plan
from winning_tickets.devices.compute import Compute
from winning_tickets.devices.graphs import Graphs

pytestmark = [pytest.mark.gpu, only_simulated]


@pytest.fixture
def study(settings):
    return plan(edited(settings, {"device": "cuda", "pruning": {"methods": []}}))


def test_a_model_that_asks_the_hub_for_kernels_fails(study, monkeypatch):
    load = AutoModelForSequenceClassification.from_pretrained

    def with_kernels(folder, use_kernels, **options):
        return load(folder, **options)

    monkeypatch.setattr(AutoModelForSequenceClassification, "from_pretrained", with_kernels)
    with pytest.raises(ValueError, match="kernels-community/activation"):
        make(study)


@pytest.mark.parametrize("left_behind", ["labels", "positions"])
def test_a_tensor_that_is_not_sent_to_the_device_fails(left_behind, study, monkeypatch):
    send = Compute.send

    def forgetful(compute, arrays):
        return send(compute, arrays) | {left_behind: torch.from_numpy(arrays[left_behind])}

    monkeypatch.setattr(Compute, "send", forgetful)
    with pytest.raises(RuntimeError, match="on the same device"):
        make(study)


def test_a_model_that_is_not_moved_to_the_device_fails(study, monkeypatch):
    monkeypatch.setattr(torch.nn.Module, "to", lambda model, *_: model)
    with pytest.raises(RuntimeError, match="on the same device"):
        make(study)


def test_numpy_cannot_read_the_device():
    with pytest.raises((RuntimeError, TypeError)):
        torch.ones(2, device="cuda").numpy()


def test_a_graph_follows_its_tensors_and_not_python_s_numbers():
    total, factor = torch.zeros(1, device="cuda"), [2]
    graphs = Graphs()
    for value in (1.0, 10.0, 100.0):
        inputs = {"value": torch.tensor([value], device="cuda")}
        graphs.replay(lambda inputs: total.add_(inputs["value"] * factor[0]), inputs)
        factor[0] += 1
    # The first call only notes the shape. The second is captured with a factor of 3.
    assert total.item() == 330


def test_a_graph_cannot_wait_for_the_host():
    graphs, call = Graphs(), (lambda x: x["value"].item(), {"value": torch.ones(1, device="cuda")})
    graphs.replay(*call)
    with pytest.raises(RuntimeError, match="when stream is capturing"):
        graphs.replay(*call)


def test_autocast_and_random_numbers_are_the_device_s_own():
    ones, of_the_cpu = torch.ones(2, 2, device="cuda"), torch.get_rng_state()
    with Compute(torch.device("cuda"), "bf16").autocast():
        assert ((ones @ ones).dtype, (ones.cpu() @ ones.cpu()).dtype) == (
            torch.bfloat16,
            torch.float,
        )
    assert not torch.equal(torch.rand_like(ones), torch.rand_like(ones))
    assert torch.equal(torch.get_rng_state(), of_the_cpu)
