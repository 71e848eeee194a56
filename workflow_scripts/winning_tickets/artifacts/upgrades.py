"""Reading what earlier releases stored, as if today's had.

Before 0.7, batches were by length, twins could be drawn into different splits, and a given model
was tokenized like any other. Such a study is told by its splits, which lack `twins_together`, and
keeps those defaults.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import safe_open

from winning_tickets.artifacts.artifact import SETTINGS, Artifact
from winning_tickets.artifacts.file_names import PRETRAINED
from winning_tickets.artifacts.inputs import Splits, Tokens
from winning_tickets.artifacts.run import Run
from winning_tickets.config.data import SPLITS
from winning_tickets.config.training import TrainingSettings
from winning_tickets.errors import UserError
from winning_tickets.files import Json, intact, read_optional_json, write_json

if TYPE_CHECKING:
    from pandas import DataFrame

# Whether the user has been told, and by folder whether a given model's tokens were right.
_FINDINGS = ".earlier-release.json"
# With more held-out rows in the training file than this share, a given model's verdict was wrong.
_FEW_SEEN_ROWS = 0.01
_LENGTH_THAT_SHRINK_SET = 512
# What stands for the keys that a summary has gained since the first release.
_ADDED_TO_SUMMARIES: dict[type[Artifact], Json] = {
    Splits: {"noticed": {}, "warnings": [], "layout": {}},
    Tokens: {"cut_rows": None, "unknown_tokens": None, "warnings": []},
}
# By results folder. Planning writes nothing, so these wait here for a start that runs jobs.
_new_findings: defaultdict[Path, Json] = defaultdict(dict)


def summary(kind: type[Artifact], stored: Json) -> Json:
    if kind is Run and "confusion" in stored and "rows" not in stored:
        for scores in (stored, stored["validation"]):
            scores["rows"] = sum(map(sum, scores["confusion"]))
    return _ADDED_TO_SUMMARIES.get(kind, {}) | stored


def history(stored: "DataFrame") -> "DataFrame":
    """In 0.2, accuracy was the only metric."""
    return stored.assign(
        validation_score=stored.get("validation_score", stored.validation_accuracy)
    )


def training_state(metadata: Mapping[str, str]) -> Json:
    """0.2 saved no score after an epoch's accuracy, and no release before 0.6 a loss curve."""
    state: Json = {name: json.loads(text) for name, text in metadata.items() if name != "format"}
    return {"loss_marks": []} | state | {"history": [[*e[:5], e[-1]] for e in state["history"]]}


def was_saved_with_all_rows(model: Any, state: Path) -> bool:
    """Whether a stopped run did without `UsedRows`, as XLM-R and ELECTRA did before 0.5."""
    if not state.exists():
        return False
    table = model.get_input_embeddings().weight
    name = next(name for name, weight in model.named_parameters() if weight is table)
    with safe_open(intact(state, "delete it to train this run from its start"), "pt") as file:
        return bool(file.get_slice(f"weights/{name}").get_shape() == list(table.shape))


def shape_in(weights: Mapping[str, Any], model: Any) -> Json:
    """Runs without shape.json have the width and the head size of their pretrained model."""
    from winning_tickets.models.layers import layers_of

    names, layers = {module: name for name, module in model.named_modules()}, layers_of(model)
    units = [
        {
            "heads": weights[f"{names[layer.query]}.bias"].numel() // layer.head_size,
            "neurons": weights[f"{names[layer.feed_forward_in]}.bias"].numel(),
        }
        for layer in layers
        if f"{names[layer.query]}.bias" in weights
    ]
    return {"width": model.config.hidden_size, "head_size": layers[0].head_size, "layers": units}


def keeps_splits(results: Path, splits: Splits, only_given_models: bool) -> bool:
    """Whether these splits of an earlier release are stored, or a run that was trained on them."""
    summary = read_optional_json(results / splits.folder / splits.MARKER)
    if only_given_models and splits.ready_made:
        held_out = sum(sum(summary.get("rows", {}).get(s, {}).values()) for s in splits.ready_made)
        seen = summary.get("counts", {}).get("equal_to_held_out", 0)
        if splits.drawn_from_training or seen > _FEW_SEEN_ROWS * held_out:
            return False
    stored = (tokens["cleaned"]["splits"] for tokens in _tokens_of_dense_runs(results))
    return bool(summary) or splits.settings in stored


def with_earlier_defaults(training: TrainingSettings) -> TrainingSettings:
    return TrainingSettings(batches="by_length").overridden_by(training)


def kept_tokens(results: Path, configured: Tokens) -> Tokens | None:
    """The tokens of a given model's stored run, unless it reads these texts otherwise itself."""
    stored = list(_tokens_of_dense_runs(results))
    findings = read_optional_json(results / _FINDINGS) | _new_findings[results.resolve()]
    for tokens in (configured, replace(configured, max_length=_LENGTH_THAT_SHRINK_SET)):
        if tokens.settings in stored and tokens.folder not in findings:
            findings[tokens.folder] = _are_the_models_own(results, tokens)
            _new_findings[results.resolve()][tokens.folder] = findings[tokens.folder]
        if findings.get(tokens.folder):
            return tokens
    return None


def remember_findings(results: Path, **more: bool) -> None:
    """Spares jobs and later starts the comparison of tokens."""
    if found := _new_findings[results.resolve()] | more:
        write_json(results / _FINDINGS, read_optional_json(results / _FINDINGS) | found)


def notice(results: Path) -> str | None:
    """None once the user has been told."""
    if read_optional_json(results / _FINDINGS).get("told"):
        return None
    return (
        f"Note: an earlier release began the study in {results}, so it keeps its splits and its "
        "batches by length, and new runs still pair with the stored ones. A new study draws "
        "batches at random, and keeps texts that differ only in punctuation in one split. To redo "
        "it so, give `results` a new folder. For the batches alone, set training.batches: random."
    )


def _tokens_of_dense_runs(results: Path) -> Iterator[Json]:
    runs = map(read_optional_json, results.glob(f"runs/*/*/dense-*/{SETTINGS}"))
    return (run["tokens"] for run in runs if run)


def _are_the_models_own(results: Path, tokens: Tokens) -> bool:
    # These take seconds to import, and most plans do without them.
    import pandas as pd

    from winning_tickets.data.texts import texts_of
    from winning_tickets.models.examples import Examples
    from winning_tickets.models.loading import fine_tuned_model
    from winning_tickets.models.tokenizer import OwnTokenizer

    model = results / tokens.model.folder / PRETRAINED
    try:
        tokenizer = OwnTokenizer(model)
        fine_tuned_model(model, tokenizer.vocabulary.pad_id)
    except UserError:
        return False
    except (OSError, ValueError):
        # A copy of the results without the model's files can train nothing anyway.
        return True
    for split in SPLITS:
        texts = results / tokens.cleaned.folder / f"{split}.parquet"
        ids = results / tokens.folder / f"{split}.safetensors"
        if not (texts.exists() and ids.exists()):
            return tokenizer.limit <= (tokens.max_length or 0) and not tokenizer.has_markers
        own = tokenizer.unlabelled(texts_of(pd.read_parquet(texts)))
        if not own.has_the_inputs_of(Examples.load(ids, own.vocabulary)):
            return False
    return True
