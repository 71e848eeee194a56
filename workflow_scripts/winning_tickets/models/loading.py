"""Loading a model as a classifier: with a new head initialised from a seed, or with its own."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedConfig, PreTrainedModel

from winning_tickets.errors import UserError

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


def initial_model(folder: Path, classes: int, seed: int, pad_id: int) -> PreTrainedModel:
    """The weights that a dense run and all its tickets start from."""
    model, missing = load_classifier(folder, classes, pad_id)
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


def fine_tuned_model(folder: Path, outputs: list[int], pad_id: int) -> PreTrainedModel:
    """The model with its own head, whose outputs are put in the order of `outputs`."""
    model, missing = load_classifier(folder, len(outputs), pad_id)
    if missing:
        raise UserError(
            f"The model lacks {min(missing)}, so it is not fine-tuned whole. Save it again with "
            "`save_pretrained`, or set training.epochs above 0."
        )
    order_outputs(model, outputs)
    return model


def order_outputs(model: nn.Module, outputs: list[int]) -> None:
    """Output `i` becomes what output `outputs[i]` was."""
    if outputs != sorted(outputs):
        for parameter in output_layer(model, len(outputs))[1].parameters():
            parameter.data = parameter.data[outputs]


def output_layer(model: nn.Module, outputs: int) -> tuple[str, nn.Linear]:
    """The head's last linear layer, with its path."""
    *_, last = (
        (name, module)
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and module.out_features == outputs
    )
    return last


def load_classifier(folder: Path, classes: int, pad_id: int) -> tuple[PreTrainedModel, set[str]]:
    """Also returns the names of the weights that the folder lacks, or has in another shape."""
    model: PreTrainedModel
    model, report = AutoModelForSequenceClassification.from_pretrained(
        folder,
        num_labels=classes,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
        **OFFLINE,
    )
    _refuse_need_of_hub_kernels(model.config)
    # Decoders find a text's last token by this id, and some come without one.
    model.config.pad_token_id = pad_id
    return model, {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}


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
