"""What a run that has finished training stores: weights, mask, history, predictions, metrics."""

from dataclasses import dataclass

import pandas as pd
from torch import Tensor
from transformers import PreTrainedModel

from winning_tickets.devices.environment import environment
from winning_tickets.files import Json, atomic, write_bytes
from winning_tickets.models.examples import Examples
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.pruning.mask import Mask, count_zeros
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.stages.file_names import HISTORY, MASK, PREDICTIONS, WEIGHTS
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study
from winning_tickets.tasks import Task
from winning_tickets.training.state import TrainingState


@dataclass(frozen=True)
class Outcome:
    study: Study
    run: Run
    state: TrainingState
    splits: dict[str, Examples]
    task: Task
    # Of the validation and test rows.
    logits: dict[str, Tensor]

    def save(self, weights: dict[str, Tensor]) -> None:
        folder = self.study.folder(self.run)
        if self.state.pruned:
            Mask(self.state.pruned).save(folder / MASK)
        # Weights go before predictions, so that a full disk leaves no predictions without them.
        save_tensors(folder / WEIGHTS, weights)
        write_bytes(folder / HISTORY, pd.DataFrame(self.state.history).to_csv(index=False).encode())
        with atomic(folder / PREDICTIONS) as file:
            pd.concat(map(self._predictions, self.logits)).to_parquet(file, index=False)

    def metrics(self, model: PreTrainedModel, parameters: int) -> Json:
        """`parameters` counts the whole model, also embedding rows that training left out."""
        # Sparsity is counted in the trained weights, so that a mask that failed to hold shows.
        weights = prunable_weights(model, self.run.prunes_embeddings)
        zeros = count_zeros(weights)
        commit = self.study.summary(self.run.tokens.model)["commit"]
        return self._scores("test") | {
            "target_sparsity": self.run.sparsity,
            "sparsity": zeros / sum(weight.numel() for weight in weights.values()),
            "parameters": parameters,
            "parameters_left": parameters - zeros,
            "validation": self._scores("validation"),
            "metric": self.task.metric,
            "classes": list(self.task.classes),
            "train_rows": len(self.splits["train"]),
            "steps": self.state.step,
            "epochs": len(self.state.history),
            "best_epoch": self.state.best.epoch,
            "environment": environment(self.state.compute) | {"model_commit": commit},
        }

    def _scores(self, split: str) -> Json:
        labels = self.splits[split].labels
        scores = self.task.all_scores(labels, self.logits[split].numpy())
        return scores | {"score": scores[self.task.metric], "rows": len(labels)}

    def _predictions(self, split: str) -> pd.DataFrame:
        examples, logits = self.splits[split], self.logits[split].numpy()
        columns: Json = {
            "id": examples.ids,
            "split": split,
            "label": self.task.decode(examples.labels),
            "prediction": self.task.decode(self.task.predictions(logits)),
            "logits": list(logits),
        }
        groups = {} if examples.groups is None else {"group": examples.groups}
        return pd.DataFrame(columns | groups)
