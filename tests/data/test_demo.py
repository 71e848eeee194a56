import pytest

from winning_tickets.data.demo import fetch_demo, ratings_to_csv
from winning_tickets.errors import UserError


def test_ratings_become_labels_and_neutral_texts_go():
    ratings = "1\t0.5\tfine, really\r\n2\t0.49\ta table\r\n3\t-2.1\tcold soup\r\n"
    assert ratings_to_csv(ratings) == b'text,label\n"fine, really",positive\ncold soup,negative\n'


def test_an_archive_with_another_checksum_is_refused(tmp_path, monkeypatch):
    (tmp_path / "vaderSentiment-3.3.2.tar.gz").write_bytes(b"not the archive")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(UserError, match="DO NOT MATCH THE HASHES"):
        fetch_demo()
