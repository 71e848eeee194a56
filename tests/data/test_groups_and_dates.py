"""Splits that keep a group together, or that hold out the latest rows."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import saved, split
from tests.support.samples import invented_rows
from winning_tickets.data.drawing import by_group
from winning_tickets.data.warnings import DataWarning
from winning_tickets.errors import UserError

ROWS = invented_rows(200)
SHARES = {"validation": 0.1, "test": 0.2}
# Three days and five hours apart, in no order.
TIMES = [
    datetime(2019, 1, 1) + timedelta(hours=77 * int(n))
    for n in np.random.RandomState(0).permutation(200)
]


def table_with(cells, rows=ROWS):
    return saved(
        [(*row, cell) for row, cell in zip(rows, cells, strict=True)], ("text", "label", "by")
    )


def split_by(setting, cells, **more):
    return split(table_with(cells), split=SHARES | {setting: "by", **more})


@given(st.integers(0, 1000), st.integers(60, 400), st.booleans())
def test_groups_stay_whole_and_the_shares_come_near(seed, count, has_giant):
    random = np.random.RandomState(seed)
    groups = np.where(random.rand(2000) < 0.4 * has_giant, -1, random.randint(0, count, 2000))
    strata = 1 * (groups % 5 == 0)
    names = pd.Series(
        by_group(np.arange(2000), strata, pd.Series(groups), {"test": 0.2, "validation": 0.1}, seed)
    )
    assert names.groupby(groups).nunique().max() == 1
    assert names.value_counts(normalize=True)[list(SHARES)].to_dict() == pytest.approx(
        SHARES, abs=0.025
    )
    assert pd.Series(strata).groupby(names).nunique().min() == 2


def test_a_group_is_known_however_it_is_typed_and_the_seed_draws_another_split():
    cells = [
        (f"C{n // 4}", f" c{n // 4}")[n % 2] if n < 160 else ("", "NA")[n % 2] for n in range(200)
    ]
    splits, _ = split_by("group_column", cells)
    rows = pd.concat(splits, names=["split"]).reset_index("split")
    assert (
        rows[rows["id"] < 160].groupby(rows["id"][rows["id"] < 160] // 4)["split"].nunique().max()
        == 1
    )
    assert rows.loc[rows["id"] >= 160, "split"].nunique() == 3
    assert not split_by("group_column", cells, seed=1)[0]["test"].equals(splits["test"])


def test_too_few_groups_are_refused():
    with pytest.raises(UserError, match=r"split\.group_column"):
        split_by("group_column", [n // 70 for n in range(200)])


def test_a_group_of_a_ready_made_file_leaves_the_training_rows():
    files = {
        "train": table_with([n // 2 for n in range(190)], ROWS[:190]),
        "test": table_with(range(10), ROWS[190:]),
    }
    with pytest.warns(DataWarning, match="20 of 190 training rows"):
        splits, dropped = split(files, split={"group_column": "by"})
    assert (dropped["group_held_out"], splits["train"]["id"].min() >= 20) == (20, True)


@pytest.mark.parametrize(
    "written",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%Y%m%d", "%s"),
        *(
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%-d.%-m.%Y",
            "%d-%m-%y",
            "%-m/%-d/%y %I:%M %p",
            "%d%m%Y",
            "%d. %m. %Y",
        ),
        *("%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%A, %B %d, %Y", "%a %b %d %H:%M:%S PDT %Y"),
        *(
            "%a, %d %b %Y %H:%M:%S +0100",
            "%a %d/%m/%Y",
            "%d/%m/%Y, %H:%M",
            "%H:%M %d/%m/%Y",
            "%d%m%y",
        ),
    ],
)
def test_the_latest_rows_are_held_out(written):
    splits, _ = split_by("order_column", [time.strftime(written) for time in TIMES])
    in_order = np.argsort(TIMES)
    assert set(splits["test"]["id"]) == set(in_order[160:])
    assert set(splits["validation"]["id"]) == set(in_order[140:160])


@pytest.mark.parametrize("written", ["%m/%Y", "%m.%Y", "%B %Y", "%Y-%m", "%m%Y", "%Y.%-m", "%Y%m"])
def test_rows_of_one_date_stay_together(written):
    splits, _ = split_by("order_column", [time.strftime(written) for time in TIMES])
    train, validation, test = ([f"{TIMES[i]:%Y%m}" for i in rows["id"]] for rows in splits.values())
    assert max(train) < min(validation) <= max(validation) < min(test)


@pytest.mark.parametrize(
    ("written", "order"),
    [("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%y-%m-%d", "ymd"), ("%y%m%d", "ymd")],
)
def test_ambiguous_dates_ask_for_their_order(written, order):
    times = [time.replace(day=1 + time.day % 12) for time in TIMES]
    cells = [time.strftime(written) for time in times]
    with pytest.raises(UserError, match=rf"are ambiguous.*split\.date_order to .*{order}"):
        split_by("order_column", cells)
    splits, _ = split_by("order_column", cells, date_order=order)
    assert max(times[i] for i in splits["train"]["id"]) < min(
        times[i] for i in splits["test"]["id"]
    )


@pytest.mark.parametrize("odd", ["soon", "31/02/2020", "12/31/2020"])
def test_a_cell_that_fits_no_reading_is_named(odd):
    with pytest.raises(UserError, match=f"line 201 of data.csv has '{odd}'"):
        split_by("order_column", [*(f"{time:%d/%m/%Y}" for time in TIMES[1:]), odd])


@pytest.mark.parametrize("written", ["%b-%y", "%B %d", "%m/%y", "%H:%M", "%y-%b-%d"])
def test_a_date_whose_year_is_unclear_is_not_guessed(written):
    with pytest.raises(UserError, match=r"clear year|year are ambiguous"):
        split_by(
            "order_column",
            [time.replace(day=min(time.day, 28)).strftime(written) for time in TIMES],
        )


def test_rows_without_a_date_are_counted():
    with pytest.warns(DataWarning, match="3 of 200 rows are dropped"):
        assert split_by("order_column", ["", " ", "", *range(197)])[1]["undated"] == 3


@pytest.mark.parametrize("form", ["{:02}.{}", "{}.{}", "{:02},{}", "{:02}{}"])
def test_a_month_before_a_short_year_is_no_number(form):
    months = [(n % 12 + 1, 19 + n // 12 % 3) for n in range(200)]
    cells = [form.format(*month) for month in months]
    with pytest.raises(UserError, match="may be a month and a year"):
        split_by("order_column", cells)
    settings = SHARES | {"order_column": "by", "date_order": "mdy"}
    splits, _ = split(table_with(cells), split=settings)
    assert {months[id_] for id_ in splits["test"]["id"]} >= {(11, 21), (12, 21)}
    assert {months[id_][1] for id_ in splits["test"]["id"]} == {21}
