import os
import subprocess
import time

import pytest
from support.faults import at_each_step
from support.marks import shared
from support.repositories import assert_clean, bare_repository, git, plain_clone, tree_of
from support.users import User, second_machine, settle


def test_an_own_brain_never_reaches_the_shared_remote(api, origin, tmp_path):
    api.remember("owncanary")
    api.remember("for all", "--global")
    hush = api.at("..").project("hush", "--shared", "--private")
    api.text("remote", "add", origin, "--shared")
    held = api.run("sync", "--all")
    result = api.at_terminal("sync", "--all", typing="hush")
    assert "[api] has no remote" in result.out
    assert "1 global record" in result.err
    assert "private" in result.err
    assert "hush" not in held.out + held.err
    assert "first push" not in hush.run("sync").err
    assert api.error("remote", "add", f"file://{origin}", status=3)["code"] == "remote-in-use"

    elsewhere = User(tmp_path / "b", tmp_path / "b-home").project("api")
    elsewhere.remember("owncanary")
    elsewhere.text("remote", "add", origin)
    assert elsewhere.error("sync", status=3)["code"] == "wrong-remote"
    assert "owncanary" not in git(origin, "log", "--all", "-p")


def test_a_remote_that_holds_code_or_another_project_is_refused(pair, origin, tmp_path):
    code = User(tmp_path / "code", tmp_path).checkout(".")
    (code.directory / "main.py").write_text("x")
    git(code.directory, "add", "-A")
    git(code.directory, "commit", "-m", "code")
    web = User(tmp_path / "b", tmp_path / "b-home").project("web")
    for url in (code.directory, origin):
        web.text("remote", "add", url)
        assert web.error("sync", status=3)["code"] == "wrong-remote"
        web.text("remote", "remove")
    assert web.json("remote", "list")["results"] == []


def test_the_template_gives_own_brains_their_remotes(api, tmp_path):
    api.remember("x")
    target = bare_repository(tmp_path / "api-brain.git")
    api.error("config", "set", "remote-template", "no-placeholder", status=2)
    api.text("config", "set", "remote-template", tmp_path / "{project}-brain.git")
    api.text("sync", "--all")
    assert tree_of(target) == tree_of(api.brain)


def test_a_teammates_records_are_untrusted(pair):
    here, there = pair
    there.text("config", "set", "author", "teammate")
    there.remember("signed")
    (there.memories / "unsigned.md").write_text("unsigned")
    settle(there, here)
    assert [entry["untrusted"] for entry in here.json("list")["results"]] == [True, True]


@pytest.mark.parametrize("how", ["branch deleted", "replaced", "reset", "all removed", "records removed"])
def test_a_remote_that_lost_its_history_deletes_nothing(pair, origin, tmp_path, how):
    here, _ = pair
    for title in "ab":
        here.remember(title)
    here.text("sync")
    plain = plain_clone(origin, tmp_path)
    if how == "branch deleted":
        git(origin, "update-ref", "-d", "refs/heads/main")
    elif how == "reset":
        git(origin, "update-ref", "refs/heads/main", "main~2")
    else:
        git(plain, "checkout", "-q", *(["--orphan", "new"] if how == "replaced" else []))
        git(plain, "rm", "-rqf", "." if how == "all removed" else "projects")
        git(plain, "commit", "-m", "gone")
        git(plain, "push", "-qf", "origin", "HEAD:main")
    settle(*pair)
    assert sorted(here.titles()) == ["a", "b"]


@pytest.mark.parametrize("what", ["format", "symlink", "submodule", "..", ".GIT", "a\\b"])
def test_what_is_unsafe_or_newer_is_refused_before_anything_changes(pair, origin, tmp_path, what):
    here, _ = pair

    def plumb(*arguments, text):
        done = subprocess.run(["git", "-C", origin, *arguments], input=text.encode(), capture_output=True)
        return done.stdout.decode().strip()

    blob = plumb("hash-object", "-w", "--stdin", text="format: 2\n")
    inner = plumb("mktree", text=f"100644 blob {blob}\tescaped\n")
    entries = {"format": f"100644 blob {blob}\tindex.yaml", "symlink": f"120000 blob {blob}\tlink"}
    entries["submodule"] = f"160000 commit {'1' * 40}\tmodule"
    kept = [line for line in git(origin, "ls-tree", "main").splitlines() if what != "format" or "index" not in line]
    tree = plumb("mktree", text="\n".join([*kept, entries.get(what, f"040000 tree {inner}\t{what}"), ""]))
    git(origin, "update-ref", "refs/heads/main", git(origin, "commit-tree", tree, "-p", "main", "-m", "x").strip())
    before = tree_of(here.brain)
    code = "newer-format" if what == "format" else "unsafe-remote"
    fresh = User(tmp_path / "c", tmp_path / "c-home")
    assert here.error("sync", status=3)["code"] == fresh.error("clone", origin, status=3)["code"] == code
    assert tree_of(here.brain) == before
    assert not list(tmp_path.rglob("escaped"))
    assert_clean(here.brain)


def test_a_file_with_a_secret_is_neither_sent_nor_overwritten(pair, origin):
    here, there = pair
    id = here.remember("x")
    settle(*pair)
    there.text("edit", id, "--body", "theirs")
    there.text("sync")
    here.file(id).write_text(here.file(id).read_text() + "DB_PASSWORD=hunter22")
    assert here.error("sync", status=3)["code"] == "uncommitted"
    assert "hunter22" in here.file(id).read_text()
    assert "hunter22" not in git(origin, "log", "-p")


@shared
def test_plain_git_pull_and_push(pair):
    here, there = pair
    id = here.remember("X")
    settle(*pair)
    here.text("edit", id, "--title", "here", "--tag", "a")
    here.text("relabel", "gateway")
    git(here.brain, "push", "-q")
    there.text("edit", id, "--title", "there")
    there.remember("added")
    git(there.brain, "pull", "-q", "--no-edit")
    git(there.brain, "push", "-q")
    assert there.json("show", id)["tags"] == ["a"]
    assert len(there.json("conflicts")["results"]) == 1

    settle(*pair)
    assert len(here.titles()) == 2
    here.text("share", "--off", "--apply")
    git(here.home / "shared", "push", "-q")
    git(there.home / "shared", "pull", "-q")
    assert len(there.titles()) == 2
    assert there.brain.name == "gateway"


def test_machines_that_sync_at_once_all_get_through(pair, origin, tmp_path):
    users = [*pair, *(second_machine(tmp_path / name, origin) for name in "cd")]
    for number, user in enumerate(users):
        user.remember(f"note {number}")
    processes = [user.spawn("sync") for user in users]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    settle(*users)
    assert len(users[0].titles()) == 4


def test_a_kill_at_each_step_of_a_sync(pair, origin):
    here, there = pair
    id = here.remember("X")
    settle(*pair)
    there.text("edit", id, "--tag", "theirs")
    there.remember("new")
    there.text("sync")
    here.text("edit", id, "--body", "mine")
    start = git(origin, "rev-parse", "main").strip()
    for _ in at_each_step(here, "kill", "sync"):
        assert here.json("show", id)["body"] == "mine"
        assert_clean(here.brain)
        here.text("sync")
        assert here.json("show", id)["tags"] == ["theirs"]
        assert tree_of(origin) == tree_of(here.brain)
        git(origin, "update-ref", "refs/heads/main", start)


def test_the_brief_says_when_changes_have_waited(pair):
    here, _ = pair
    here.remember("x")
    assert "waited" not in here.text("brief")
    os.utime(here.brain / ".git/gitbrain/unsent", (time.time() - 3.5 * 86400,) * 2)
    assert "waited 3 days" in here.text("brief")
    here.text("sync")
    assert "waited" not in here.text("brief")


def test_a_second_remote_is_asked_for_and_fails_by_itself(pair, origin, tmp_path):
    here, there = pair
    second, missing = bare_repository(tmp_path / "second.git"), tmp_path / "missing.git"
    assert here.error("remote", "add", second, status=3)["code"] == "has-remote"
    assert "needs no name" in here.error("remote", "add", "origin", second, status=2)["message"]

    for url in (missing, second):
        here.text("remote", "add", url, "--also")
    here.remember("news")
    result = here.run("sync")
    assert result.status == 1
    assert f"did not sync with {missing}" in result.out
    assert f"sent to {second}" in result.out
    assert tree_of(second) == tree_of(origin) == tree_of(here.brain)
    assert "failed" in here.text("brief")
    there.error("clone", second, status=3)
    assert len(there.json("remote", "list")["results"]) == 1


def test_sync_tells_of_whatever_it_sends(api, origin):
    api.text("share", "--apply")
    hush, _ = api.at("..").project("hush", "--shared", "--private"), api.at("..").project("web", "--shared")
    api.text("remote", "add", origin, "--shared")
    api.at_terminal("sync", typing="hush")
    for user, command, said in (
        (api, ["note", "web", "hello"], "notes 1 added"),
        (hush, ["remember", "x"], "other projects 1 added"),
        (api, ["describe", "--does", "serves"], "project list 1 changed"),
    ):
        user.text(*command)
        assert said in api.text("sync", "--dry-run")
        assert said in api.text("sync")
        assert "in step" in api.text("sync")
