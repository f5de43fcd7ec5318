import time
from datetime import UTC, datetime


def a_moment_between():
    time.sleep(1 - time.time() % 1)
    moment = datetime.now(UTC).isoformat()
    time.sleep(1.01)
    return moment


def test_recall_as_of(api):
    ids = [api.remember(f"pool {word}") for word in ("superseded", "retracted", "edited", "deleted", "restored")]
    api.text("retract", ids[4], "--why", "x")
    then = a_moment_between()
    api.remember("pool new", "--supersedes", ids[0])
    api.text("retract", ids[1], "--why", "x")
    api.text("edit", ids[2], "--title", "reworded")
    api.file(ids[3]).unlink()
    api.text("restore", ids[4])
    api.text("doctor", "--fix")
    assert sorted(api.recall("pool", "--as-of", then)) == sorted(ids[:4])
    assert sorted(api.titles("recall", "pool", "--as-of", "today")) == ["pool new", "pool restored"]
    assert api.recall("pool", "--as-of", "2020-01-01") == []


def test_as_of_a_day_and_until_its_last_second(api):
    api.load([{"title": "pool", "created": "2026-01-01T12:00:00Z"}])
    assert api.titles("recall", "pool", "--as-of", "2026-02-01", "--until", "2026-02-01T23:59:59") == ["pool"]
