"""Steps under a mask that grows, with the dense model as teacher."""

import torch
from torch import Tensor
from torch.nn.functional import kl_div, log_softmax, mse_loss
from transformers import PreTrainedModel

from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.ranking import BY_MAGNITUDE
from winning_tickets.study.stages import Run
from winning_tickets.training.classifier import Classifier
from winning_tickets.training.compute import Tensors
from winning_tickets.training.examples import Examples, Rows
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

# docs/findings.md has the experiment behind this recipe.
_PRUNINGS = 50
_TEMPERATURE = 2
_WEIGHT_OF_HIDDEN_STATES = 5


class GradualStepper(Stepper):
    def __init__(
        self, state: TrainingState, mask: Mask, run: Run, steps: int, teacher: PreTrainedModel
    ) -> None:
        assert run.mask
        assert run.ramp
        # A resumed run has got further. Its file does not keep the model's order.
        so_far = mask.pruned | state.pruned
        state.pruned = {name: pruned.to(state.compute.device) for name, pruned in so_far.items()}
        super().__init__(state, Mask(state.pruned), run.training)
        self._teacher = Classifier(teacher.eval(), state.compute)
        self._rank = BY_MAGNITUDE[run.mask.ranking]
        self._matrices = {name: self._masked[name] for name in prunable_weights(teacher)}
        self._embeddings: Tensors = {
            name: weight for name, weight in self._masked.items() if name not in self._matrices
        }
        last = min(round(run.ramp * steps), steps - 1)
        first = min(round(run.training.warmup * steps), last)
        self._sparsities = cubic_ramp(first, last, run.sparsity)

    def step(self, examples: Examples, batch: Rows, learning_rate: float) -> None:
        state = self.state
        if sparsity := self._sparsities.get(state.step):
            # Apart, or the rows of words that no training text has would make up the sparsity.
            for scores in filter(None, [self._importances(), self._embeddings]):
                so_far = Mask({name: state.pruned[name] for name in scores})
                state.pruned = state.pruned | self._rank(scores, sparsity, so_far).pruned
            self.prune(Mask(state.pruned))
        if state.model.training:
            # Dropout would only blur the copy.
            state.model.eval()
        super().step(examples, batch, learning_rate)

    def _importances(self) -> dict[str, Tensor]:
        """A weight times the usual size of its gradient, of which AdamW keeps a record."""
        importances = {}
        for name, weight in self._matrices.items():
            square = self.state.optimizer.state.get(weight, {}).get("exp_avg_sq", 0)
            # Student and teacher start equal, so at first there may be no gradient to go by.
            importances[name] = weight.detach() * (square**0.5 + 1e-12)
        return importances

    def _summed_loss(self, inputs: Tensors) -> Tensor:
        logits, hidden = self.classifier.logits_and_hidden(inputs)
        with torch.no_grad():
            aim, hidden_aim = self._teacher.logits_and_hidden(inputs)
        ours, theirs = (log_softmax(z / _TEMPERATURE, dim=1) for z in (logits, aim))
        soft = _TEMPERATURE**2 * kl_div(ours, theirs, reduction="sum", log_target=True)
        # Relative, since models and layers differ in the size of their states.
        errors = [
            mse_loss(h, t) / t.square().mean() for h, t in zip(hidden, hidden_aim, strict=True)
        ]
        return soft + _WEIGHT_OF_HIDDEN_STATES * len(logits) * torch.stack(errors).mean()


def cubic_ramp(first: int, last: int, target: float) -> dict[int, float]:
    """The sparsity to prune to, by step: fast while weights are plenty, and slowly at the end."""
    shares = (done / _PRUNINGS for done in range(1, _PRUNINGS + 1))
    return {round(first + s * (last - first)): target * (1 - (1 - s) ** 3) for s in shares}
