"""All that training changes, so that a run can stop after any step and go on as if it had not."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors import safe_open
from torch import Tensor, nn

from winning_tickets.artifacts import upgrades
from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Compute
from winning_tickets.files import Json
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.training.loss_curve import LossCurve, Mark

log = logging.getLogger(__name__)


class Epoch(NamedTuple):
    epoch: int
    steps: int
    # None for epoch 0, which is a fine-tuned model as it was given.
    train_loss: float | None
    validation_loss: float
    # None in regression.
    validation_accuracy: float | None
    # The value of the metric.
    validation_score: float


@dataclass
class TrainingState:
    """The learning rate and the place in the data both follow from `step`."""

    model: nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    compute: Compute
    # The loss, summed over the epoch so far. It stays on the device, so that no step waits for it.
    loss: Tensor
    # If set, the run ends after this step, no sooner, and keeps its last weights.
    last_step: int | None = None
    # Whether the lower validation loss decides between epochs with equal scores.
    loss_breaks_ties: bool = False
    step: int = 0
    # The mask so far, of a run with a ramp. A fixed mask has a file of its own.
    pruned: dict[str, Tensor] = field(default_factory=dict)
    # Under weight averaging, the running mean of each weight, and its counts.
    averaging: dict[str, Tensor] = field(default_factory=dict)
    history: list[Epoch] = field(default_factory=list)
    loss_curve: LossCurve = field(default_factory=LossCurve)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    # The kept epoch's logits on the validation rows.
    best_logits: Tensor = field(default_factory=lambda: torch.empty(0))

    @classmethod
    def start(
        cls,
        model: nn.Module,
        training: Training,
        seed: int,
        compute: Compute,
        last_step: int | None = None,
        loss_breaks_ties: bool = False,
    ) -> Self:
        torch.manual_seed(seed)
        device = compute.device
        model.to(device)
        matrices: Json = {"params": [p for p in model.parameters() if p.ndim >= 2]}
        biases_and_norms: Json = {"params": [p for p in model.parameters() if p.ndim < 2]}
        optimizer = torch.optim.AdamW(
            [matrices, biases_and_norms | {"weight_decay": 0.0}],
            # A CUDA graph would freeze a rate that is a Python number, so it gets a tensor.
            lr=torch.zeros((), device=device) if compute.graphs else 0.0,
            weight_decay=training.weight_decay,
            fused=True,
            capturable=compute.graphs,
        )
        loss = torch.zeros((), device=device)
        return cls(
            model, optimizer, compute.loss_scaler(), compute, loss, last_step, loss_breaks_ties
        )

    def set_learning_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = group["lr"].fill_(rate) if self.compute.graphs else rate

    @property
    def best(self) -> Epoch:
        """The epoch to keep. Of equally good ones, the first."""
        if self.last_step:
            return self.history[-1]
        if self.loss_breaks_ties:
            # A metric such as MCC stays at 0 for as long as a rare class is never predicted.
            return max(self.history, key=lambda e: (e.validation_score, -e.validation_loss))
        return max(self.history, key=lambda epoch: epoch.validation_score)

    def weights(self) -> dict[str, Tensor]:
        return {
            name: weight.to("cpu", copy=True) for name, weight in self.model.state_dict().items()
        }

    def save(self, path: Path) -> None:
        moments = self.optimizer.state_dict()["state"]
        groups = {
            "weights": self.model.state_dict(),
            "best": self.best_weights,
            "pruned": self.pruned,
            "averaging": self.averaging,
            **{f"optimizer{index}": tensors for index, tensors in moments.items()},
            "other": {
                "loss": self.loss,
                "loss_sums": self.loss_curve.stacked_sums,
                "best_logits": self.best_logits,
                f"random.{self.compute.device.type}": self.compute.random_state(),
            },
        }
        tensors = {
            f"{group}/{name}": tensor
            for group, named in groups.items()
            for name, tensor in named.items()
        }
        plain = {"step": self.step, "history": self.history, "scaler": self.scaler.state_dict()}
        plain["loss_marks"] = self.loss_curve.marks
        save_tensors(path, tensors, **{name: json.dumps(value) for name, value in plain.items()})

    def restore(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            saved = upgrades.training_state(file.metadata())
            for key in file.offset_keys():
                group, name = key.split("/", maxsplit=1)
                # A tensor that still maps the file would keep it on disk after it is replaced.
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        self.step = saved["step"]
        self.history = list(map(Epoch._make, saved["history"]))
        # The loss scaler's state is empty unless the run was saved in fp16.
        if scaler := saved["scaler"]:
            self.scaler.load_state_dict(scaler)
        self.model.load_state_dict(groups.pop("weights"))
        self.best_weights = groups.pop("best", {})
        self.pruned = groups.pop("pruned", {})
        averaging = groups.pop("averaging", {})
        self.averaging = {name: mean.to(self.compute.device) for name, mean in averaging.items()}

        other = groups.pop("other")
        self.loss.copy_(other["loss"])
        if marks := saved["loss_marks"]:
            sums = other["loss_sums"].to(self.compute.device).unbind()
            self.loss_curve = LossCurve(list(map(Mark._make, marks)), list(sums))
        self.best_logits = other["best_logits"]
        if (random := other.get(f"random.{self.compute.device.type}")) is not None:
            self.compute.set_random_state(random)
        else:
            log.warning("This run began on another kind of device, so its dropout is drawn anew")
        moments = {int(group.removeprefix("optimizer")): named for group, named in groups.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
