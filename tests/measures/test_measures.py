import csv
import io
import json

import pytest
from support.repositories import assert_clean
from support.users import settle

from gitbrain.measures import readings


def values(user, *options):
    return [reading["value"] for reading in user.json("measure", "series", "load", *options)["results"]]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("-3.5", -3.5),
        ("0", 0),
        ("1e3", 1000),
        ("1,5", 1.5),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("−2", -2),
        ("12ms", 12),
    ],
)
def test_numbers_as_people_type_them(api, typed, value):
    assert api.json("measure", "add", "load", typed, "--note", "n")["value"] == value
    assert values(api) == [value]


@pytest.mark.parametrize("typed", ["nan", "inf", "-inf", "1e999", "1,234", "many", "", "1.2.3", "5k"])
def test_what_is_no_number(api, typed):
    assert api.error("measure", "add", "load", typed, status=2)["code"] == "bad-number"


def test_a_series_keeps_its_unit_its_order_and_out_of_recall(api, monkeypatch):
    monkeypatch.setattr(readings, "READINGS_PER_FILE", 2)
    api.text("measure", "add", "Load", "1", "--unit", "ms")
    ids = [api.json("measure", "add", "load", number)["id"] for number in (5, 2, 900)]
    api.text("measure", "add", "load", "7", "--date", "2020-01-01")
    assert api.error("measure", "add", "load", "1", "--unit", "s", status=2)["code"] == "other-unit"

    api.text("measure", "withdraw", ids[2])
    assert values(api) == [7, 1, 5, 2]
    assert values(api, "--n", "2") == [5, 2]
    assert values(api, "--to", "2021-01-01") == [7]
    assert "2 ms" in api.text("measure", "list")
    assert "↓ █▁▆▂" in api.text("measure", "list")
    assert "7 |█" in api.text("measure", "series", "load")
    assert api.recall("load") == []
    assert "load" not in api.text("brief")
    api.error("measure", "series", "unknown", status=1)
    assert_clean(api.brain)


def test_a_breach_is_in_every_brief_until_the_latest_is_back_inside(api):
    api.text("measure", "add", "load", "9")
    api.text("measure", "limit", "load", "--high", "5", "--low", "0", "--better", "down", "--why", "it pages")
    api.text("measure", "add", "load", "1", "--date", "yesterday")
    assert all("above 5, its limit: it pages" in api.text("brief") for _ in range(5))
    assert "worse" in api.text("measure", "list")

    api.text("measure", "add", "load", "5")
    assert "load" not in api.text("brief")
    api.text("measure", "add", "load", "-1")
    assert "below 0" in api.text("brief")
    api.error("measure", "limit", "load", "--low", "6", status=2)

    api.text("measure", "limit", "load", "--clear")
    assert "load" not in api.text("brief")
    api.text("measure", "limit", "load", "--high", "100")
    assert "load" not in api.text("brief")


def test_text_stays_text_in_a_spreadsheet(api):
    api.text("measure", "add", "load", "-2", "--label", "=1+1", "--note", '@x, "y"\n=z', "--source", "007")
    (row,) = csv.DictReader(io.StringIO(api.text("measure", "series", "load", "--csv")))
    assert (row["value"], row["label"], row["note"], row["source"]) == ("-2", "'=1+1", '\'@x, "y" =z', "'007")


def test_readings_edited_by_hand(api):
    file = api.memories.with_name("measures") / "load.md"
    file.parent.mkdir()
    events = "- {kind: reading, date: 2026-01-02, value: 3}\n- {kind: reading, date: 2026-01-03, value: '1,234'}\n"
    file.write_text(f"---\nmeasure: load\nevents:\n{events}---\n")
    api.text("measure", "add", "load", "4")
    assert values(api) == [3, 4]
    assert "1,234" in api.run("measure", "list").err


def test_two_machines_readings_merge(pair):
    pair[0].text("measure", "add", "load", "0")
    settle(*pair)
    for number, user in enumerate(pair * 2, 1):
        user.text("measure", "add", "load", number)
    settle(*pair)
    assert values(pair[0]) == values(pair[1])
    assert sorted(values(pair[0])) == [0, 1, 2, 3, 4]
    assert pair[0].json("conflicts")["results"] == []


def test_a_readings_date(api):
    api.text("measure", "limit", "load", "--high", "5")
    api.text("measure", "add", "load", "1")
    api.text("measure", "add", "load", "9", "--date", "today")
    assert "above 5" in api.text("brief")
    assert api.error("measure", "add", "load", "1", "--date", "2999-01-01", status=2)["code"] == "bad-date"
    api.process("measure", "add", "load", "3", "--date", "2020-12-01", env={"TZ": "Asia/Tokyo"})
    period = ["--from", "2020-12-01", "--to", "2020-12-01"]
    assert "3 on 2020-12-01" in api.process("measure", "series", "load", *period, env={"TZ": "America/New_York"}).out


@pytest.mark.parametrize("zone", ["Etc/GMT+12", "Etc/GMT-12"])
def test_a_reading_with_no_time_is_of_the_readers_day(api, zone):
    for value, date in ((3, "2026-12-02 06:00"), (2, "2026-12-02"), (1, "2026-12-01 20:00")):
        assert api.process("measure", "add", "build", value, "--date", date, env={"TZ": zone}).status == 0
    series = json.loads(api.process("--json", "measure", "series", "build", env={"TZ": zone}).out)
    assert [reading["value"] for reading in series["results"]] == [1, 2, 3]
