import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from conftest import all_bytes, git
from filelock import FileLock

TOKEN = "ghp_" + "a1B2" * 9
STARTS = {"claude": "SessionStart", "codex": "SessionStart", "gemini": "SessionStart", "cursor": "sessionStart"}
PROMPTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
PROMPTS["cursor"] = "beforeSubmitPrompt"


def as_process(user, *arguments, given):
    with user.spawn("hook", *arguments, stdin=subprocess.PIPE) as process:
        out, err = process.communicate(given, timeout=25)
    return process.returncode, out.decode(), err.decode()


def edit(user, path, **options):
    user.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(path)}, **options)


@pytest.mark.parametrize("host", STARTS)
def test_each_host_gets_the_brief_within_its_cap_and_then_matches(api, host):
    old = api.load([{"title": "Deploys need the migration lock released", "created": "2020-01-01"}])
    api.load([{"title": f"{n} " + "验证用户身份" * 12} for n in range(300)])
    rule = api.remember("Never deploy on Fridays", "--type", "constraint")
    api.text("config", "set", "brief-budget", "50000")
    where = {"workspace_roots": [str(api.directory)], "cwd": "/"} if host == "cursor" else {}
    brief = api.hook(STARTS[host], host, **where)
    assert rule in brief and 5000 < len(brief.encode()) < (7500 if host == "codex" else 10_000) and old["imported"]
    assert "lock released" in api.hook(PROMPTS[host], host, prompt="why is the migration lock held?", **where)


def test_a_prompt_gets_at_most_three_strong_matches_once_each(api):
    api.load([{"title": f"Postgres connection pool note {word}"} for word in ("alpha", "beta", "gamma", "delta")])
    api.load([{"title": "Go on call rotation is ok to swap"}, {"title": "The button styles live in the theme folder"}])
    for idle in ("ok, go on", "Yes please!", "/clear", "", "rename the button handler in the checkout form tests"):
        assert api.prompt(idle) == ""
    counts = [api.prompt("please fix the postgres connection pool").count("[api]") for _ in range(3)]
    assert counts == [3, 1, 0]
    assert api.prompt("the postgres connection pool", session="s2").count("[api]") == 3
    assert "theme folder" in api.hook("SessionStart", source="compact") and api.prompt("button styles") == ""


def test_a_host_that_takes_nothing_at_compaction_gets_the_brief_with_the_next_prompt(api):
    id = api.remember("Never deploy on Fridays")
    api.hook("PreCompress", "gemini", trigger="auto")
    assert api.hook("BeforeAgent", "gemini", prompt="ok") == ""
    api.hook("PreCompress", "gemini", trigger="manual")
    assert [id in api.hook("BeforeAgent", "gemini", prompt="ok") for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "arguments", [["claude"], ["nosuch"], [], ["claude", "--nosuch"], ["claude", "--pin", "/nosuch"]]
)
def test_a_hook_always_exits_zero(api, arguments):
    odd = {"hook_event_name": "UserPromptSubmit", "prompt": "\ud800 \0 pool", "cwd": 5, "session_id": ["x"]}
    for given in (b"", b"\xff{", b"[]", json.dumps(odd).encode()):
        status, out, err = as_process(api, *arguments, given=given)
        assert (status, out) == (0, "") and "Traceback" not in err


def test_a_hook_answers_while_the_brain_and_its_cache_are_locked(api):
    id = api.remember("The pool is 20")
    (api.memories / "new.md").write_text("A hand edit that the cache has yet to take in")
    git(api.brain, "commit", "--allow-empty", "-qm", "news")
    (cache,) = (api.home / "state/cache").glob("*.sqlite")
    locks = api.home / "state/locks"
    with FileLock(locks / "own-api.lock"), FileLock(locks / "names.lock"), closing(sqlite3.connect(cache)) as db:
        db.execute("BEGIN IMMEDIATE")
        given = json.dumps({"hook_event_name": "SessionStart", "cwd": str(api.directory)}).encode()
        assert id in as_process(api, "claude", given=given)[1]


def test_with_no_project_a_hook_gives_the_global_brief_and_records_nothing(api):
    axiom = api.json("axiom", "add", "Never force-push", "--why", "it lost a release")["id"]
    api.remember("owncanary")
    api.text("brief")
    for user, advice in ((api.at("../plain"), "gitbrain init"), (api.at("..").checkout("new"), "gitbrain remember")):
        before = sorted(path for path in api.home.rglob("*") if "cache" not in path.parts)
        brief = user.hook("SessionStart")
        assert axiom in brief and advice in brief and "owncanary" not in brief
        assert user.prompt("promptcanary never force-push") == ""
        edit(user, user.directory / "a.py")
        assert sorted(path for path in api.home.rglob("*") if "cache" not in path.parts) == before


def test_the_next_brief_in_that_work_tree_says_where_work_stopped(api, tmp_path):
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "first")
    git(api.directory, "worktree", "add", "-q", tmp_path / "tree")
    api.checkout("nested")
    (api.directory / "link").symlink_to(tmp_path)
    api.prompt(
        f"migrate billing with {TOKEN}, as in /home/someone/outsidecanary.txt and {api.directory}/a.py via /api/v1/x"
    )
    api.prompt("then backfill the invoices")
    api.prompt("ok, go on")
    for path in (api.directory / "src/db.py", "../outsidecanary", "nested/outsidecanary", "link/outsidecanary"):
        edit(api, path)
    patch = "*** Begin Patch\n*** Update File: b.py\n@@\n*** Add File: /tmp/outsidecanary\n*** End Patch"
    api.hook("PostToolUse", "codex", tool_name="apply_patch", tool_input={"command": patch})
    brief = api.hook("SessionStart", session="s2")
    assert "then backfill the invoices | Edited: b.py, src/db.py" in brief and "ok, go on" not in brief
    assert "backfill" not in api.at(tmp_path / "tree").hook("SessionStart", session="s3")
    (recap,) = api.json("recap")["results"]
    assert recap["asked"][0].endswith("as in [outside path] and a.py via /api/v1/x")
    stored = all_bytes(api.home)
    assert TOKEN.encode() not in stored and b"outsidecanary" not in stored and b"backfill" not in all_bytes(api.brain)
    assert api.json("recap", "--save")["type"] == "episode" and api.recall("backfill")


def test_recaps_expire_can_be_turned_off_and_go_with_a_purged_project(api):
    other = api.at("..").project("other")
    for user in (api, other):
        user.prompt("promptcanary one")
    for log in (api.home / "state/sessions").rglob("*.jsonl"):
        log.rename(log.with_name("2020-01-01" + log.name[10:]))
    assert "promptcanary" not in api.text("brief") + api.hook("SessionStart")
    assert b"promptcanary" not in all_bytes(api.home)
    other.prompt("promptcanary two")
    assert other.at_terminal("purge", "--project", "--apply", typing="other").status == 0
    api.text("config", "set", "recap-days", "0")
    api.prompt("promptcanary three")
    assert b"promptcanary" not in all_bytes(api.home)


def test_scratch_belongs_to_one_session_and_outlives_a_compaction(api, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    api.text("scratch", "set", "plan", "old")
    assert api.json("scratch", "set", "plan", f"1. migrate\n## 2. {TOKEN}")["redacted"] == ["github-token"]
    assert api.text("scratch", "get", "plan") == "1. migrate\n## 2. [REDACTED:github-token]\n"
    assert "- plan = 1. migrate ## 2." in api.hook("SessionStart", source="compact")
    assert "migrate" not in api.hook("SessionStart", session="s2") and b"migrate" not in all_bytes(api.brain)
    api.error("scratch", "set", "big", "x" * 20_001, status=3)
    api.text("scratch", "set", "plan", "")
    api.error("scratch", "get", "plan", status=1)
    api.text("scratch", "set", "kept", "x")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s2")
    assert api.json("scratch", "list")["results"] == []


def test_an_ignored_directory_is_neither_served_nor_recorded(api, tmp_path):
    api.remember("The pool is 20")
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "first")
    git(api.directory, "worktree", "add", "-q", tmp_path / "tree")
    api.at("client").text("ignore")
    edit(api, "client/canary.py")
    api.error("import", "client", status=3)
    for user in (api.at("client/deep"), api.at(tmp_path / "tree/client")):
        assert user.hook("SessionStart") == user.prompt("canary pool", options=["--pin", api.directory]) == ""
        for arguments in (["recall", "pool"], ["remember", "canary"], ["init", "--name", "x"]):
            assert user.error(*arguments, status=3)["code"] == "ignored"
    assert b"canary" not in all_bytes(api.home) and api.recall("pool")
    api.at("client/deep").error("ignore", "--off", status=3)
    api.at("client").text("ignore", "--off")
    assert api.at("client/deep").recall("pool")


def test_a_pin_serves_only_sessions_that_are_in_no_other_project(api):
    id = api.remember("The pool is 20")
    pinned = {"options": ["--pin", api.directory]}
    assert id in api.at("../plain").hook("SessionStart", **pinned)
    for other in (api.at("..").project("other"), api.at("..").checkout("new")):
        assert other.hook("SessionStart", **pinned) == other.prompt("promptcanary pool", **pinned) == ""
    assert b"promptcanary" not in all_bytes(api.home)


def test_a_hosts_own_notices_are_no_prompt(api):
    id = api.remember("Stripe webhooks must be verified against the raw request body")
    api.load([{"title": f"Unrelated fact {n}"} for n in range(20)])
    asked = "Our Stripe webhook returns 400 in production since yesterday, please look into it"
    assert id in api.prompt(f"<hook_context># Brief for [api]</hook_context>\n\n{asked}")
    api.prompt("<task-notification><task-id>b2</task-id> finished</task-notification>")
    assert api.json("recap")["results"][0]["asked"] == [asked]


def test_a_server_takes_the_session_that_its_host_last_told_a_hook(api):
    with api.mcp(env={"CLAUDE_CODE_SESSION_ID": "stale"}) as agent:
        call = {"hook_event_name": "SessionStart", "session_id": "cleared", "cwd": str(api.directory)}
        as_process(api, "claude", given=json.dumps(call).encode())
        agent.call("remember", title="after /clear")
    assert api.json("log")["results"][0]["session"] == "cleared"
