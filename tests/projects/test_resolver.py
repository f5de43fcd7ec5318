import os
import shutil

import pytest
from support.repositories import all_bytes, assert_clean, git
from support.users import User

from gitbrain.projects.places.checkout import normalise_remote

REMOTE = "git@example.com:team/api.git"


def project_of(user):
    return user.json("stats")["project"]


def test_reads_create_nothing_and_the_first_write_creates_the_project(machine):
    user = machine.checkout("folder", "https://bot:hunter22@example.com/Team/Shop.git")
    for arguments in (["recall", "x"], ["brief"], ["list"], ["stats"], ["doctor"], ["export"], ["config"]):
        user.text(*arguments)
    assert not machine.home.exists()
    assert user.json("remember", "x")["project"] == "shop"
    assert user.brain == machine.home / "own" / "shop"
    assert not (machine.home / "shared").exists()
    assert os.name == "nt" or machine.home.stat().st_mode & 0o777 == 0o700
    assert user.text("stats").splitlines()[1] == str(user.brain)

    index = (user.brain / "index.yaml").read_text()
    assert "example.com" not in index
    assert "folder" not in index
    assert b"hunter22" not in all_bytes(machine.home)


def test_outside_a_checkout_a_write_needs_init(machine):
    notes = machine.at("Sales Notes")
    assert "init" in notes.error("remember", "x", status=3)["hint"]
    assert machine.json("init", "--dir", "Sales Notes", "--shared")["project"] == "sales-notes"
    assert (
        notes.at("deep/er").json("remember", "x")["path"].startswith(str(machine.home / "shared/projects/sales-notes"))
    )
    assert notes.json("init")["created"] is False
    assert project_of(notes.checkout("cloned")) is None


def test_a_subfolder_a_link_and_a_worktree_are_the_same_project(api, machine):
    git(api.directory, "commit", "--allow-empty", "-m", "first")
    git(api.directory, "worktree", "add", machine.directory / "tree")
    (machine.directory / "link").symlink_to(api.directory)
    for user in (api.at("src/deep"), machine.at("link"), machine.at("tree/src")):
        assert user.json("remember", "x")["project"] == user.json("init")["project"] == "api"


def test_a_forged_worktree_is_not(api, machine):
    git(api.directory, "commit", "--allow-empty", "-m", "first")
    git(api.directory, "worktree", "add", machine.directory / "tree")
    api.remember("canary")
    pointer, forged = machine.at("pointer"), machine.at("forged")
    shutil.copy(machine.directory / "tree/.git", pointer.directory / ".git")
    (forged.directory / "fake").mkdir()
    (forged.directory / ".git").write_text("gitdir: fake")
    (forged.directory / "fake/commondir").write_text(str(api.directory / ".git"))
    (forged.directory / "fake/gitdir").write_text(str(forged.directory / ".git"))
    assert pointer.recall("canary") == forged.recall("canary") == []


@pytest.mark.parametrize("how", ["folder", "remote", "renamed remote", "brain.json", "variable", "option"])
def test_a_second_directory_cannot_have_a_claimed_name(machine, monkeypatch, how):
    first = machine.checkout("a/api", REMOTE)
    first.text("init", "--name", "chosen" if how == "renamed remote" else "api")
    first.remember("canary")
    second = machine.checkout("b/api" if how == "folder" else "b/x", "https://example.com/team/api" * ("remote" in how))
    if how == "brain.json":
        (second.directory / "brain.json").write_bytes(b'\xef\xbb\xbf{"project": "API"}')
    if how == "variable":
        monkeypatch.setenv("GITBRAIN_PROJECT", "api")
    for arguments in (
        [["init", "--name", "api"]] if how == "option" else [["remember", "x"], ["recall", "canary"], ["init"]]
    ):
        hint = second.error(*arguments, status=3)["hint"]
        assert "init --name" in hint
        assert "--claim" in hint

    monkeypatch.delenv("GITBRAIN_PROJECT", raising=False)
    assert second.json("init", "--name", "second")["id"] != first.json("init")["id"]
    assert second.json("remember", "x")["project"] == "second"
    assert second.recall("canary") == []


def test_a_request_never_moves_a_directory_that_has_a_project(api, machine, monkeypatch):
    machine.checkout("web").remember("canary")
    (api.directory / "brain.json").write_text('{"project": "web"}')
    api.error("recall", "canary", status=3)
    (api.directory / "brain.json").write_text('{"project": "unheard-of"}')
    assert "brain.json" in api.run("remember", "x").err
    assert api.titles() == ["x"]
    monkeypatch.setenv("GITBRAIN_PROJECT", "unheard-of")
    api.error("remember", "y", status=3)


def test_brain_json_names_a_new_project(machine):
    user = machine.checkout("folder", REMOTE)
    (user.directory / "brain.json").write_text('{"project": "wanted"}')
    assert user.at("src").json("remember", "x")["project"] == project_of(user) == "wanted"


@pytest.mark.parametrize("name", ["../x", "a/b", "global", "CON", "", "a b", "x" * 65])
def test_unsafe_names_are_rejected(machine, name):
    assert machine.error("init", "--name", name, status=2)["code"] == "bad-name"


def test_a_subfolder_can_be_a_project_of_its_own(api):
    part = api.at("packages/part")
    part.text("init", "--name", "part")
    assert (project_of(part.at("src")), project_of(api.at("packages"))) == ("part", "api")


def test_another_checkout_at_a_claimed_path_is_refused(api):
    api.remember("canary")
    git(api.directory, "remote", "set-url", "origin", "git@example.com:client/other.git")
    assert api.error("recall", "canary", status=3)["code"] == "remote-changed"
    api.text("init", "--name", "other")
    assert api.recall("canary") == []
    git(api.directory, "remote", "set-url", "origin", "ssh://git@example.com:22/team/api/")
    assert project_of(api) == "api"


@pytest.mark.parametrize("change", [["set-url", "origin", "git@example.com:new/name"], ["remove", "origin"]])
def test_a_changed_remote_is_accepted_at_a_terminal(api, change):
    git(api.directory, "remote", *change)
    api.error("stats", status=3)
    assert api.at_terminal("relabel", "--claim", typing="api").status == 0
    assert project_of(api) == "api"


def test_a_remote_that_is_added_later_is_recorded(machine):
    user = machine.checkout("api")
    user.remember("x")
    git(user.directory, "remote", "add", "origin", REMOTE)
    user.remember("y")
    git(user.directory, "remote", "set-url", "origin", "git@example.com:client/other.git")
    user.error("list", status=3)


def test_a_moved_directory_is_claimed_at_a_terminal_only(api, machine):
    id = api.remember("x")
    moved = User(shutil.copytree(api.directory, machine.directory / "moved"), api.home)
    assert moved.error("relabel", "--claim", status=3, stdin=b"api\n")["code"] == "needs-terminal"
    assert moved.at_terminal("relabel", "--claim", typing="yes").status == 3
    assert moved.at_terminal("relabel", "--claim", "--keep", typing="api").status == 0
    assert moved.recall("x") == api.recall("x") == [id]
    assert moved.at_terminal("relabel", "api", "--claim", typing="api").status == 0
    api.error("recall", "x", status=3)
    assert_clean(moved.brain)


def test_on_a_new_machine_the_recorded_remote_takes_the_name(api, tmp_path):
    id = api.remember("x")
    laptop = User(tmp_path / "laptop", tmp_path / "laptop-home")
    git(tmp_path, "clone", api.brain, laptop.home / "own" / "api")
    laptop.checkout("impostor/api").error("recall", "x", status=3)

    real = laptop.checkout("elsewhere", "https://example.com/team/api")
    assert real.recall("x") == [id]
    real.remember("y")
    laptop.checkout("again", REMOTE).error("recall", "x", status=3)

    fresh = User(tmp_path / "third", tmp_path / "third-home").checkout("z", "https://example.com/team/api")
    assert fresh.json("init")["id"] == api.json("init")["id"]


def test_neither_a_brain_nor_a_home_with_dotfiles_becomes_a_project(api, tmp_path):
    git(tmp_path / "user", "init")
    for directory in (api.brain, tmp_path / "user" / "Downloads"):
        assert User(directory, api.home).error("remember", "x", status=3)["code"] == "no-project"


def test_an_id_of_another_project(machine):
    users = {name: machine.checkout(name) for name in ("a", "b", "own")}
    for name in "ab":
        users[name].text("init", "--shared")
    assert "note" in users["a"].error("retract", users["b"].remember("x"), "--why", "y", status=3)["hint"]
    assert users["a"].error("show", users["own"].remember("x"), status=1)["code"] == "not-found"
    (users["b"].memories / "forged.md").write_text("---\nproject: a\n---\nx")
    assert users["a"].recall("x") == []


@pytest.mark.parametrize(
    "spellings",
    [
        ["git@GitHub.com:a/b.git", "https://u:p@github.com/a/b/", "ssh://git@ssh.github.com:443/a/b", "github.com:a/b"],
        ["git@ssh.dev.azure.com:v3/org/team/repo", "https://org@dev.azure.com/org/team/_git/repo"],
        ["/srv/git/a.git", "file:///srv/git/a", "../git/a.git/"],
    ],
)
def test_spellings_of_a_remote_are_equal(spellings):
    assert len({normalise_remote(url, "/srv/work") for url in spellings}) == 1
    assert normalise_remote(spellings[0] + "2", "/srv/work") != normalise_remote(spellings[0], "/srv/work")


def test_deleting_the_settings_keeps_the_claims(machine):
    user = machine.checkout("api")
    user.remember("x")
    (user.home / "config.yaml").unlink()
    user.remember("y")
    assert sorted(user.titles()) == ["x", "y"]
