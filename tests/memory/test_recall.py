from datetime import date, timedelta

import pytest


def test_the_snippet_shows_the_match(api):
    api.remember("Long", "--body", "filler words " * 100 + "the needle is here " + "more filler " * 100)
    snippet = api.json("recall", "needles")["results"][0]["snippet"]
    assert "the needle is here" in snippet
    assert len(snippet) <= 200


def test_scopes_nest(api):
    ids = {scope: api.remember("timeout", "--scope", scope) for scope in ("a:b", "a", "", "a:c", "a:b:c", "ab")}
    assert api.recall("timeout", "--scope", "a:b") == [ids["a:b"], ids["a"], ids[""]]
    assert len(api.recall("timeout")) == 6


def test_filters(api):
    recent = (date.today() - timedelta(days=3)).isoformat()
    api.load(
        [
            {"title": "x old", "created": "2020-03-01T12:00:00Z", "type": "gotcha", "tags": ["Db", "ops"]},
            {"title": "x recent", "created": recent, "tags": ["db"]},
        ]
    )
    assert (
        api.titles("recall", "x", "--type", "gotcha") == api.titles("list", "--tag", "db", "--tag", "ops") == ["x old"]
    )
    assert api.titles("recall", "x", "--until", "1 March 2020") == ["x old"]
    assert api.titles("recall", "x", "--since", "1w") == api.titles("list", "--since", "5 days ago") == ["x recent"]
    for nonsense in ("2020-02-30", "soon", "3m", "2020-01-01T25:00", "999999y"):
        assert api.error("recall", "x", "--since", nonsense, status=2)["code"] == "bad-date"


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Pacific/Auckland"])
def test_a_date_with_no_time_is_that_date_everywhere(api, zone):
    api.load([{"title": "dated", "created": "2026-05-26"}])
    found = api.process("recall", "dated", "--since", "2026-05-26", "--until", "2026-05-26", env={"TZ": zone})
    assert "2026-05-26" in found.out


def test_a_common_word_gives_bounded_output(api):
    api.load({"title": f"common thing {number}"} for number in range(10_000))
    found = api.json("recall", "common")
    assert (len(found["results"]), found["omitted"]) == (10, 9990)
    assert "9990 more" in api.process("recall", "common").out
    assert max(len(list(folder.iterdir())) for folder in api.memories.iterdir()) <= 250

    # A real process scans a project of this size in two halves.
    for folder in sorted(api.memories.iterdir())[:2]:
        file = next(folder.iterdir())
        file.write_text(file.read_text().replace("common", "zebra!"))
    assert api.process("recall", "zebra", "--compact").out.count("zebra!") == 2
