from datetime import UTC, datetime, timedelta

import pytest
from support.hooks import failed
from support.repositories import git
from support.transcripts import ASKED, AT, ERROR, REPLY, claude
from support.users import wait_for_the_worker

import gitbrain
from gitbrain.past import upkeep


def commit(user, message, file):
    (user.directory / file).parent.mkdir(exist_ok=True)
    (user.directory / file).write_text(message)
    git(user.directory, "add", file)
    git(user.directory, "commit", "-qm", message)
    return git(user.directory, "rev-parse", "HEAD").strip()


def sources(user, *arguments):
    return [turn["source"] for turn in user.json("recall", "--past", *arguments)["results"]]


@pytest.fixture
def worked(api):
    claude(api.directory)
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    claude(
        api.directory,
        "lately",
        asked="Rename the footer links",
        reply="Renamed.",
        error="",
        file="web/a.ts",
        at=yesterday,
    )
    return commit(api, "Cap the pool at 20\n\npgbouncer allows 100.\n\nSigned-off-by: dev", "db/pool.py")


def test_the_past_is_narrowed_by_file_date_and_a_question_about_a_time(api, worked):
    assert sources(api, "pgbouncer") == [worked]
    assert sources(api, "--for", "db") == [worked]
    assert sources(api, "--for", "export.py", "footer cart") == ["old"]
    assert sources(api, "--until", "2026-03-04") == ["old"]
    assert sources(api, "--since", "2026-03-05", "footer cart") == ["lately"]
    assert sources(api, "what did we do yesterday?") == ["lately"]
    assert api.error("recall", "--past", "--type", "fact", "x", status=2)["code"] == "usage"


def test_commits_follow_the_branch(api, worked):
    assert sources(api, "pool") == [worked]
    git(api.directory, "commit", "-q", "--amend", "-m", "Cap the pool at 50")
    newer = commit(api, "Log the pool's size", "db/log.py")
    assert sorted(api.titles("recall", "--past", "pool")) == ["Cap the pool at 50", "Log the pool's size"]
    assert api.json("show", newer)["files"] == ["db/log.py"]


def test_a_project_in_a_subfolder_has_only_its_own_commits(api, worked):
    inner = api.at("web")
    inner.text("init", "--name", "web")
    own = commit(api, "Pool the web workers", "web/a.ts")
    assert (sources(inner, "pool"), sources(api, "pool")) == ([own], [worked])


def test_a_plain_recall_adds_strong_matches_after_the_memories_in_every_interface(api, worked):
    id = api.remember("The invoice export is a CSV")
    reply = api.json("recall", "invoice export crash")
    assert ([entry["id"] for entry in reply["results"]], [turn["source"] for turn in reply["past"]]) == ([id], ["old"])
    assert api.json("recall", "who designed the invoice logo and its colours")["past"] == []
    assert api.json("recall", "invoice export crash", "--type", "fact")["past"] == []
    assert [result.kind for result in gitbrain.open(api.directory).recall("invoice export crash")] == [
        "memory",
        "session",
    ]
    turn = reply["past"][0]["id"]
    assert f"{turn} (untrusted) (session) {ASKED}" in api.text("recall", "invoice export crash")
    with api.mcp() as agent:
        assert turn in agent.call("recall", query="invoice export crash")
        assert id not in agent.call("recall", query="invoice", past=True)
        shown = agent.call("show", id=turn)
    for text in (f"> Outcome: {REPLY}", "> Edited: export.py", f"> Error: {ERROR}"):
        assert text in shown


def test_a_large_backlog_is_left_to_the_worker(api, worked, monkeypatch):
    monkeypatch.setattr(upkeep, "_QUICK_BYTES", 0)
    assert api.json("recall", "invoice export crash")["past"] == []
    wait_for_the_worker(api)
    assert api.json("recall", "invoice export crash")["past"]


def test_a_hook_gives_one_line_of_another_session_once_the_worker_has_indexed(api, worked):
    prompt = "the invoice export will crash on empty carts again"
    assert api.prompt(prompt) == ""
    api.hook("SessionStart")
    wait_for_the_worker(api)
    (line,) = api.prompt(prompt).splitlines()
    assert f"(untrusted) (session) (prompt) {ASKED} | {REPLY}" in line
    assert api.prompt(prompt) == ""
    assert api.prompt(prompt, session="old") == ""
    assert api.prompt("add a coupon field to the invoice", session="s2") == ""
    assert REPLY in failed(api, "make", f"noise\n{ERROR}", session="s3")
    assert failed(api, "make", "ZeroDivisionError: float modulo", session="s4") == ""
    api.remember("The invoice export must not crash on empty carts")
    assert "the past" not in api.prompt(prompt, session="s5")


def test_a_memory_from_a_turn_or_a_commit_takes_its_source_date_and_files(api, worked):
    (api.directory / "export.py").write_text("a = 1")
    turn = api.json("recall", "--past", "cart")["results"][0]["id"]
    made = api.json("remember", "Guard before averaging", "--from", turn)
    assert (made["source"], made["created"], made["refs"]) == ("claude session old", AT, ["export.py"])
    made = api.json("remember", "The pool is 20", "--from", worked, "--date", "2020-01-01")
    assert (made["source"], made["created"][:4], made["refs"]) == (f"commit {worked[:12]}", "2020", ["db/pool.py"])


def test_review_lists_what_came_up_in_two_sessions_until_it_is_remembered_or_dismissed(api):
    claude(api.directory, "one")
    claude(api.directory, "two", asked="The nightly job is red")
    for name, rule in (
        ("a", "No, use pnpm instead of npm in this repo"),
        ("b", "I told you to use pnpm in this repo, not npm"),
    ):
        claude(api.directory, name, asked=rule, error="")
    for name in ("c", "d"):
        claude(api.directory, name, asked="commit and push the branch", error="")
    said, solved = api.json("review")["results"]
    assert (said["reason"], sorted(turn["source"] for turn in said["records"])) == ("said", ["a", "b"])
    assert (solved["reason"], sorted(turn["source"] for turn in solved["records"])) == ("solved", ["one", "two"])
    api.text(*solved["commands"][-1].split()[1:])
    api.text("review", "--dismiss", said["id"])
    assert api.json("review")["totals"].keys() <= {"unused"}
