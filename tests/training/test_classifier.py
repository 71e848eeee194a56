import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from tests.support.samples import FAMILIES, invented_rows
from winning_tickets.errors import UserError
from winning_tickets.training.batches import model_inputs, training_batches
from winning_tickets.training.classifier import Classifier
from winning_tickets.training.models import initial_model

CPU = torch.device("cpu")


def with_room_for(tokens, model):
    """Make the model fail as on a small GPU."""

    def refuse(_model, _args, inputs):
        if inputs["input_ids"].numel() > tokens:
            raise torch.OutOfMemoryError

    model.register_forward_pre_hook(refuse, with_kwargs=True)
    return Classifier(model, CPU)


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_logits_are_those_of_each_text_alone(family, tiny_model, encode):
    rows = invented_rows(20)
    examples = encode(rows, family)
    model = initial_model(tiny_model(family), 2, seed=0, pad_id=examples.vocabulary.pad_id)
    batched = Classifier(model, CPU).predict(examples, 8, lambda: None)

    tokenizer = AutoTokenizer.from_pretrained(tiny_model(family))
    alone = [model(**tokenizer(text, return_tensors="pt")).logits for text, _ in rows]
    torch.testing.assert_close(batched, torch.cat(alone), atol=1e-5, rtol=0)


def test_a_batch_too_large_goes_in_parts_with_the_same_gradient(exercise):
    whole, parts = exercise(), exercise()
    batch = np.arange(37)
    loss = Classifier(whole.model.eval(), CPU).backward(whole.train, batch)
    small = with_room_for(100, parts.model.eval())

    torch.testing.assert_close(small.backward(parts.train, batch), loss)
    assert small.capacity < 37 * parts.train.lengths.max() / 2
    for one, other in zip(whole.model.parameters(), parts.model.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad)
    torch.testing.assert_close(
        with_room_for(50, parts.model).predict(parts.train, 37, lambda: None),
        Classifier(whole.model, CPU).predict(whole.train, 37, lambda: None),
    )


def test_no_room_for_one_text_is_an_error(exercise):
    run = exercise()
    with pytest.raises(UserError, match="no room for even one text"):
        with_room_for(1, run.model).backward(run.train, np.arange(5))


def test_an_epoch_has_each_row_once_with_little_padding_and_in_a_new_order(encode):
    examples = encode(invented_rows(2000))
    first, second = (training_batches(examples, 16, seed=1, epoch=epoch) for epoch in (0, 1))
    assert sorted(np.concatenate(first)) == list(range(2000))
    assert not {frozenset(rows) for rows in first} & {frozenset(rows) for rows in second}
    cells = sum(model_inputs(examples, rows, CPU)["input_ids"].numel() for rows in first)
    assert cells < 1.03 * examples.lengths.sum()
