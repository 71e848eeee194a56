"""The job that `training_speed.py` compares with: `Trainer` under `torch.nn.utils.prune`.

It starts from the same token ids and the same mask as ours, and reports in the same words.
"""

import json
import sys
import time
from pathlib import Path

import torch
from safetensors.numpy import load_file
from torch.nn.utils import prune
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)


class Throughput(TrainerCallback):
    def __init__(self, rows: int) -> None:
        self.rows = rows

    def on_epoch_begin(self, *_, **__) -> None:
        self.start = time.perf_counter()

    def on_epoch_end(self, *_, **__) -> None:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        print(f"{self.rows / (time.perf_counter() - self.start):.1f} texts/s")


class BestEpoch(TrainerCallback):
    """In memory, as ours keeps it."""

    accuracy = -1.0

    def on_evaluate(self, *_, model, metrics, **__) -> None:
        if metrics["eval_accuracy"] > self.accuracy:
            self.accuracy = metrics["eval_accuracy"]
            self.weights = {k: v.to("cpu", copy=True) for k, v in model.state_dict().items()}

    def on_train_end(self, *_, model, **__) -> None:
        model.load_state_dict(self.weights)


def examples(path: Path) -> list[dict]:
    arrays = load_file(path)
    rows = zip(arrays["starts"], arrays["lengths"], arrays["labels"], strict=True)
    return [
        {"input_ids": arrays["tokens"][start : start + length].tolist(), "label": int(label)}
        for start, length, label in rows
    ]


def accuracy(outcome) -> dict[str, float]:
    return {"accuracy": float((outcome.predictions.argmax(axis=1) == outcome.label_ids).mean())}


def main(job: dict) -> None:
    train, validation, test = (
        examples(Path(job["tokens"], f"{split}.safetensors"))
        for split in ("train", "validation", "test")
    )
    set_seed(job["arguments"]["seed"])
    model = AutoModelForSequenceClassification.from_pretrained(
        job["model"], num_labels=2, use_kernels=False
    )
    on_gpu = not job["arguments"]["use_cpu"]
    model.to("cuda" if on_gpu else "cpu")
    matrices = [
        (module, "weight")
        for name, module in model.named_modules()
        if ".layer." in name and isinstance(module, torch.nn.Linear)
    ]
    prune.global_unstructured(matrices, prune.L1Unstructured, amount=job["sparsity"])
    if on_gpu:
        # As ours does, since cuDNN plans anew for each width of batch.
        torch.backends.cuda.enable_cudnn_sdp(False)
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()

    trainer = Trainer(
        model,
        TrainingArguments(**job["arguments"]),
        train_dataset=train,
        eval_dataset=validation,
        processing_class=AutoTokenizer.from_pretrained(job["model"]),
        compute_metrics=accuracy,
        callbacks=[Throughput(len(train)), BestEpoch()],
    )
    trainer.train()
    print(f"Test accuracy {trainer.predict(test).metrics['test_accuracy']:.4f}")
    for matrix in matrices:
        prune.remove(*matrix)
    trainer.save_model()
    if on_gpu:
        print(f"Most GPU memory held: {torch.cuda.max_memory_reserved() / 1e9:.2f} GB")


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
