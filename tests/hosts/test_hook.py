import json
import sqlite3
from contextlib import closing

import pytest
from filelock import FileLock
from support.hooks import as_process, edit
from support.marks import unix_only
from support.repositories import git

STARTS = {"claude": "SessionStart", "codex": "SessionStart", "gemini": "SessionStart", "cursor": "sessionStart"}
PROMPTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
PROMPTS["cursor"] = "beforeSubmitPrompt"


@pytest.mark.parametrize("host", STARTS)
def test_each_host_gets_the_brief_within_its_cap_and_then_matches(api, host):
    old = api.load([{"title": "Deploys need the migration lock released", "type": "decision", "created": "2020-01-01"}])
    api.load([{"title": f"{n} " + "验证用户身份" * 12, "type": "decision"} for n in range(300)])
    rule = api.remember("Never deploy on Fridays", "--type", "constraint")
    api.text("config", "set", "brief-budget", "50000")
    where = {"workspace_roots": [str(api.directory)], "cwd": "/"} if host == "cursor" else {}
    brief = api.hook(STARTS[host], host, **where)
    assert rule in brief
    assert 5000 < len(brief.encode()) < (7500 if host == "codex" else 10_000)
    assert old["imported"]
    assert "lock released" in api.hook(PROMPTS[host], host, prompt="why is the migration lock held?", **where)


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
        assert (status, out) == (0, "")
        assert "Traceback" not in err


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
        assert axiom in brief
        assert advice in brief
        assert "owncanary" not in brief
        assert user.prompt("promptcanary never force-push") == ""
        edit(user, user.directory / "a.py")
        assert sorted(path for path in api.home.rglob("*") if "cache" not in path.parts) == before


@unix_only
@pytest.mark.parametrize("closed", ["<&-", ">&-"])
def test_a_hook_with_a_closed_stream_exits_with_0(api, closed):
    assert api.process("-c", f"gitbrain hook claude {closed}", command=["sh"]).status == 0
