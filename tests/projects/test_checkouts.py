"""The many shapes of a git checkout, and which project each is."""

import shutil
import subprocess

import pytest
from support.repositories import commit_file, git

from gitbrain.base.durable import remove_tree

REMOTE = "git@example.com:team/api.git"


def started(user):
    commit_file(user.directory, "a.py", str(user.directory))
    return user


@pytest.mark.parametrize("before", ["commits", "commits after the last write", "no commits", "a plain folder"])
def test_another_history_at_the_path_of_a_project_with_no_remote(machine, before):
    user = machine.at("work") if before == "a plain folder" else machine.checkout("work")
    if before == "commits":
        started(user)
    user.text("init")
    user.remember("canary")
    if before == "commits after the last write":
        assert started(user).titles() == ["canary"]
    remove_tree(user.directory)
    remove_tree(user.home / "state")
    git(machine.directory, "clone", "-q", started(machine.checkout("upstream")).directory, "work")
    assert "canary" not in user.hook("SessionStart")
    assert user.error("list", status=3)["code"] == "remote-changed"
    assert user.at_terminal("relabel", "work", "--claim", typing="work").status == 0
    assert user.titles() == ["canary"]


def test_a_project_with_no_remote_outlasts_changes_to_its_history(machine):
    user = started(machine.checkout("work"))
    user.remember("kept")
    git(user.directory, "commit", "-q", "--amend", "-m", "reworded")
    git(user.directory, "switch", "-q", "--orphan", "pages")
    git(user.directory, "remote", "add", "origin", REMOTE)
    assert user.titles() == ["kept"]


def test_a_plain_folder_where_a_checkout_was_is_not_its_project(api):
    api.remember("canary")
    remove_tree(api.directory / ".git")
    api.error("list", status=3)
    assert api.at_terminal("relabel", "api", "--claim", typing="api").status == 0
    assert api.titles() == ["canary"]


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_a_shorthand_for_the_remote(api, scope):
    api.remember("kept")
    git(api.directory, "config", scope, "url.git@example.com:.insteadOf", "ex:")
    git(api.directory, "remote", "set-url", "origin", "ex:team/api.git")
    assert api.titles() == ["kept"]


def test_a_mirror_does_not_change_a_projects_id(api, machine, tmp_path):
    git(api.directory, "config", "--global", "url.https://mirror.example.net/.insteadOf", "git@example.com:")
    machine.home = tmp_path / "other-home"
    assert machine.checkout("again", REMOTE).json("init")["id"] == api.json("init")["id"]


def test_refs_in_a_reftable(api):
    started(api)
    if subprocess.run(
        ["git", "refs", "migrate", "--ref-format=reftable"], cwd=api.directory, capture_output=True
    ).returncode:
        pytest.skip("needs git 2.46")
    assert api.json("remember", "one")["branch"] is None
    git(api.directory, "switch", "-qc", "side")
    assert api.json("remember", "two")["branch"] == "side"


@pytest.mark.parametrize("first", ["main", "tree"])
def test_a_separate_git_directory(machine, first):
    git(machine.directory, "init", "-q", "--separate-git-dir", "store.git", "main")
    git(started(machine.at("main")).directory, "worktree", "add", "-q", "../tree")
    machine.at(first).remember("kept")
    for name in ("main", "tree"):
        machine.at(name).remember("kept")
        assert machine.at(name).json("list")["results"][0]["repeats"]
    shutil.copy(machine.directory / "main/.git", machine.at("pointer").directory)
    assert machine.at("pointer").titles() == []


def test_work_trees_around_a_bare_repository(machine):
    git(machine.directory, "clone", "-q", "--bare", started(machine.checkout("source")).directory, "app/.bare")
    (machine.directory / "app/.git").write_text("gitdir: ./.bare\n")
    for name in ("one", "two"):
        git(machine.directory / "app", "worktree", "add", "-q", name)
    machine.at("app/one").remember("kept")
    assert machine.at("app/two").titles() == machine.at("app").titles() == ["kept"]


def test_a_moved_work_tree(api, machine):
    git(started(api).directory, "worktree", "add", "-q", "../tree")
    api.remember("kept")
    (machine.directory / "tree").rename(machine.directory / "moved")
    assert machine.at("moved").titles() == ["kept"]
    api.directory.rename(machine.directory / "elsewhere")
    assert machine.at("moved").error("remember", "x", status=3)["code"] == "broken-checkout"


def test_a_submodule_belongs_to_the_project_around_it_until_it_has_its_own(api, machine):
    library = started(machine.checkout("library"))
    git(api.directory, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library.directory, "lib")
    inside = api.at("lib")
    assert inside.json("remember", "outer", "--ref", "a.py")["refs"] == ["lib/a.py"]
    assert api.titles() == ["outer"]
    assert api.checkout("nested").titles() == []
    inside.text("init", "--name", "inner")
    assert inside.titles() == []


def test_an_ignored_directory_under_another_spelling(api, tmp_path):
    """A second mount stands in for a file system that ignores case."""
    client, other = api.at("client"), api.at("CLIENT")
    client.text("ignore")
    script = f'mount --bind "{client.directory}" "{other.directory}" || exit 77; exec gitbrain list'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    done = shutil.which("unshare") and subprocess.run(command, cwd=tmp_path, capture_output=True)
    if not done or done.returncode == 77 or b"unshare:" in done.stderr:
        pytest.skip("needs a mount namespace")
    command[-1] = script.replace("gitbrain", f'gitbrain -C "{other.directory}"')
    assert b"ignored" in subprocess.run(command, capture_output=True).stderr


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("how", [["--ff-only"], ["--no-ff", "--no-edit"], ["--squash"]])
def test_a_memory_of_a_side_branch_is_at_home_once_that_is_merged(api, how, is_deleted):
    main = git(started(api).directory, "branch", "--show-current").strip()
    old = api.remember("The pool is 20")
    git(api.directory, "switch", "-qc", "side")
    new = api.remember("The limit is 50", "--supersedes", old)
    commit_file(api.directory, "b.py")
    git(api.directory, "switch", "-q", main)
    assert api.json("show", new)["other_branch"]["name"] == "side"

    git(api.directory, "merge", "-q", *how, "side")
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "more")
    if is_deleted:
        git(api.directory, "branch", "-qD", "side")
    assert api.json("show", new)["other_branch"] is None
    assert api.recall("pool") == []


def test_an_abandoned_branch_keeps_its_mark(api):
    main = git(started(api).directory, "branch", "--show-current").strip()
    git(api.directory, "switch", "-qc", "side")
    id = api.remember("The limit is 50")
    commit_file(api.directory, "b.py")
    git(api.directory, "switch", "-q", main)
    git(api.directory, "branch", "-qD", "side")
    assert api.json("show", id)["other_branch"]["name"] == "side"


def test_a_side_branchs_memory_says_so_elsewhere_with_what_it_superseded(api):
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "first")
    main = git(api.directory, "branch", "--show-current").strip()
    old = api.remember("The pool is 20")
    git(api.directory, "switch", "-qc", "bigger-pool")
    new = api.remember("The pool is 50", "--supersedes", old)
    assert "branch" not in api.text("recall", "pool")

    git(api.directory, "switch", "-q", main)
    for arguments in (["recall", "pool"], ["brief"], ["show", new]):
        assert f"written on branch bigger-pool, where it supersedes {old} The pool is 20" in api.text(*arguments)
    assert api.recall("20") == api.recall("pool") == [new]
    assert api.json("confirm", new, "--evidence", "merged")["other_branch"] is None
