"""An agent's session belongs where it began."""

import pytest
from support.hooks import edit
from support.repositories import all_bytes, git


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
    assert b"canary" not in all_bytes(api.home)
    assert api.recall("pool")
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


@pytest.mark.parametrize("is_told", [True, False])
def test_a_prompt_stays_in_the_project_where_the_session_began(machine, monkeypatch, is_told):
    client = machine.project("client", "--private")
    nested = client.project("library", "--shared")
    nested.remember("The offer parser is sharedcanary")
    if is_told:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(client.directory))
    client.hook("SessionStart", source="startup")
    assert "sharedcanary" not in nested.prompt("prepare the offer parser for privatecanary")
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
