"""A brain is an ordinary repository, and people do ordinary things to it."""

import os
import shutil
import subprocess
import time

import pytest
from support.marks import unix_only
from support.repositories import assert_clean, git, plain_clone, tree_of
from support.users import User, settle

from gitbrain.base.durable import remove_tree


def test_a_large_file_that_came_and_went_blocks_nothing(pair, origin, tmp_path):
    here, _ = pair
    plain = plain_clone(origin, tmp_path)
    dump = plain / "projects/api/memories/dump.md"
    dump.parent.mkdir(parents=True)
    for text in ("log line\n" * 200_000, "another\n" * 200_000, None):
        dump.write_text(text) if text else dump.unlink()
        git(plain, "add", "-A")
        git(plain, "commit", "-qm", "dump")
        git(plain, "push", "-q")
        here.text("sync")
    assert not (here.memories / "dump.md").exists()
    assert here.json("doctor")["results"] == []


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_an_incomplete_clone_works_and_sync_completes_it(pair, origin, option):
    here, there = pair
    id = here.remember("first")
    here.text("edit", id, "--body", "edited")
    here.text("sync")
    git(origin, "config", "uploadpack.allowFilter", "true")
    brain = there.brain
    remove_tree(brain)
    git(brain.parent, "clone", "-q", option, f"file://{origin}", brain)
    there.remember("second")
    assert there.json("doctor", "--fix")["results"] == []
    assert "incomplete" in there.at_terminal("--json", "purge", id, "--apply", typing=id).out

    there.text("sync")
    assert [change["verb"] for change in there.json("log", id)["results"]] == ["edit", "remember"]


def test_a_multi_pack_index_of_any_version_is_no_damage(api):
    api.remember("first")
    git(api.brain, "repack", "-qad")
    git(api.brain, "multi-pack-index", "write")
    index = api.brain / ".git/objects/pack/multi-pack-index"
    index.chmod(0o644)
    index.write_bytes(b"MIDX\x02" + index.read_bytes()[5:])
    api.remember("second")
    assert api.json("doctor", "--fix")["results"] == []
    assert len(api.json("log")["results"]) == 2


@unix_only
def test_a_write_waits_for_a_running_git_and_leaves_its_lock(api):
    with api.file(api.remember("first")).open("a") as file:
        file.write("by hand\n")
    identity = ["-c", "user.name=tester", "-c", "user.email=tester@example.com"]
    command = ["git", *identity, "commit", "-qae", "-m", "by hand"]
    with subprocess.Popen(command, cwd=api.brain, env=os.environ | {"GIT_EDITOR": "sleep 3; true"}) as slow:
        while not (api.brain / ".git/index.lock").exists():
            time.sleep(0.01)
        api.remember("second")
    assert slow.returncode == 0
    assert api.subjects()[1] == "by hand"
    assert_clean(api.brain)


@pytest.mark.parametrize("command", [["switch", "-c", "tidy"], ["branch", "-m", "master"]])
def test_sync_refuses_any_branch_but_main(pair, origin, command):
    here, _ = pair
    git(here.brain, *command)
    assert here.error("sync", status=3)["code"] == "side-branch"
    assert git(origin, "branch").split() == ["*", "main"]


def test_nothing_is_stored_on_a_side_branch(api):
    api.remember("first")
    git(api.brain, "switch", "-c", "tidy")
    assert api.error("remember", "second", status=3)["code"] == "side-branch"


@unix_only
def test_sync_outlasts_a_machine_that_keeps_pushing_first(pair, origin, tmp_path):
    here, _ = pair
    plain = plain_clone(origin, tmp_path)
    rival = tmp_path / "receive-pack"
    rival.write_text(f"""#!/bin/sh
unset GIT_DIR; cd {plain}
if [ $(ls | wc -l) -lt 18 ]; then
    echo x > file-$$ && git add . && git -c user.name=a -c user.email=a@example.com commit -qm x && git push -q
fi >&2
exec git-receive-pack "$@"
""")
    rival.chmod(0o755)
    git(here.brain, "config", "remote.origin.receivepack", rival)
    here.remember("mine")
    here.text("sync")
    assert tree_of(origin) == tree_of(here.brain)
    assert len(list(here.brain.glob("file-*"))) > 12
    assert_clean(here.brain)


@pytest.mark.parametrize("has_identity", [True, False])
def test_a_copied_home_and_its_original_both_keep_their_projects(api, origin, tmp_path, has_identity):
    api.remember("kept")
    api.text("remote", "add", origin)
    api.text("sync")
    copy = User(tmp_path / "laptop", shutil.copytree(api.home, tmp_path / "laptop-home"))
    if not has_identity:  # As release 0.1.0 left it.
        (api.home / "identity").rename(tmp_path / "identity")
        (copy.home / "identity").unlink()
    assert copy.at(api.directory).titles() == ["kept"]

    moved = copy.checkout("api", "git@example.com:team/api.git")
    assert moved.at_terminal("relabel", "api", "--claim", typing="api").status == 0
    settle(moved, api)
    assert api.titles() == ["kept"]


def test_a_value_that_does_not_fit_its_field_merges_as_typed(pair):
    here, there = pair
    id = here.json("task", "add", "renew")["id"]
    file = here.file(id)
    file.write_text(file.read_text().replace("title:", "due: 01/02/2027\nanchors: intro\ntitle:"))
    settle(here, there)
    here.text("task", "set", id, "--title", "renew the domain")
    there.text("task", "set", id, "--body", "by card")
    settle(here, there)
    (task,) = here.json("task", "list")["results"]
    assert (task["title"], task["body"]) == ("renew the domain", "by card")
    assert "due: 01/02/2027\nanchors: intro\n" in file.read_text()
