"""A server follows the session of its host, which it knows as its parent: so none here is a fork."""

import json
import shlex
import subprocess

from support.hooks import as_process
from support.repositories import commit_file, git
from support.users import SCRIPT


def test_a_server_takes_the_session_that_its_host_last_told_a_hook(api):
    with api.mcp(command=SCRIPT, env={"CLAUDE_CODE_SESSION_ID": "stale"}) as agent:
        call = {"hook_event_name": "SessionStart", "session_id": "cleared", "cwd": str(api.directory)}
        as_process(api, "claude", given=json.dumps(call).encode())
        agent.call("remember", title="after /clear")
    assert api.json("log")["results"][0]["session"] == "cleared"


def through_a_shell(user, **call):
    """A hook as a host starts it: the shell stays, as its parent."""
    command = ["sh", "-c", f"{shlex.join(SCRIPT)} hook claude; true"]
    with user.spawn(command=command, stdin=subprocess.PIPE) as process:
        process.communicate(json.dumps({"cwd": str(user.directory), **call}).encode())


def test_the_tools_follow_a_session_into_a_work_tree_and_past_a_clear(api, monkeypatch):
    commit_file(api.directory, "a.py")
    git(api.directory, "worktree", "add", "-q", "../tree")
    tree = api.at("../tree")
    (tree.directory / "new.py").write_text("only here")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(api.directory))
    with api.mcp(command=SCRIPT, env={"CLAUDE_CODE_SESSION_ID": "stale"}) as agent:
        through_a_shell(tree, hook_event_name="SessionStart", session_id="cleared", source="clear")
        agent.call("remember", title="about the new file", refs=["new.py"])
    (entry,) = tree.json("list")["results"]
    assert entry["branch"] == "tree"
    assert entry["anchors"]
    assert api.json("log")["results"][0]["session"] == "cleared"


def test_the_first_write_after_a_clear_has_the_new_session(api):
    fresh = api.at("..").checkout("fresh")
    with fresh.mcp(command=SCRIPT, env={"CLAUDE_CODE_SESSION_ID": "stale"}) as agent:
        through_a_shell(fresh, hook_event_name="SessionStart", session_id="cleared", source="clear")
        agent.call("remember", title="the first")
    assert fresh.json("log")["results"][0]["session"] == "cleared"
