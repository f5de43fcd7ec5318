"""A missing file is no decision to delete."""

import pytest
from support.repositories import assert_clean, git, plain_clone
from support.users import settle

from gitbrain.base.durable import remove_tree

COUNT = 14


@pytest.fixture
def filled(pair):
    here, there = pair
    here.load({"title": f"note {n}", "created": f"202{5 + n % 2}-03-01"} for n in range(COUNT))
    settle(here, there)
    return pair


def files_of(brain):
    return sorted(brain.rglob("note-*.md"))


def rename_the_folder(user):
    user.memories.rename(user.memories.with_name("Memories old"))


def remove_a_month(user):
    remove_tree(user.memories / "2025-03")


def check_out_sparsely(user):
    git(user.brain, "status")
    git(user.brain, "sparse-checkout", "set", "projects/api/memories/2025-03")


def remove_most_files(user):
    for file in files_of(user.brain)[2:]:
        file.unlink()


def empty_the_files(user):
    for file in files_of(user.brain):
        file.write_text("")


def commit_the_removal(user):
    git(user.brain, "rm", "-rq", "projects")
    git(user.brain, "commit", "-qm", "tidy")


ACCIDENTS = [
    rename_the_folder,
    remove_a_month,
    check_out_sparsely,
    remove_most_files,
    empty_the_files,
    commit_the_removal,
]


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_missing_files_are_held_back_and_doctor_returns_them(filled, accident):
    here, there = filled
    accident(here)
    here.text("list")
    here.remember("written meanwhile")
    assert here.error("sync", status=3)["code"] == "deletion-waiting"
    assert here.error("share", "--apply", status=3)["code"] == "files-missing"
    assert "are missing" in here.run("doctor").out

    here.text("doctor", "--fix")
    here.text("sync")
    there.text("sync")
    assert len(here.titles()) == COUNT + 1
    assert len(there.titles()) == COUNT + 1


@pytest.mark.parametrize("accident", [remove_most_files, commit_the_removal])
def test_one_confirmation_deletes_them_everywhere(filled, accident):
    here, there = filled
    accident(here)
    left = here.titles()
    assert here.at_terminal("sync", typing="no").status == 3
    assert here.at_terminal("sync", typing="delete").status == 0
    settle(there, here)
    assert sorted(there.titles()) == sorted(left)
    assert here.json("doctor")["results"] == []


def test_a_few_at_a_time_need_no_confirmation(filled):
    here, there = filled
    for _ in range(4):
        for file in files_of(here.brain)[:2]:
            file.unlink()
        here.text("sync")
    there.text("sync")
    assert len(there.titles()) == COUNT - 8


def test_undoing_an_import_and_moving_a_folder_are_no_accidents(filled):
    here, there = filled
    (here.memories / "2025-03").rename(here.memories / "old")
    settle(here, there)
    assert len(there.titles()) == COUNT
    imported = next(change for change in here.json("log")["results"] if change["verb"] == "import")
    here.text("undo", imported["commit"], "--apply")
    settle(here, there)
    assert there.titles() == []


@pytest.fixture
def thinned(filled, origin, tmp_path):
    """Somebody has removed most of the records on the remote, with plain git."""
    plain = plain_clone(origin, tmp_path)
    git(plain, "rm", "-q", *files_of(plain)[2:])
    git(plain, "commit", "-qm", "oops")
    git(plain, "push", "-q")
    return filled


@pytest.mark.parametrize("is_meant", [False, True])
def test_an_incoming_mass_deletion_waits(thinned, is_meant):
    here, there = thinned
    assert here.error("sync", status=3)["code"] == "deletion-waiting"
    assert len(here.titles()) == COUNT
    assert "removed many records" in here.text("brief")
    assert "would delete 12 records" in here.run("doctor").out
    assert (here.at_terminal("sync", typing="delete") if is_meant else here.run("doctor", "--fix")).status == 0

    settle(here, there)
    assert len(there.titles()) == (2 if is_meant else COUNT)
    assert here.json("doctor")["results"] == []


def test_what_a_plain_pull_took_is_put_back(thinned):
    here, there = thinned
    git(here.brain, "pull", "-q")
    assert "puts them back" in here.run("sync").err
    settle(here, there)
    assert len(there.titles()) == COUNT


def test_a_plain_merge_refuses_a_mass_deletion(thinned):
    here, _ = thinned
    here.remember("mine")
    with pytest.raises(AssertionError, match="gitbrain sync"):
        git(here.brain, "pull", "--no-edit")
    assert len(here.titles()) == COUNT + 1


@pytest.mark.parametrize("command", [["pull", "--rebase"], ["reset", "--hard", "origin/main"]])
def test_plain_git_across_a_purge_keeps_what_was_not_sent(pair, command):
    here, there = pair
    leaked = here.remember("leakcanary")
    settle(here, there)
    there.text("edit", leaked, "--body", "more")
    there.remember("written offline")
    assert here.at_terminal("purge", leaked, "--apply", typing=leaked).status == 0

    git(there.brain, "fetch", "-q")
    git(there.brain, *command)
    settle(there, here)
    assert here.titles() == ["written offline"]
    assert "leakcanary" not in git(there.brain, "log", "--all", "-p")


@pytest.mark.parametrize("pair", [[], ["--shared"]], indirect=True)
@pytest.mark.parametrize("is_pushed", [False, True])
def test_an_index_that_lost_its_project_is_restored(pair, is_pushed):
    here, there = pair
    here.remember("kept")
    settle(here, there)
    brain = here.brain
    index = brain / "index.yaml"
    index.write_text(index.read_text().partition("projects:")[0] + "projects: {}\n")
    if is_pushed:
        git(brain, "commit", "-qam", "oops")
        git(brain, "push", "-q")
        there.text("sync")
        assert there.titles() == ["kept"]
    assert here.error("remember", "x", status=1)["code"] == "index-incomplete"

    here.text("doctor", "--fix")
    assert here.titles() == ["kept"]
    assert_clean(brain)


def test_records_follow_a_name_that_was_changed_in_the_index(api):
    api.remember("kept")
    index = api.brain / "index.yaml"
    index.write_text(index.read_text().replace("name: api", "name: gateway"))
    api.text("doctor", "--fix")
    assert api.titles() == ["kept"]
