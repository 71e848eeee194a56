"""Fixtures for a small run that needs no study."""

from dataclasses import dataclass, field

import pandas as pd
import pytest
import torch

from tests.support.samples import invented_rows
from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Compute
from winning_tickets.models.loading import initial_model
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.pruning.mask import Mask
from winning_tickets.tasks import SINGLE_LABEL
from winning_tickets.training.loop import fit
from winning_tickets.training.objectives import LabelLoss
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

TASK = SINGLE_LABEL.with_classes(["negative", "positive"])


@pytest.fixture(scope="session")
def encode(tiny_model):
    def encode(rows, family="bert", max_length=128):
        table = pd.DataFrame(rows, columns=["text", "label"]).rename_axis("id").reset_index()
        return Tokenizer(tiny_model(family), max_length).encode(table, TASK)

    return encode


@pytest.fixture
def exercise(tiny_model, encode):
    @dataclass
    class Exercise:
        """A run of 6 steps an epoch, the last of them short."""

        seed: int = 1
        device: str = "cpu"
        precision: str = "fp32"
        graphs: bool = False
        compiled: bool = False
        dropout: bool = True
        settings: dict = field(default_factory=dict)

        def __post_init__(self):
            defaults = {"epochs": 3, "batch_size": 16, "learning_rate": 0.01}
            self.training = Training(**defaults | self.settings)
            self.train = encode(invented_rows(90))
            self.validation = encode(invented_rows(40, seed=1))
            self.model = initial_model(tiny_model("bert"), 2, self.seed, pad_id=0)
            self.mask = Mask({})
            for module in self.model.modules():
                if isinstance(module, torch.nn.Dropout) and not self.dropout:
                    module.p = 0.0
            self.start()

        def start(self):
            compute = Compute(torch.device(self.device), self.precision, self.graphs, self.compiled)
            self.state = TrainingState.start(self.model, self.training, self.seed, compute)

        def stepper(self):
            return Stepper(self.state, self.mask, self.training, LabelLoss(TASK))

        def fit(self, tick=lambda: None):
            return fit(self.stepper(), self.train, self.validation, self.training, self.seed, tick)

    return Exercise


@pytest.fixture
def untrained(tiny_model, encode):
    """A random model whose biases matter too, and some texts."""

    def untrained(family="bert", rows=6):
        examples = encode(invented_rows(rows), family)
        model = initial_model(tiny_model(family), 2, 1, examples.vocabulary.pad_id).eval()
        generator = torch.Generator().manual_seed(1)
        for name, parameter in model.named_parameters():
            if name.endswith("bias") or "classifier" in name or "pooler" in name:
                parameter.data.normal_(0, 0.3, generator=generator)
        return model, examples

    return untrained
