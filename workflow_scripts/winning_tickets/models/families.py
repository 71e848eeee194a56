"""One record for each model family whose layers we know: post-norm encoders like BERT.

Packing, cutting, the choice of prunable weights and the figure of layers all read it. A model
without a record runs padded through its stock forward pass, which is slower, and cannot be cut.

This module imports no torch, so that figures can be drawn without it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor


class LayerPaths(NamedTuple):
    """Where each module lies within one transformer layer. None is a dropout that it lacks."""

    query: str
    key: str
    value: str
    attention_dropout: str
    attention_output: str
    attention_output_dropout: str | None
    attention_norm: str
    feed_forward_in: str
    activation: str
    feed_forward_out: str
    feed_forward_dropout: str | None
    feed_forward_norm: str


@dataclass(frozen=True)
class Family:
    # The path from the base model to its list of layers.
    layers: str
    paths: LayerPaths
    # (base model, token ids, positions from 0, a pair's segment ids) -> the first layer's input,
    # as (texts, tokens, size).
    embed: Callable[[Any, "Tensor", "Tensor", "Tensor | None"], "Tensor"]
    # (classifier, the last layer's output for each text's first token) -> logits.
    head: Callable[[Any, "Tensor"], "Tensor"]
    # The paths from the classifier to the head's two matrices, and the activation between them.
    head_matrices: tuple[str, str]
    head_activation: str = "tanh"
    # Whether `embed` counts positions from the pad id.
    counts_from_pad_id: bool = False
    # Keys in config.json: of a feed-forward layer's neurons and activation, and of the width.
    neurons_key: str = "intermediate_size"
    activation_key: str = "hidden_act"
    width_keys: tuple[str, ...] = ("hidden_size",)

    @property
    def matrices(self) -> dict[str, str]:
        """The path of each prunable matrix in a layer, by the name that tables give its kind."""
        return {
            "query": self.paths.query,
            "key": self.paths.key,
            "value": self.paths.value,
            "attention output": self.paths.attention_output,
            "feed-forward in": self.paths.feed_forward_in,
            "feed-forward out": self.paths.feed_forward_out,
        }


BERT = Family(
    layers="encoder.layer",
    paths=LayerPaths(
        query="attention.self.query",
        key="attention.self.key",
        value="attention.self.value",
        attention_dropout="attention.self.dropout",
        attention_output="attention.output.dense",
        attention_output_dropout="attention.output.dropout",
        attention_norm="attention.output.LayerNorm",
        feed_forward_in="intermediate.dense",
        activation="intermediate.intermediate_act_fn",
        feed_forward_out="output.dense",
        feed_forward_dropout="output.dropout",
        feed_forward_norm="output.LayerNorm",
    ),
    embed=lambda base, ids, positions, segments: base.embeddings(
        input_ids=ids, position_ids=positions, token_type_ids=segments
    ),
    head=lambda model, first: model.classifier(
        model.dropout(model.base_model.pooler(first[:, None]))
    ),
    head_matrices=("base_model.pooler.dense", "classifier"),
)


def _roberta_embed(base: Any, ids: "Tensor", positions: "Tensor", segments: Any) -> "Tensor":
    """Positions count from just after the pad id, and skip each token that has that id."""
    pad_id = base.embeddings.padding_idx
    counts = (ids != pad_id).long()
    before = counts.cumsum(1) - counts
    # Texts may be packed end to end, so the count before each text's first token is taken off.
    first = (positions.new_ones(positions.shape).cumsum(1) - 1 - positions).expand_as(ids)
    return BERT.embed(base, ids, pad_id + counts * (before - before.gather(1, first) + 1), segments)


ROBERTA = replace(
    BERT,
    embed=_roberta_embed,
    head=lambda model, first: model.classifier(first[:, None]),
    head_matrices=("classifier.dense", "classifier.out_proj"),
    counts_from_pad_id=True,
)


def _electra_embed(base: Any, *tokens: "Any") -> "Tensor":
    embedded = BERT.embed(base, *tokens)
    # Its small models have narrower embeddings than layers.
    return base.embeddings_project(embedded) if hasattr(base, "embeddings_project") else embedded


ELECTRA = replace(
    BERT,
    embed=_electra_embed,
    head=ROBERTA.head,
    head_matrices=ROBERTA.head_matrices,
    head_activation="gelu",
    width_keys=("hidden_size", "embedding_size"),
)

DISTILBERT = Family(
    layers="transformer.layer",
    paths=LayerPaths(
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attention_dropout="attention.dropout",
        attention_output="attention.out_lin",
        attention_output_dropout=None,
        attention_norm="sa_layer_norm",
        feed_forward_in="ffn.lin1",
        activation="ffn.activation",
        feed_forward_out="ffn.lin2",
        feed_forward_dropout="ffn.dropout",
        feed_forward_norm="output_layer_norm",
    ),
    # DistilBERT has no embeddings for segments.
    embed=lambda base, ids, positions, _: base.embeddings(input_ids=ids, position_ids=positions),
    head=lambda model, first: model.classifier(model.dropout(model.pre_classifier(first).relu())),
    head_matrices=("pre_classifier", "classifier"),
    head_activation="relu",
    neurons_key="hidden_dim",
    activation_key="activation",
)

# By the `model_type` of config.json.
FAMILIES = {
    "bert": BERT,
    "roberta": ROBERTA,
    "distilbert": DISTILBERT,
    "xlm-roberta": ROBERTA,
    "electra": ELECTRA,
}


def family_of(config: Any) -> Family | None:
    """A record describes bidirectional attention, so a BERT that is set to decode has none."""
    return None if getattr(config, "is_decoder", False) else FAMILIES.get(config.model_type)


def matrix_kind(path: str) -> str:
    """The kind of the matrix at this path within a layer, or the path if no family knows it."""
    for family in FAMILIES.values():
        for kind, known in family.matrices.items():
            # The last part of a path is matched alone unless it is the generic `dense`. That
            # also covers models without a record, such as ALBERT with its `attention.query`.
            ending = known if known.endswith(".dense") else known.rpartition(".")[2]
            if f".{path}".endswith(f".{ending}"):
                return kind
    return path
