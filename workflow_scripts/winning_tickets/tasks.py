"""What the task is: its loss, its prediction and its metric.

torch and scikit-learn are imported where they are used. They take seconds to import, and the
planner and the reports hold a task too.
"""

import warnings
from typing import TYPE_CHECKING, Any, Final

from winning_tickets.files import Json

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

    Array = NDArray[Any]

_TEMPERATURE = 2


class Task:
    """Single-label classification, which is the only kind so far. Labels are class indices."""

    # The score that picks a run's epoch and decides verdicts.
    metric: Final = "accuracy"
    # What transformers calls this kind of task.
    problem_type: Final = "single_label_classification"

    def loss(self, logits: "Tensor", labels: "Tensor", reduction: str = "mean") -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, labels, reduction=reduction)

    def distillation_loss(self, logits: "Tensor", teacher_logits: "Tensor") -> "Tensor":
        """The KL divergence from the teacher's softened probabilities, summed over the texts.

        Scaling by the squared temperature keeps the size of the gradient (Hinton et al. 2015).
        """
        from torch.nn.functional import kl_div

        student, teacher = ((z / _TEMPERATURE).log_softmax(dim=1) for z in (logits, teacher_logits))
        return _TEMPERATURE**2 * kl_div(student, teacher, reduction="sum", log_target=True)

    def predictions(self, logits: "Array") -> "Array":
        predictions: Array = logits.argmax(axis=1)
        return predictions

    def probabilities(self, logits: "Array") -> "Array":
        from scipy.special import softmax

        probabilities: Array = softmax(logits, axis=1)
        return probabilities

    def row_scores(self, labels: "Array", predictions: "Array") -> "Array":
        """Each row's part in the metric, which is their mean. Paired comparisons take these."""
        scores: Array = (labels == predictions).astype(int)
        return scores

    def score(self, labels: "Array", logits: "Array") -> float:
        """The value of the metric."""
        return float(self.row_scores(labels, self.predictions(logits)).mean())

    def all_scores(self, labels: "Array", logits: "Array", classes: list[str]) -> Json:
        """The metric, and the other scores that metrics.json records."""
        import torch
        from sklearn import metrics

        pair, indices = (labels, self.predictions(logits)), range(len(classes))
        # scikit-learn warns if only one class occurs, which reports show as a collapse.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            scores: Json = {
                self.metric: self.score(labels, logits),
                "macro_f1": float(metrics.f1_score(*pair, average="macro")),
                "mcc": float(metrics.matthews_corrcoef(*pair)),
                "loss": self.loss(torch.from_numpy(logits), torch.from_numpy(labels)).item(),
                "confusion": metrics.confusion_matrix(*pair, labels=indices).tolist(),
            }
        if len(classes) == 2:
            tnr, tpr = metrics.recall_score(
                *pair, labels=indices, average=None, zero_division=float("nan")
            ).tolist()
            scores |= {"tpr": tpr, "tnr": tnr, "positive_class": classes[1]}
        return scores


SINGLE_LABEL = Task()
