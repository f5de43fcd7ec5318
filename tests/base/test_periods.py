from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from support.fuzz import made_of

from gitbrain.base import dates, periods
from gitbrain.base.errors import BadInput

TIMES = made_of(
    *(f"{word} " for word in "in on since last this the past every next ago day weeks month year monday".split()),
    *(
        "feb ",
        "december ",
        "29 ",
        "31 ",
        "0 ",
        "9999 ",
        "99999 ",
        "2027-02-30",
        "0000-01-01",
        "9999-12-31",
        "25:00",
        "9am ",
    ),
    most=6,
)


@given(TIMES)
def test_dates(text):
    found = periods.find(text, date(2027, 1, 2))
    assert found is None or found.first <= found.last <= date(2027, 1, 2)
    for read in (dates.Clock(order="dmy").read_bound, dates.Clock(order="dmy").read_when):
        with suppress(BadInput):
            assert read(text)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("what did we fix last week?", ("2026-12-21", "2026-12-27")),
        ("in the last week", ("2026-12-26", "2027-01-02")),
        ("the past 3 days", ("2026-12-30", "2027-01-02")),
        ("last two weeks", ("2026-12-19", "2027-01-02")),
        ("this week", ("2026-12-28", "2027-01-02")),
        ("LAST MONTH", ("2026-12-01", "2026-12-31")),
        ("last year", ("2026-01-01", "2026-12-31")),
        ("two days ago", ("2026-12-31", "2026-12-31")),
        ("since monday", ("2026-12-28", "2027-01-02")),
        ("in November", ("2026-11-01", "2026-11-30")),
        ("yesterday.", ("2027-01-01", "2027-01-01")),
        ("today.py may be in 2027-13-45 last weekend", None),
    ],
)
def test_periods(text, days):
    found = periods.find(text, date(2027, 1, 2))
    assert (found and (str(found.first), str(found.last))) == days
