"""What a run that has finished training stores: weights, mask, history, predictions, metrics."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import pandas as pd
from torch import Tensor
from transformers import PreTrainedModel

from winning_tickets.artifacts.file_names import HISTORY, LOSSES, MASK, PREDICTIONS, WEIGHTS
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.store import Store
from winning_tickets.data.classes import no_labels
from winning_tickets.devices.environment import environment
from winning_tickets.files import Json, atomic, write_bytes
from winning_tickets.models.examples import Examples
from winning_tickets.models.shapes import Shape, save_shape
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.pruning.mask import Mask, count_zeros
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.tasks import Array, Task
from winning_tickets.training.state import TrainingState


class Size(NamedTuple):
    parameters: int
    prunable: int
    # Only in a run that is cut.
    shape: Shape | None

    @classmethod
    def of(cls, model: PreTrainedModel, run: Run) -> Self:
        weights = prunable_weights(model, run.prunes_embeddings).values()
        shape = Shape.of(model) if run.is_reshaped else None
        return cls(model.num_parameters(), sum(weight.numel() for weight in weights), shape)


@dataclass(frozen=True)
class Outcome:
    store: Store
    run: Run
    state: TrainingState
    splits: dict[str, Examples]
    task: Task
    # Of the validation and test rows.
    logits: dict[str, Tensor]

    def save(self, weights: dict[str, Tensor]) -> None:
        folder = self.store.folder(self.run)
        if self.state.pruned:
            Mask(self.state.pruned).save(folder / MASK)
        # Weights go before predictions, so that a full disk leaves no predictions without them.
        save_shape(self.state.model, folder)
        save_tensors(folder / WEIGHTS, weights)
        write_bytes(folder / HISTORY, pd.DataFrame(self.state.history).to_csv(index=False).encode())
        write_bytes(folder / LOSSES, self.state.loss_curve.table().to_csv(index=False).encode())
        tables = (
            predictions_table(self.task, split, self.splits[split], logits.numpy())
            for split, logits in self.logits.items()
        )
        with atomic(folder / PREDICTIONS) as file:
            pd.concat(tables).to_parquet(file, index=False)

    def metrics(self, model: PreTrainedModel, uncut: Size) -> Json:
        """`uncut` is the whole model's size, with the embedding rows that training left out."""
        # Sparsity is counted in the trained weights, so that a mask that failed to hold shows.
        prunable = prunable_weights(model, self.run.prunes_embeddings)
        zeros = 0 if self.run.is_reshaped else count_zeros(prunable)
        size = Size.of(model, self.run) if self.run.is_reshaped else uncut
        shape = {}
        if size.shape and uncut.shape:
            shape = asdict(size.shape) | {f"uncut_{k}": v for k, v in asdict(uncut.shape).items()}
        if self.run.prunes_embeddings:
            layers = prunable_weights(model)
            weights = sum(weight.numel() for weight in layers.values())
            shape["sparsity_of_layers"] = count_zeros(layers) / weights
        commit = self.store.summary(self.run.tokens.model)["commit"]
        return self._scores("test") | {
            "target_sparsity": self.run.sparsity,
            "sparsity": (uncut.prunable - size.prunable + zeros) / uncut.prunable,
            "parameters": uncut.parameters,
            "parameters_left": size.parameters - zeros,
            **shape,
            "validation": self._scores("validation"),
            "metric": self.task.metric,
            "classes": list(self.task.classes),
            "train_rows": len(self.splits["train"]),
            "steps": self.state.step,
            "epochs": self.state.history[-1].epoch,
            "best_epoch": self.state.best.epoch,
            "environment": environment(self.state.compute) | {"model_commit": commit},
        }

    def _scores(self, split: str) -> Json:
        scores = scores_of(self.task, self.splits[split], self.logits[split].numpy())
        return scores | {"score": scores.get(self.task.metric)}


def scores_of(task: Task, examples: Examples, logits: Array) -> Json:
    """Without labels, all that is known is how often each class is predicted."""
    rows = {"rows": len(examples)}
    if examples.has_labels:
        return task.all_scores(examples.labels, logits) | rows
    predicted = Counter(
        task.decode(task.predictions(logits)) if task.kind == "single_label" else []
    )
    return rows | {"without_labels": True, "predicted": predicted}


def predictions_table(task: Task, split: str, examples: Examples, logits: Array) -> pd.DataFrame:
    """A split's rows of predictions.parquet."""
    columns: Json = {
        "id": examples.ids,
        "split": split,
        "label": task.decode(examples.labels) if examples.has_labels else no_labels(len(examples)),
        "prediction": task.decode(task.predictions(logits)),
        "logits": list(logits),
    }
    groups = {} if examples.groups is None else {"group": examples.groups}
    return pd.DataFrame(columns | groups)
