"""The guards against losing records, and against showing them in the wrong checkout or on the wrong branch."""

import os

import pytest
from support.repositories import commit_file, git, plain_clone
from support.users import settle

from gitbrain.base.durable import remove_tree

COUNT = 24


@pytest.fixture
def filled(pair):
    here, there = pair
    here.load({"title": f"note {n}"} for n in range(COUNT))
    settle(here, there)
    return pair


def note_files(brain):
    return sorted(brain.rglob("note-*.md"))


def assert_held_then_kept(user, other):
    assert user.error("sync", status=3)["code"] == "deletion-waiting"
    user.run("doctor", "--fix")
    settle(user, other)
    assert len(other.titles()) == COUNT


def delete_in_small_hand_edits(user):
    for _ in range(4):
        for file in note_files(user.brain)[:3]:
            file.unlink()
        user.text("doctor", "--fix")


def delete_in_small_commits(brain):
    for file in note_files(brain)[:12]:
        git(brain, "rm", "-q", file)
        git(brain, "commit", "-qm", "tidy")


def test_small_hand_edits_count_together_until_they_are_sent(filled):
    here, there = filled
    delete_in_small_hand_edits(here)
    assert_held_then_kept(here, there)


def test_one_confirmation_covers_all_the_small_deletions(filled):
    here, there = filled
    delete_in_small_hand_edits(here)
    assert "12 records" in here.error("sync", status=3)["message"]
    assert here.at_terminal("sync", typing="delete").status == 0
    settle(there, here)
    assert len(there.titles()) == COUNT - 12


@pytest.mark.parametrize("where", ["here", "remote"])
def test_small_plain_commits_count_together(filled, origin, tmp_path, where):
    here, there = filled
    if where == "here":
        delete_in_small_commits(here.brain)
    else:
        plain = plain_clone(origin, tmp_path)
        delete_in_small_commits(plain)
        git(plain, "push", "-q")
    assert_held_then_kept(here, there)


@pytest.mark.parametrize("is_committed", [False, True])
def test_memories_moved_among_the_tasks_count_as_deleted(filled, is_committed):
    here, there = filled
    memories = here.memories
    ids = set(here.recall("note", "-n", "100"))
    (memories.parent / "tasks").mkdir()
    memories.rename(memories.parent / "tasks/memories")
    if is_committed:
        git(here.brain, "add", "-A")
        git(here.brain, "commit", "-qm", "move")
    assert_held_then_kept(here, there)
    assert set(there.recall("note", "-n", "100")) == ids


@pytest.mark.parametrize("blank", [b"\0" * 300, b"\n", b"\xef\xbb\xbf \r\n"], ids=["zeros", "newline", "bom"])
def test_blank_files_count_as_deleted(filled, blank):
    here, there = filled
    contents = {file: file.read_bytes() for file in note_files(here.brain)}
    for file in contents:
        file.write_bytes(blank)
    assert_held_then_kept(here, there)
    assert {file: file.read_bytes() for file in note_files(here.brain)} == contents


@pytest.mark.parametrize("subject", ["remove [api] old notes", "delete [old] notes"])
def test_a_plain_commit_cannot_pass_for_a_command_or_a_confirmation(filled, origin, tmp_path, subject):
    here, there = filled
    plain = plain_clone(origin, tmp_path)
    git(plain, "rm", "-q", *note_files(plain)[2:])
    git(plain, "commit", "-qm", subject)
    git(plain, "push", "-q")
    assert_held_then_kept(here, there)


@pytest.mark.parametrize("count", [1, 2])
def test_git_rm_may_empty_a_folder(filled, count):
    here, there = filled
    here.load({"title": f"old {n}", "created": "2020-03-01"} for n in range(count))
    settle(here, there)
    git(here.brain, "rm", "-rq", here.memories / "2020-03")
    settle(here, there)
    assert len(there.titles()) == COUNT


def test_a_folder_that_vanishes_with_one_record_is_held_back(filled):
    here, _ = filled
    here.load([{"title": "old", "created": "2020-03-01"}])
    remove_tree(here.memories / "2020-03")
    assert here.error("sync", status=3)["code"] == "deletion-waiting"


def forget_the_roots(user):
    """Leave the claim as a release that noted no root commits would."""
    (mark,) = user.home.glob("own/*/.git/gitbrain/roots-*")
    mark.unlink()


def clone_another(machine):
    upstream = machine.checkout("upstream")
    commit_file(upstream.directory, "other.py")
    git(machine.directory, "clone", "-q", upstream.directory, "work")
    return machine.at("work")


@pytest.mark.parametrize("has_remote", [True, False])
def test_a_clone_made_after_a_claim_with_no_roots_noted_is_refused(machine, monkeypatch, has_remote):
    user = machine.checkout("work")
    commit_file(user.directory, "a.py")
    user.remember("canary")
    forget_the_roots(user)
    remove_tree(user.directory)
    if not has_remote:
        monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    clone_another(machine)
    if not has_remote:
        git(user.directory, "remote", "remove", "origin")
    assert "canary" not in user.hook("SessionStart")
    assert user.error("list", status=3)["code"] == "remote-changed"
    assert user.at_terminal("relabel", "work", "--claim", typing="work").status == 0
    assert user.titles() == ["canary"]


@pytest.mark.parametrize("gets_remote", [True, False])
def test_a_clone_made_before_a_claim_with_no_roots_noted_keeps_its_project(machine, monkeypatch, gets_remote):
    if gets_remote:
        monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    user = clone_another(machine)
    git(user.directory, "remote", "remove", "origin")
    user.remember("kept")
    forget_the_roots(user)
    if gets_remote:
        git(user.directory, "remote", "add", "origin", "git@example.com:team/work.git")
    assert user.titles() == ["kept"]


@pytest.mark.parametrize("has_commit", [True, False])
def test_another_repository_where_a_project_began_before_its_first_commit(machine, has_commit):
    user = machine.checkout("work")
    user.remember("canary")
    remove_tree(user.directory)
    machine.checkout("work")
    if has_commit:
        commit_file(user.directory, "other.py")
    assert "canary" not in user.hook("SessionStart")
    assert user.error("list", status=3)["code"] == "remote-changed"


@pytest.mark.parametrize("change", ["none", "git init again", "excludes edited", "restored to the second"])
def test_a_project_that_began_before_its_first_commit_keeps_its_checkout(machine, change):
    user = machine.checkout("work")
    user.remember("kept")
    if change == "git init again":
        git(user.directory, "init", "-q")
    elif change == "excludes edited":
        (user.directory / ".git/info/exclude").write_text("*.log\n")
    elif change == "restored to the second":
        for path in user.directory.rglob("*"):
            os.utime(path, (int(path.stat().st_mtime),) * 2)
    commit_file(user.directory, "a.py")
    assert user.titles() == ["kept"]


SHORTHAND = '[url "git@example.com:"]\ninsteadOf = ex:\n'


@pytest.fixture
def shortened(api):
    """A project whose remote is now spelled with a shorthand that nothing defines yet."""
    api.remember("kept")
    git(api.directory, "remote", "set-url", "origin", "ex:team/api.git")
    return api


@pytest.mark.parametrize(
    "section", ["include", 'includeIf "gitdir:api/"', 'includeIf "hasconfig:remote.*.url:ex:*/**"']
)
def test_a_shorthand_in_an_included_file_follows_that_file(shortened, tmp_path, section):
    (tmp_path / "user/.gitconfig").write_text(f'[{section}]\n\tpath = "~/my work.inc" # work\n')
    (tmp_path / "user/my work.inc").write_text("[include] path = urls.inc\n")
    assert shortened.error("list", status=3)["code"] == "remote-changed"
    (tmp_path / "user/urls.inc").write_text(SHORTHAND)
    assert shortened.titles() == ["kept"]
    (tmp_path / "user/urls.inc").write_text(SHORTHAND.replace("example.com", "example.net"))
    assert shortened.error("list", status=3)["code"] == "remote-changed"


def test_a_shorthand_holds_only_while_its_condition_does(shortened, tmp_path):
    (tmp_path / "user/.gitconfig").write_text('[includeIf "onbranch:work"]\npath = urls.inc\n')
    (tmp_path / "user/urls.inc").write_text(SHORTHAND)
    assert shortened.error("list", status=3)["code"] == "remote-changed"
    git(shortened.directory, "switch", "-qc", "work")
    assert shortened.titles() == ["kept"]


def test_git_is_asked_about_conditional_includes_once(shortened, tmp_path):
    (tmp_path / "user/.gitconfig").write_text('[includeIf "gitdir:api/"]\npath = urls.inc\n')
    (tmp_path / "user/urls.inc").write_text(SHORTHAND)
    without_git = {"PATH": ""}
    assert shortened.process("list", env=without_git).status == 3
    assert "kept" in shortened.process("list").out
    assert "kept" in shortened.process("list", env=without_git).out


def marked_branch(user, id):
    return (user.json("show", id)["other_branch"] or {}).get("name")


@pytest.mark.parametrize("is_merged", [True, False])
def test_the_branch_mark_after_a_work_tree_is_removed(api, machine, is_merged):
    commit_file(api.directory, "a.py")
    tree = machine.at("tree")
    git(api.directory, "worktree", "add", "-qb", "side", tree.directory)
    commit_file(tree.directory, "b.py")
    id = tree.remember("The flag is on")
    if is_merged:
        git(api.directory, "merge", "-q", "--squash", "side")
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "Flag")
    git(api.directory, "worktree", "remove", tree.directory)
    git(api.directory, "branch", "-qD", "side")
    assert marked_branch(api, id) == (None if is_merged else "side")


def test_the_branch_mark_on_a_machine_that_never_had_the_branch(pair):
    here, there = pair
    commit_file(here.directory, "a.py")
    main = git(here.directory, "branch", "--show-current").strip()
    git(here.directory, "switch", "-qc", "side")
    commit_file(here.directory, "b.py")
    merged = here.remember("The flag is on")
    git(here.directory, "switch", "-qc", "stacked")
    unmerged = here.remember("The limit is 50")
    settle(here, there)
    git(there.directory, "pull", "-q", here.directory, main)
    assert marked_branch(there, merged) == "side"
    git(here.directory, "switch", "-q", main)
    git(here.directory, "merge", "-q", "side")
    git(there.directory, "pull", "-q", here.directory, main)
    assert marked_branch(there, merged) is None
    assert marked_branch(there, unmerged) == "stacked"


def test_a_branch_tip_that_is_no_commit_id_is_ignored(api):
    commit_file(api.directory, "a.py")
    (api.memories / "flag.md").write_text("---\nid: flag\nbranch: side\nbranch_tip: HEAD\n---\nThe flag is on\n")
    assert marked_branch(api, "flag") == "side"
