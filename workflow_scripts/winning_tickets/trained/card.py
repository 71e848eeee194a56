"""The model card of an exported run."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rich.filesize import decimal

from winning_tickets.analysis.paired import answers
from winning_tickets.analysis.verdicts import fallen_recalls
from winning_tickets.escaping import as_markdown_text
from winning_tickets.files import Json
from winning_tickets.stages.file_names import PREDICTIONS
from winning_tickets.stages.run import implied_settings
from winning_tickets.study.sources import DEMO_SOURCE, remembered_sources
from winning_tickets.tasks.task import METRIC_NAMES
from winning_tickets.text.cleanings import ADD_NEGATED, CLEANINGS
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.stored_run import StoredRun

NO_SPEED_UP = (
    "The zeros are scattered. They shrink a compressed file, but not the file itself or the model "
    "in memory, and they do not speed up dense kernels."
)
_SCORES = {key: name[0].upper() + name[1:] for key, name in METRIC_NAMES.items()}
_SCORES |= {"tpr": "TPR", "tnr": "TNR"}
_PURPOSES = {
    "single_label": "Labels {text} as one of: {classes}.",
    "multi_label": "Gives {text} each of these labels whose probability is above 0.5: {classes}.",
    "regression": "Predicts the score of {text}.",
}
_USAGE = """\
With the `winning-tickets` command, which cleans the text too:

```sh
winning-tickets predict THIS_FOLDER {file}
```

With `transformers` alone, on text that is cleaned already:

```python
from transformers import pipeline

classify = pipeline("text-classification", "THIS_FOLDER", truncation=True)
classify({arguments})
```"""


class Sizes(NamedTuple):
    raw: int
    gzipped: int

    def __str__(self) -> str:
        return f"{decimal(self.raw)} on disk, and {decimal(self.gzipped)} compressed with gzip"


def model_card(run: StoredRun, trained: TrainedModel, sizes: Sizes) -> str:
    hub_name = run.settings["tokens"]["model"].get("hub_name")
    front_matter = {"library_name": "transformers", "pipeline_tag": "text-classification"}
    front_matter |= {"base_model": hub_name} if hub_name else {}
    sparsity = run.metrics["sparsity"]
    title = as_markdown_text(hub_name or "A text classifier")
    paragraphs = [
        "\n".join(
            ["---", *(f"{key}: {json.dumps(value)}" for key, value in front_matter.items()), "---"]
        ),
        f"# {title}, " + (f"{sparsity:.1%} sparse" if "mask" in run.settings else "dense"),
        _PURPOSES[trained.task.kind].format(
            text="a pair of texts" if trained.pair else "a text",
            classes=", ".join(map(as_markdown_text, trained.classes)),
        ),
        *("## Use", _usage(trained)),
        *("## Input", *_input(trained)),
        *("## Data", *_data(run)),
        *("## Training", *_training(run)),
        *("## Metrics", *_metrics(run.metrics, run.task.metric), *_weaknesses(run)),
        *("## Sparsity and size", *_size(run, sizes)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _usage(trained: TrainedModel) -> str:
    file, arguments = "texts.txt", '"what a fine day"'
    if trained.pair:
        file = "pairs.csv --text-column FIRST --text-column SECOND"
        arguments = '{"text": "what a fine day", "text_pair": "the sun is out"}'
    options = {"multi_label": ", top_k=None", "regression": ', function_to_apply="none"'}
    return _USAGE.format(file=file, arguments=arguments + options.get(trained.task.kind, ""))


def _input(trained: TrainedModel) -> Iterator[str]:
    steps = [step for step in trained.cleaning_steps if step != ADD_NEGATED]
    name = next((f" (`{name}`)" for name, known in CLEANINGS.items() if known == steps), "")
    listed = ", ".join(f"`{step}`" for step in steps)
    needs = f"needs the cleaning that the training text had{name}: {listed}"
    yield f"Text {needs if steps else 'needs no cleaning'}. The tokenizer cuts it as in training."
    if trained.word_lists:
        yield (
            "`word_lists/` has what these steps read. The lists keep their own licences, and a "
            "JamSpell model that was learnt from the training text holds words of it."
        )


def _data(run: StoredRun) -> Iterator[str]:
    names = {source.sha256: Path(p).name for p, source in remembered_sources(run.results).items()}
    names[DEMO_SOURCE.sha256] = "Tweets rated for Hutto and Gilbert (2014)"
    digests = [
        raw[key] for raw in run.raw_files for key in ("sha256", "labels_sha256") if key in raw
    ]
    yield "\n".join(
        f"- {as_markdown_text(names.get(digest, 'A file'))}, SHA-256 `{digest}`"
        for digest in digests
    )
    metrics = run.metrics
    # Version 0.2 stored no count of the rows, but always a confusion matrix.
    validation, test = (
        m.get("rows") or sum(map(sum, m["confusion"])) for m in (metrics["validation"], metrics)
    )
    yield f"Rows: {metrics['train_rows']:,} training, {validation:,} validation, {test:,} test."


def _training(run: StoredRun) -> Iterator[str]:
    training, metrics = run.settings["training"], run.metrics
    environment = metrics["environment"]
    yield (
        f"Run `{run.folder.name}`, seed {run.settings['seed']}: {metrics['steps']:,} steps of "
        f"{training['batch_size']} texts at a peak rate of {training['learning_rate']:g}, in "
        f"{environment['precision']}, with winning-tickets {environment['winning_tickets']}."
    )
    settings = implied_settings(run.settings) | run.settings
    if settings.get("teacher"):
        yield "It was trained by knowledge distillation from a fine-tuned model, without labels."
    if settings.get("ramp"):
        yield "It was pruned gradually while it trained, so it is not a lottery ticket."


def _metrics(metrics: Json, metric: str) -> Iterator[str]:
    rows = (
        f"| {name} | {metrics['validation'][key]:.3f} | {metrics[key]:.3f} |"
        for key, name in _SCORES.items()
        if key in metrics
    )
    yield "\n".join(["| | Validation | Test |", "|---|--:|--:|", *rows])
    if positive := metrics.get("positive_class"):
        which = "F1, TPR and TNR" if "f1" in metrics else "TPR and TNR"
        yield f"{which} take {as_markdown_text(positive)} as the positive class."
    yield f"The study's metric is {METRIC_NAMES[metric]}."


def _weaknesses(run: StoredRun) -> Iterator[str]:
    if any(map(run.task.has_collapsed, (run.metrics, run.metrics["validation"]))):
        yield "**This model has collapsed: it is not clearly better than guessing.**"
    if "mask" not in run.settings or not run.task.has_classes:
        return
    folders = [f for f in (run.folder, run.parent) if f and (f / PREDICTIONS).exists()]
    if len(folders) < 2:
        yield "Its recalls are not compared with its parent's, since predictions were deleted."
        return
    run_answers, parent_answers = ([answers(folder, "validation", "test")] for folder in folders)
    if fallen := fallen_recalls(run_answers, parent_answers):
        classes = as_markdown_text("; ".join(fallen))
        yield f"**Beside its dense parent, its recall fell clearly for: {classes}.**"


def _size(run: StoredRun, sizes: Sizes) -> Iterator[str]:
    metrics = run.metrics
    if mask := run.settings.get("mask"):
        prunable = "attention and feed-forward matrices"
        if "embeddings" in mask:
            prunable += " and embeddings"
        yield (
            f"{metrics['sparsity']:.1%} of the weights in the {prunable} are zero, which leaves "
            f"{metrics['parameters_left']:,} of the model's {metrics['parameters']:,} parameters. "
            "`mask.safetensors` has a bit for each of those weights, 1 where it is kept, as "
            "`numpy.packbits` packs them. Plain fine-tuning would fill the zeros again."
        )
    else:
        yield f"It is not pruned, and has {metrics['parameters']:,} parameters."
    yield f"The weights take {sizes}. {NO_SPEED_UP}" if mask else f"The weights take {sizes}."
