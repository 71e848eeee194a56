from types import SimpleNamespace

import pytest

from winning_tickets.export import timing
from winning_tickets.export.timing import Work, time_in_turns
from winning_tickets.report.names import two_digits


def test_rounds_give_a_median_and_a_range_without_the_warm_up(monkeypatch):
    """The clock is that of the thread, and has no wall time to offer."""
    spent, order = [], []
    monkeypatch.setattr(timing, "time", SimpleNamespace(thread_time=lambda: sum(spent)))

    def taking(name, rounds):
        seconds = iter([seconds for own in rounds for seconds in (99, own)])
        return Work([lambda: (order.append(name), spent.append(next(seconds)))], texts=1000)

    found = time_in_turns({"a": taking("a", [3, 1, 50, 2, 4]), "b": taking("b", [7] * 5)})
    assert found == {"a": (3, 1, 50), "b": (7, 7, 7)}
    assert "".join(order) == "aabb" * 5


@pytest.mark.parametrize(
    ("value", "shown"), [(0.4749, "0.47"), (0.5, "0.50"), (1, "1.0"), (9.97, "10"), (1234, "1,200")]
)
def test_a_time_has_two_digits(value, shown):
    assert two_digits(value) == shown
