"""An agent's session belongs where it began, and its brief tells the truth."""

import json
import re
import shlex
import subprocess

import pytest
from conftest import COMMAND, all_bytes, commit_file, git, settle


def through_a_shell(user, **call):
    """A hook as a host starts it: the shell stays, as its parent."""
    command = ["sh", "-c", f"{shlex.join(COMMAND)} hook claude; true"]
    with user.spawn(command=command, stdin=subprocess.PIPE) as process:
        process.communicate(json.dumps({"cwd": str(user.directory), **call}).encode())


@pytest.mark.parametrize("is_told", [True, False])
def test_a_prompt_stays_in_the_project_where_the_session_began(machine, monkeypatch, is_told):
    client = machine.project("client", "--private")
    nested = client.project("library", "--shared")
    nested.remember("The offer parser is sharedcanary")
    if is_told:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(client.directory))
    client.hook("SessionStart", source="startup")
    assert nested.prompt("prepare the offer parser for privatecanary") == ""
    assert "[client]" in nested.hook("SessionStart", source="compact")
    assert nested.json("recap")["results"] == []
    assert "privatecanary" in client.text("recap")


def test_the_shell_of_a_private_session_writes_to_no_other_project(machine, monkeypatch):
    client = machine.project("client", "--private")
    nested = client.project("library", "--shared")
    client.hook("SessionStart", source="startup")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    assert nested.error("remember", "privatecanary", status=3)["code"] == "private-session"
    client.remember("privatecanary")
    assert b"privatecanary" not in all_bytes(nested.brain)


def test_the_tools_follow_a_session_into_a_work_tree_and_past_a_clear(api, monkeypatch):
    commit_file(api.directory, "a.py")
    git(api.directory, "worktree", "add", "-q", "../tree")
    tree = api.at("../tree")
    (tree.directory / "new.py").write_text("only here")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(api.directory))
    with api.mcp(env={"CLAUDE_CODE_SESSION_ID": "stale"}) as agent:
        through_a_shell(tree, hook_event_name="SessionStart", session_id="cleared", source="clear")
        agent.call("remember", title="about the new file", refs=["new.py"])
    (entry,) = tree.json("list")["results"]
    assert entry["branch"] == "tree"
    assert entry["anchors"]
    assert api.json("log")["results"][0]["session"] == "cleared"


def test_the_first_write_after_a_clear_has_the_new_session(api):
    fresh = api.at("..").checkout("fresh")
    with fresh.mcp(env={"CLAUDE_CODE_SESSION_ID": "stale"}) as agent:
        through_a_shell(fresh, hook_event_name="SessionStart", session_id="cleared", source="clear")
        agent.call("remember", title="the first")
    assert fresh.json("log")["results"][0]["session"] == "cleared"


def test_tools_take_arguments_as_hosts_and_models_send_them(api):
    old = [api.remember(title) for title in ("one", "two")]
    with api.mcp() as agent:
        assert {tool.annotations.open_world_hint for tool in agent.tools()} == {False}
        agent.call(
            "remember",
            title="x",
            tags='["db", "ops"]',
            refs="['a.py']",
            supersedes=json.dumps(old),
            wait_for_previous=True,
        )
    (entry,) = api.json("list")["results"]
    assert (entry["tags"], entry["refs"], entry["supersedes"]) == (["db", "ops"], ["a.py"], old)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("This session is being continued from a previous conversation that ran out of context.", []),
        ("[Request interrupted by user for tool use]", []),
        ("Stop hook feedback: the linter found three problems", []),
        ("[CONTEXT COMPACTION] Earlier turns were summarised", []),
        ('<hook_prompt hook_run_id="7">run the linter again</hook_prompt>', []),
        ("[Request interrupted by user]\nmigrate billing", ["migrate billing"]),
        ("migrate billing <system-reminder>the date has changed</system-reminder>", ["migrate billing"]),
        ("<my-button> renders twice", ["<my-button> renders twice"]),
        ("Stop the hook from running twice: it is slow", ["Stop the hook from running twice: it is slow"]),
    ],
)
def test_only_what_was_typed_is_a_prompt(api, sent, typed):
    api.prompt(sent)
    assert [asked for recap in api.json("recap")["results"] for asked in recap["asked"]] == typed


@pytest.mark.parametrize(("lines", "is_loaded"), [(0, True), (300, False)])
def test_the_brief_leaves_out_only_what_claude_loads(api, tmp_path, lines, is_loaded):
    folder = api.at(tmp_path / "user/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(api.directory)) / "memory")
    (folder.directory / "MEMORY.md").write_text("\n" * lines + "## In the index\nUses zsh.\n")
    (folder.directory / "pool.md").write_text("# In a topic file\nKeep it at 20.\n")
    (api.at("sub").directory / "CLAUDE.md").write_text("# In a subfolder\nUse make.\n")
    for path in (folder.directory, "sub/CLAUDE.md"):
        api.text("import", path)
    brief = api.hook("SessionStart")
    assert "In a topic file" in brief
    assert "In a subfolder" in brief
    assert ("In the index" not in brief) == is_loaded


def test_the_brief_calls_only_an_empty_project_empty(api):
    assert "Nothing is remembered yet" in api.hook("SessionStart")
    (api.directory / "CLAUDE.md").write_text("# Build\nUse pnpm.\n")
    api.text("import", "CLAUDE.md")
    assert "gitbrain recall" in api.hook("SessionStart")


def test_the_brief_has_what_an_agent_owes(api):
    owed = api.json("task", "add", "finish the parser", "--owner", "agent")["id"]
    api.text("task", "add", "later", "--owner", "agent", "--when", "in 3 days")
    api.text("task", "add", "call the bank")
    assert [entry["id"] for section in api.json("brief")["sections"] for entry in section["results"]] == [owed]


@pytest.mark.parametrize("pair", [["--shared"]], indirect=True)
def test_what_is_said_once_waits_for_someone_who_listens(pair):
    here, there = pair
    here.remember("kept")
    settle(here, there)
    here.text("share", "--off", "--apply")
    here.text("sync")
    git(there.home / "shared", "pull", "-q")
    there.prompt("anything at all")
    assert "moved api out" in there.hook("SessionStart")
    assert "moved api out" not in there.hook("SessionStart")
