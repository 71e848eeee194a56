import numpy as np
import pandas as pd
import pytest

from tests.support.references import bounds_of
from winning_tickets.analysis.paired import compare
from winning_tickets.errors import UserError


def test_rows_are_joined_by_id_and_must_line_up():
    run = pd.DataFrame({"label": ["a", "b", "b"], "right": [1, 0, 1]}, index=[3, 5, 8])
    assert compare([run], [run[::-1]]) == compare([run], [run])
    for other in (run[:2], run.set_axis([3, 5, 9]), run.assign(label="a")):
        with pytest.raises(UserError, match="differ in their rows or labels"):
            compare([run], [other])


def test_runs_that_agree_on_few_rows_are_not_proved_equal():
    assert bounds_of(np.zeros((100, 3))) == pytest.approx((0, -0.03, 0.03))


def test_one_seed_gives_the_interval_over_rows():
    gains = np.repeat([1.0, 0.0, -1.0], [60, 900, 40])[:, None]
    half_width = np.hypot(1.645 * gains.std(ddof=1) / 1000**0.5, 3 / 1000)
    expected = (0.02, 0.02 - half_width, 0.02 + half_width)
    assert bounds_of(gains) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("of_seeds", "of_rows"), [(0.02, 0.0), (0.0, 0.2), (0.01, 0.1)])
def test_each_bound_is_wrong_about_once_in_twenty_times_at_most(of_seeds, of_rows):
    random = np.random.RandomState(0)

    def lower():
        lean = random.normal(0, of_seeds, (1, 3)) + random.normal(0, of_rows, (1000, 1))
        draw = random.uniform(size=(1000, 3))
        return bounds_of(1.0 * (draw < 0.1 + lean) - (draw > 0.9 + lean)).lower

    assert 0.005 < np.mean([lower() > 0 for _ in range(1000)]) < 0.07
