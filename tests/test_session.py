"""One process can have several sessions open, each with its own home, directory, caller and zone."""

from datetime import datetime
from zoneinfo import ZoneInfo

from support.users import User

from gitbrain.home.caller import Caller
from gitbrain.memory.remember import remember
from gitbrain.memory.search import Query, search
from gitbrain.session import open_session
from gitbrain.tasks import edits


def test_sessions_share_nothing_and_read_no_environment(api, tmp_path, monkeypatch):
    shop = User(tmp_path / "elsewhere", tmp_path / "other-home").project("shop")
    for name in ("GITBRAIN_HOME", "GITBRAIN_PROJECT", "GITBRAIN_PIN", "GITBRAIN_AGENT", "GITBRAIN_SESSION"):
        monkeypatch.setenv(name, "misleading")
    monkeypatch.chdir(tmp_path)
    with (
        open_session(str(api.home), str(api.directory), Caller("codex", "one"), ZoneInfo("Asia/Tokyo")) as first,
        open_session(str(shop.home), str(shop.directory), Caller("gemini", "two"), ZoneInfo("America/Lima")) as second,
    ):
        for view in (first, second):
            remember(view, f"The pool of {view.name}")
        for view, agent, offset in ((first, "codex", "+0900"), (second, "gemini", "-0500")):
            (hit,) = search(view, Query("pool")).page.entries
            assert hit.entry.title == f"The pool of {view.name}"
            assert view.locate(hit.entry.id).record.fields["agent"] == agent
            task = edits.add_task(
                view, "Stand-up", body=None, when="every day 9am", owner="user", scope=None, goal=None
            )
            assert f"{datetime.fromisoformat(task.entry.due):%H:%M%z}" == f"09:00{offset}"
            assert task.entry.own["zone"] == view.clock.zone.key
    assert not (tmp_path / "misleading").exists()
