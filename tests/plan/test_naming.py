from types import SimpleNamespace

import pytest

from winning_tickets.config.study import DatasetConfig
from winning_tickets.plan.naming import data_name


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ({"path": "data/movie_reviews.csv.gz"}, "movie reviews"),
        ({"path": "20_newsgroups_train.xlsx"}, "20 newsgroups"),
        ({"path": "dev-ops_tickets.csv"}, "dev-ops tickets"),
        ({"path": "/home/someone/train_clean.csv"}, ""),
        ({"path": "sentiment140/training.20000.csv"}, "sentiment140"),
        ({"path": {"train": "SST-2/train.tsv", "test": "SST-2/dev.tsv"}}, "SST-2"),
        ({"path": {"train": "imdb_train.csv", "test": "imdb_test.csv"}}, "imdb"),
        ({"path": {"train": "ag-news-train.csv", "test": "ag-news-test.csv"}}, "ag-news"),
        ({"path": {"good": "epfl/train_pos.txt", "bad": "epfl/train_neg.txt"}}, "epfl"),
        ({"path": {"ham": "mails/ham.txt", "spam": "mails/spam.txt"}}, "mails"),
        ({"path": {"train": "../data/train.csv", "test": "../data/test.csv"}}, ""),
        ({"path": "train.csv", "name": "EPFL's tweets"}, "EPFL's tweets"),
    ],
)
def test_data_is_named_as_a_person_would(data, name):
    dataset = SimpleNamespace(name=None, config=DatasetConfig.check({"data": data}))
    assert data_name(dataset) == name
