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
from winning_tickets.models.tokenizer import NO_LIMIT
from winning_tickets.settings.values import ExportFormat
from winning_tickets.stages.file_names import PREDICTIONS
from winning_tickets.stages.run import COPIED, implied_settings
from winning_tickets.study.model_checks import held_out_assumption
from winning_tickets.study.sources import DEMO_SOURCE, remembered_sources
from winning_tickets.tasks.task import METRIC_NAMES
from winning_tickets.text.cleanings import CLEANINGS, text_steps
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.stored_run import StoredRun
from winning_tickets.trained.usage import usage
from winning_tickets.trained.verifying import Agreement

_FILLED_WITH_ZEROS = (
    "Plain transformers needs layers of one shape, so zeros stand in for much that was cut out. "
    "The formats onnx and onnx_int8 have the whole gain in size and speed."
)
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


class Sizes(NamedTuple):
    raw: int
    # None for an ONNX file without zeros, which hardly compresses.
    gzipped: int | None

    def __str__(self) -> str:
        gzipped = f", and {decimal(self.gzipped)} compressed with gzip" if self.gzipped else ""
        return f"{decimal(self.raw)} on disk{gzipped}"


class Exported(NamedTuple):
    run: StoredRun
    format: ExportFormat
    sizes: Sizes
    # Only int8 has one.
    agreement: Agreement | None

    @property
    def limits(self) -> Iterator[str]:
        """What its user might expect of it in vain."""
        if "mask" in self.run.settings:
            yield NO_SPEED_UP
        if self.run.is_cut and self.format == "torch":
            yield _FILLED_WITH_ZEROS


def model_card(exported: Exported, trained: TrainedModel, folder: Path) -> str:
    run = exported.run
    hub_name = run.settings["tokens"]["model"].get("hub_name")
    library = "transformers" if exported.format == "torch" else "onnx"
    front_matter = {"library_name": library, "pipeline_tag": "text-classification"}
    front_matter |= {"base_model": hub_name} if hub_name else {}
    pruned = f"{run.metrics['sparsity']:.1%} {'of its encoder cut out' if run.is_cut else 'sparse'}"
    title = as_markdown_text(hub_name or "A text classifier")
    has_one_logit = run.exported_head.has_one_logit_for(run.task)
    paragraphs = [
        "\n".join(
            ["---", *(f"{key}: {json.dumps(value)}" for key, value in front_matter.items()), "---"]
        ),
        f"# {title}, {pruned if run.is_pruned else 'dense'}",
        _PURPOSES[trained.task.kind].format(
            text="a pair of texts" if trained.columns.is_pair else "a text",
            classes=", ".join(map(as_markdown_text, trained.classes)),
        ),
        *("## Use", usage(trained, folder, exported.format, has_one_logit)),
        *("## Input", *_input(trained)),
        *("## Data", *_data(run)),
        *("## Training", *_training(run)),
        *(
            "## Metrics",
            *_metrics(run.metrics, run.task.metric),
            *_caveats(exported),
            *_weaknesses(run),
        ),
        *("## Sparsity and size", *_size(exported)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _input(trained: TrainedModel) -> Iterator[str]:
    steps = text_steps(trained.cleaning_steps)
    name = next((f" (`{name}`)" for name, known in CLEANINGS.items() if known == steps), "")
    listed = ", ".join(f"`{step}`" for step in steps)
    needs = f"needs the cleaning{name} that the lines above apply: {listed}"
    limit = trained.tokenizer().limit
    cut = f"It is cut at {limit:,} tokens." if limit < NO_LIMIT else "It is read whole."
    yield f"Text {needs if steps else 'needs no cleaning'}. {cut}"
    if trained.columns.texts:
        columns = " and ".join(as_markdown_text(str(column)) for column in trained.columns.texts)
        yield f"In a table, `predict` looks for the column(s) that it was trained on: {columns}."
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
    if commit := environment.get("model_commit"):
        name = as_markdown_text(run.settings["tokens"]["model"]["hub_name"])
        yield f"It comes from {name} on the Hugging Face hub, at commit `{commit}`."
    if not training["epochs"]:
        yield f"Run `{run.folder.name}`: the fine-tuned model as it was given, with no training."
        return
    yield (
        f"Run `{run.folder.name}`, seed {run.settings['seed']}: {metrics['steps']:,} steps of "
        f"{training['batch_size']} texts at a peak rate of {training['learning_rate']:g}, in "
        f"{environment['precision']}, with winning-tickets {environment['winning_tickets']}."
    )
    settings = implied_settings(run.settings) | run.settings
    if settings.get("teacher"):
        yield "It was trained by knowledge distillation from a fine-tuned model, without labels."
    if settings.get("mask", {}).get("ranking") == COPIED:
        yield "Its mask was found on another data set."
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


def _caveats(exported: Exported) -> Iterator[str]:
    run = exported.run
    if exported.agreement:
        yield (
            "These are the run's scores, and this export is quantized to int8. "
            f"{exported.agreement} The texts of one batch are quantized together, so they move "
            "each other's logits a little. So does another version of ONNX Runtime."
        )
    if run.descends_from_a_given_model:
        yield f"The model was fine-tuned elsewhere. {held_out_assumption(run.drawn_from_training)}"


def _weaknesses(run: StoredRun) -> Iterator[str]:
    if any(map(run.task.has_collapsed, (run.metrics, run.metrics["validation"]))):
        yield "**This model has collapsed: it is not clearly better than guessing.**"
    if not run.is_pruned or not run.task.has_classes:
        return
    folders = [f for f in (run.folder, run.parent) if f and (f / PREDICTIONS).exists()]
    if len(folders) < 2:
        yield "Its recalls are not compared with its parent's, since predictions were deleted."
        return
    run_answers, parent_answers = ([answers(folder, "validation", "test")] for folder in folders)
    if fallen := fallen_recalls(run_answers, parent_answers):
        classes = as_markdown_text("; ".join(fallen))
        yield f"**Beside its dense parent, its recall fell clearly for: {classes}.**"


def _size(exported: Exported) -> Iterator[str]:
    run, metrics = exported.run, exported.run.metrics
    left = f"{metrics['parameters_left']:,} of the model's {metrics['parameters']:,} parameters"
    weights = f"{metrics['sparsity']:.1%} of the weights in the attention and feed-forward matrices"
    if run.is_cut:
        yield f"{weights} are cut out, which leaves {left}."
        layers = enumerate(metrics["layers"], start=1)
        rows = (f"| {n} | {layer['heads']} | {layer['neurons']:,} |" for n, layer in layers)
        yield "\n".join(["| Layer | Heads | Neurons |", "|--:|--:|--:|", *rows])
    elif mask := run.settings.get("mask"):
        weights += " and embeddings" if "embeddings" in mask else ""
        yield f"{weights} are zero, which leaves {left}."
        if exported.format == "torch":
            yield (
                "`mask.safetensors` has a bit for each of those weights, 1 where it is kept, as "
                "`numpy.packbits` packs them. Plain fine-tuning would fill the zeros again."
            )
    else:
        yield f"It is not pruned, and has {metrics['parameters']:,} parameters."
    yield " ".join([f"The weights take {exported.sizes}.", *exported.limits])
