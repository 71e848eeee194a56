"""Loading a model as a classifier: with a new head initialised from a seed, or with its own."""

import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    PreTrainedConfig,
    PreTrainedModel,
)

from winning_tickets.errors import UserError
from winning_tickets.internals.transformers_api import reads_last_token

# transformers would warn of every newly initialised head, which is intended here.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


OFFLINE: dict[str, Any] = {
    "local_files_only": True,
    "trust_remote_code": False,
    # On CUDA, `train()` and `eval()` would ask the hub for kernels, and jobs are offline.
    "use_kernels": False,
    # A config.json may name FlashAttention, which is a kernel from the hub too.
    "attn_implementation": None,
}
# A config.json may ask for more outputs, or for a tuple. That changes no logit.
_ONLY_LOGITS = {"output_attentions": False, "output_hidden_states": False, "return_dict": True}
# Weights beside the encoder's that no classifier needs: a pooler, and buffers that were once saved.
_SPARE = re.compile(r"\.pooler\.|(_ids|inv_freq|masked_bias|attn\.bias|attention\.bias)$")


def initial_model(folder: Path, classes: int, seed: int, pad_id: int) -> PreTrainedModel:
    """The weights that a dense run and all its tickets start from."""
    model, missing, _ = load_classifier(folder, classes, pad_id)
    encoder = {id(parameter) for parameter in model.base_model.parameters()}
    for name, parameter in model.named_parameters():
        # Models that were pretrained on masked words alone have no pooler. It is part of the head.
        if name in missing and id(parameter) in encoder and ".pooler." not in name:
            raise UserError(
                f"Its weights do not fit its config.json: {name} would be random. "
                "Save the model again with `save_pretrained`."
            )
        # Replace a head that came with the model even if it fits: it was trained for other classes.
        if name in missing or id(parameter) not in encoder:
            parameter.data = _initial_value(name, parameter.shape, seed, model)
    return model


def fine_tuned_model(folder: Path, pad_id: int) -> PreTrainedModel:
    """The model with its own head. Refuses one that would not be what its weights say."""
    model, missing, unused = load_classifier(folder, None, pad_id)
    refuse_unused_encoder_weights(model, unused)
    if missing:
        raise UserError(
            f"It has no head that classifies texts, or is not whole: its weights lack "
            f"{min(missing)} in the shape that config.json asks for. Name a fine-tuned model, "
            "or save it again with `save_pretrained`."
        )
    return model


def refuse_unused_encoder_weights(model: PreTrainedModel, unused: set[str]) -> None:
    of_encoder = (name for name in unused if name.startswith(f"{model.base_model_prefix}."))
    if lost := sorted(name for name in of_encoder if not _SPARE.search(name)):
        raise UserError(
            f"Its weight {lost[0]} would go unused, so it would not be the model that was "
            f"trained. transformers {transformers.__version__} builds no such part from its "
            "config.json, as for an older position_embedding_type or a class of your own. Check "
            "config.json, or name a model that this version loads whole."
        )


def with_two_logits(model: PreTrainedModel) -> None:
    """One logit z for two classes becomes (0, z), whose softmax is the sigmoid of z."""
    _change_outputs(model, 1, lambda one: torch.cat([torch.zeros_like(one), one]))


def with_one_logit(model: PreTrainedModel) -> None:
    _change_outputs(model, 2, lambda two: two[1:] - two[:1])


def _change_outputs(
    model: PreTrainedModel, outputs: int, change: Callable[[Tensor], Tensor]
) -> None:
    _, layer = output_layer(model, outputs)
    for name, parameter in list(layer.named_parameters()):
        setattr(layer, name, nn.Parameter(change(parameter.data)))
    layer.out_features = len(layer.weight)


def order_outputs(model: PreTrainedModel, outputs: list[int]) -> None:
    """Output `i` becomes what output `outputs[i]` was."""
    if outputs != sorted(outputs):
        _change_outputs(model, len(outputs), lambda rows: rows[outputs])


def output_layer(model: nn.Module, outputs: int) -> tuple[str, nn.Linear]:
    """The head's last linear layer, with its path."""
    *_, last = (
        (name, module)
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and module.out_features == outputs
    )
    return last


class Loaded(NamedTuple):
    model: PreTrainedModel
    # The names of the weights that the folder lacks or has in another shape, and of its spare ones.
    missing: set[str]
    unused: set[str]


def load_classifier(folder: Path, classes: int | None, pad_id: int | None) -> Loaded:
    """With None, it has as many outputs as its config says, or that config's pad id."""
    options: dict[str, Any] = OFFLINE | _ONLY_LOGITS | ({"num_labels": classes} if classes else {})
    model: PreTrainedModel
    model, report = AutoModelForSequenceClassification.from_pretrained(
        folder,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
        **options,
    )
    _refuse_need_of_hub_kernels(model.config)
    # Decoders find a text's last token by this id. RoBERTa counts positions from its own.
    if pad_id is not None and (reads_last_token(model) or model.config.pad_token_id is None):
        model.config.pad_token_id = pad_id
    missing = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    return Loaded(model, missing, set(report["unexpected_keys"]))


def _refuse_need_of_hub_kernels(config: PreTrainedConfig) -> None:
    """Without its kernel, MRA's attention is all zeros, and transformers does not say so."""
    if config.model_type == "mra" or (config.model_type == "yoso" and not config.use_expectation):
        raise UserError(
            "Its attention needs a CUDA kernel from the Hugging Face Hub, and jobs are offline. "
            "Choose a model of another architecture."
        )


def reinitialise(model: PreTrainedModel, seed: int) -> None:
    """Reinitialises every weight at random. The head gets the values of `initial_model` again."""
    for name, parameter in model.named_parameters():
        parameter.data = _initial_value(name, parameter.shape, seed, model)


def _initial_value(name: str, shape: torch.Size, seed: int, model: PreTrainedModel) -> torch.Tensor:
    if len(shape) < 2:
        return torch.zeros(shape) if name.endswith("bias") else torch.ones(shape)
    # Torch's random numbers depend on the processor, and a ticket may run on another node than its
    # parent. NumPy guarantees that the stream of RandomState never changes.
    random = np.random.RandomState([seed, zlib.crc32(name.encode())])
    std = getattr(model.config, "initializer_range", 0.02)
    return torch.from_numpy(random.normal(0, std, shape)).float()


def vocabulary_size(files: Path) -> int:
    """How many token ids the model has embeddings for."""
    return int(
        AutoConfig.from_pretrained(files, local_files_only=True).get_text_config().vocab_size
    )
