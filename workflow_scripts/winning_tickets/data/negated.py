"""Data augmentation: negated copies of training texts, with the opposite label."""

import pandas as pd

from winning_tickets.cleaning.negation import negate
from winning_tickets.errors import UserError


def negated_rows(train: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """The negated form of the row `id` has the id `-1 - id`."""
    if len(classes) != 2:
        raise UserError(
            f"The step add_negated needs two classes, but the data has {len(classes)}. Leave the "
            "step out, or leave classes out with data.labels."
        )
    found = [
        (-1 - id_, *negated, label == classes[1])
        for id_, text, label in zip(train["id"], train["text"], train["label"], strict=True)
        if (negated := negate(text))
    ]
    rows = pd.DataFrame(found, columns=["id", "text", "is_positive", "is_second"])
    # A majority vote decides which class has positive sentiment. Rows that disagree are probably
    # sarcastic or mislabelled, and are not negated.
    second_is_positive = rows["is_positive"] == rows["is_second"]
    rows = rows[second_is_positive == (second_is_positive.mean() >= 0.5)]
    opposite = rows["is_second"].map({True: classes[0], False: classes[1]})
    return (
        rows[["id", "text"]]
        .assign(label=opposite)
        .astype(train.dtypes[["id", "text", "label"]].to_dict())
    )


def negated_texts(table: pd.DataFrame) -> pd.DataFrame:
    """The negated form of every text that has one, whatever its label."""
    texts = [negated[0] for text in table["text"] if (negated := negate(text))]
    return pd.DataFrame({"text": texts}, dtype="str")
