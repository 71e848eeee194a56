import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from tests.support.samples import FAMILIES, invented_rows
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.loading import initial_model

CPU = Compute(torch.device("cpu"))


def with_room_for(tokens, run):
    """Make the model fail as on a small GPU."""

    def refuse(_module, inputs):
        if inputs[0].numel() > tokens:
            raise torch.OutOfMemoryError

    run.model.get_input_embeddings().register_forward_pre_hook(refuse)
    return run.stepper()


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_logits_are_those_of_each_text_alone(family, tiny_model, encode):
    rows = invented_rows(20)
    examples = encode(rows, family)
    model = initial_model(tiny_model(family), 2, seed=0, pad_id=examples.vocabulary.pad_id)
    batched = Classifier(model, CPU).predict(examples, 8, lambda: None)

    tokenizer = AutoTokenizer.from_pretrained(tiny_model(family))
    alone = [model(**tokenizer(text, return_tensors="pt")).logits for text, _ in rows]
    torch.testing.assert_close(batched, torch.cat(alone), atol=1e-5, rtol=0)


def test_a_batch_too_large_goes_in_parts_with_the_same_result(exercise):
    whole, parts = exercise(dropout=False), exercise(dropout=False)
    large, small = with_room_for(10_000, whole), with_room_for(100, parts)
    for stepper in (large, small):
        stepper.step(whole.train, np.arange(37), learning_rate=0.0)

    assert small.classifier.capacity.tokens < 37 * parts.train.lengths.max() / 2
    torch.testing.assert_close(parts.state.loss, whole.state.loss)
    # After one step, the first moment is a tenth of the gradient.
    moments = (run.state.optimizer.state_dict()["state"] for run in (whole, parts))
    torch.testing.assert_close(*moments, atol=1e-7, rtol=1e-4)
    torch.testing.assert_close(
        with_room_for(50, parts).classifier.predict(parts.train, 37, lambda: None),
        large.classifier.predict(whole.train, 37, lambda: None),
    )


def test_no_room_for_one_text_is_an_error(exercise):
    run = exercise()
    with pytest.raises(UserError, match="no room for even one text"):
        with_room_for(1, run).step(run.train, np.arange(5), learning_rate=0.0)
