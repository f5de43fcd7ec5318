import time
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.marks import unix_only

from gitbrain.base import dates, phrases, repeats
from gitbrain.base.errors import BadInput

WEDNESDAY = datetime(2027, 3, 24, 10, 30)


@pytest.fixture(autouse=True)
def berlin(monkeypatch):
    if not hasattr(time, "tzset"):
        # Windows cannot change a process's zone, so there the machine's own serves.
        yield
        return
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["in 3 hours", "IN  3 HRS", "3h", "in three hours", "in 180 min"], "2027-03-24T13:30"),
        (
            ["tomorrow 9am", "Tomorrow at 9 AM", "9am tomorrow", "tmrw 09:00", "9:00 a.m.", "thu 9am"],
            "2027-03-25T09:00",
        ),
        (["friday 9am", "Fri. 9am", "on Friday, at 9am", "next fri 9:00", "Friday 26 March 9am"], "2027-03-26T09:00"),
        (["wednesday 9am", "next wed 9am", "in a week at 9am"], "2027-03-31T09:00"),
        (["wed noon", "12pm", "today 12:00"], "2027-03-24T12:00"),
        (["4 Oct", "Oct 4", "October 4th, 2027", "4th of october", "2027-10-04", "4oct", "4-Oct-2027"], "2027-10-04"),
        (["sat 27 mar", "Sat 2027-03-27", "the 27th"], "2027-03-27"),
        (["24 March 9am", "Wed 2027-03-24 09:00 +01:00"], "2027-03-24T09:00"),
        (["end of the month"], "2027-03-31"),
        (["in half an hour"], "2027-03-24T11:00"),
        (["1 Jan", "01/01"], "2028-01-01"),
        (["29 feb"], "2028-02-29"),
        (["13/06", "06/13", "13.06.2027", "6/13/27"], "2027-06-13"),
        (["2027-10-04T17:00", "2027-10-04 5pm", "4 Oct 17:00"], "2027-10-04T17:00"),
        (["in 5 days"], "2027-03-29T10:30"),
        (["in 1 month", "next month"], "2027-04-24T10:30"),
        (["monday", "next mon", "mon"], "2027-03-29"),
    ],
)
def test_a_moment(texts, expected):
    for text in texts:
        assert phrases.read(text, WEDNESDAY, order=None, future=True).isoformat().startswith(expected), text


def test_looking_back():
    found = [phrases.read(text, WEDNESDAY, order=None).isoformat()[:10] for text in ("friday", "4 Oct", "2w", "wed")]
    assert found == ["2027-03-19", "2026-10-04", "2027-03-10", "2027-03-24"]


@pytest.mark.parametrize(
    ("texts", "runs"),
    [
        (["every monday 9am", "Every Mon at 9:00", "mondays 9am", "weekly on monday 9am"], ["03-29T09", "04-05T09"]),
        (["daily 17:00", "every day at 5pm"], ["03-24T17", "03-25T17"]),
        (["every weekday 8:30", "weekdays 8:30am", "every mon-fri 8:30"], ["03-25T08", "03-26T08", "03-29T08"]),
        (["every 2 weeks", "every other week", "fortnightly"], ["04-07T00", "04-21T00"]),
        (["every 2 weeks on friday", "every other friday"], ["03-26T00", "04-09T00"]),
        (["every mon and thu 9am", "every thursday, monday 9am"], ["03-25T09", "03-29T09", "04-01T09"]),
        (["monthly on the 1st", "every month on the 1st", "1st of every month", "every 1st"], ["04-01T00", "05-01T00"]),
        (["monthly on the 31st", "monthly on the last day"], ["03-31T00", "04-30T00", "05-31T00"]),
        (["every 6 hours"], ["03-24T16", "03-24T22"]),
    ],
)
def test_a_schedule(texts, runs):
    for text in texts:
        repeat = repeats.read(text)
        assert repeats.read(str(repeat)) == repeat
        found = [repeat.first(WEDNESDAY)]
        while len(found) < len(runs):
            found.append(repeat.after(found[0], found[-1]))
        assert [run.isoformat()[5:13] for run in found] == runs, text


@pytest.mark.parametrize(
    "text",
    [
        *(
            "tomorrow 25:00",
            "13pm",
            "9:75",
            "31 Feb",
            "2027-02-30",
            "whenever",
            "tomorrow at 9",
            "friday 9am 10am",
            "in 3m",
        ),
        *("every 3rd friday", "2nd week", "27-01-15", "9.30"),
        *(
            "every",
            "every 0 days",
            "every blue moon",
            "monthly on the 32nd",
            "daily on monday",
            "in 3 hours 9am",
            "13/13",
        ),
        *(
            pytest.param("2027-03-28 02:30", marks=unix_only),
            "in 99999 years",
            "in -3 days",
            "monday 4 Oct 2028",
            "5",
            "every minute",
            "tomorrow maybe",
        ),
    ],
)
def test_nonsense_is_an_error_with_examples(text):
    with pytest.raises(BadInput) as caught:
        dates.Clock().read_when(text)
    assert "tomorrow 9am" in caught.value.hint


def test_a_numeric_date_follows_the_setting_or_the_locale(api, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    message = api.error("task", "add", "x", "--when", "01/06", status=2)["message"]
    assert "1 June" in message
    assert "6 January" in message

    for locale, day in (("en_US.UTF-8", "-01-06"), ("de_DE.UTF-8", "-06-01")):
        monkeypatch.setenv("LC_ALL", locale)
        assert day in api.json("task", "add", "x", "--when", "01/06")["due"]

    api.text("config", "set", "date-order", "mdy")
    assert "-01-06" in api.json("task", "add", "x", "--when", "01/06")["due"]


WORDS = "every in next last at on the mon friday 4 31 0 oct 9am 17:00 1/2 weeks days month other daily ago 2027 ² ٣"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=5).map(" ".join))
def test_any_text_is_a_moment_or_a_clear_error(text):
    try:
        first, repeat = dates.Clock(order="dmy").read_when(text)
    except BadInput as error:
        assert error.code == "bad-date"
    else:
        wall = first.replace(tzinfo=None)
        assert first.tzinfo
        assert repeat is None or repeat.after(wall, wall) >= wall + timedelta(hours=1)
