"""A trained model on its device, ready for cleaned texts."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from winning_tickets.config.study import Settings
from winning_tickets.data.texts import Text, parts_of
from winning_tickets.devices.claim import claim_device
from winning_tickets.devices.compute import Compute, tune_for_changing_shapes
from winning_tickets.errors import UserError
from winning_tickets.export.formats import exporter
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples
from winning_tickets.models.heads import with_a_logit_for_each
from winning_tickets.plan.formats import TORCH


class Predictor:
    def __init__(self, trained: TrainedModel, compute: Compute, batch_size: int) -> None:
        self.tokenizer = trained.tokenizer()
        self._runtime = None
        if trained.format is not TORCH:
            self._runtime = exporter(trained.format).open_runtime(trained.pretrained)
        else:
            self.model = trained.load(self.tokenizer.vocabulary.pad_id).eval()
            self._classifier = Classifier(self.model, compute)
            self._classifier.model.to(compute.device)
        self._batch_size = 1 if trained.format.takes_texts_singly else batch_size
        self.task = trained.task

    def logits(self, texts: Sequence[Text]) -> NDArray[np.float64]:
        """With a column for each class."""
        return self.logits_of(self.tokenizer.unlabelled(texts))

    def logits_of(self, examples: Examples) -> NDArray[np.float64]:
        size = self._batch_size
        if self._runtime:
            logits = self._runtime.predict(examples, size)
        else:
            logits = self._classifier.predict(examples, size, lambda: None).double().numpy()
        return with_a_logit_for_each(self.task.classes, logits)

    def words_read(self, text: Text) -> list[list[str]]:
        """The words that survive truncation, in a list for the text or for each text of a pair.

        Explainers get only these, or leaving out a word would bring a truncated one into view.
        """
        words = [part.split() for part in parts_of(text)]
        word_of_token = self.tokenizer.word_of_token(words)
        if len(word_of_token) < self.tokenizer.limit:
            return words
        read, start = [], 0
        for own in words:
            last = word_of_token[word_of_token < start + len(own)].max(initial=-1)
            read.append(own[: max(0, last + 1 - start)])
            start += len(own)
        return read


@contextmanager
def open_predictor(
    trained: TrainedModel,
    device: str,
    precision: str = "fp32",
    batch_size: int = 32,
    on_cluster: bool = False,
) -> Iterator[Predictor]:
    if trained.format is not TORCH:
        if device == "cuda":
            raise UserError(f"--device: {trained.format.label} runs on the CPU here. Leave it out.")
        device = "cpu"
    if not trained.task.has_classes:
        # A score is in its labels' units. bf16 would round a year to 8, and fp16 overflow a price.
        precision = "fp32"
    with claim_device(device, on_cluster) as claimed:
        tune_for_changing_shapes(claimed)
        yield Predictor(trained, Compute.on(claimed, precision), batch_size)


def predictor_of_run(
    folder: Path, config: Settings, on_cluster: bool
) -> AbstractContextManager[Predictor]:
    """For the jobs that analyse a run, on the study's device."""
    run = StoredRun.open(folder)
    trained, batch_size = TrainedModel.of_run(run), run.settings["training"]["batch_size"]
    return open_predictor(trained, config.device, config.precision, batch_size, on_cluster)
