import json
import sys

import pytest
from support.repositories import assert_clean, bare_repository, commit_file, git
from support.teams import all_objects, cloned, person, push_code, start_team
from support.users import settle, wait_for_the_worker

from gitbrain.base.durable import remove_tree

POOL = "The pool is capped at 20"


def store_personal(user, canary):
    said = user.json("capture", f"No, {canary} is wrong")["id"]
    trait = user.json("whoami", "--observe", f"mood={canary}", "--evidence", canary)["id"]
    return said, trait, user.json("secret", "set", canary.upper(), stdin=b"hunter2222")["id"]


def joined(user, *options):
    user.text("init", "--join", *options)
    return user


def test_from_a_clone_to_an_answer_in_two_commands(newcomer, code):
    mate = newcomer()
    assert "gitbrain init --join" in mate.hook("SessionStart")
    assert not (mate.home / "own").exists()
    assert f"branch gitbrain of {code}" in mate.text("init", "--join")
    assert POOL in mate.prompt("why is the pool capped at 20?")
    assert "--join" not in mate.text("brief")


def test_only_the_brains_branch_moves(owner, code):
    owner.remember(POOL)
    start_team(owner, code)
    git(code, "tag", "v1", "main")
    main = git(code, "rev-parse", "main")
    assert "Whoever can read that repository's code can then read the brain" in owner.run("sync").err
    id = owner.remember("purgecanary")
    owner.text("sync")
    assert owner.at_terminal("purge", id, "--apply", typing=id).status == 0
    assert git(code, "for-each-ref", "--format=%(refname:short)").split() == ["gitbrain", "main", "v1"]
    assert git(code, "rev-parse", "main") == main
    assert "purgecanary" not in git(code, "log", "-p", "gitbrain")
    assert "codecanary" not in all_objects(owner.brain)


def test_plain_git_keeps_to_the_branch_too(owner, newcomer, code):
    mate = joined(newcomer())
    mate.remember("From a teammate")
    git(mate.brain, "push", "-q")
    git(owner.brain, "pull", "-q")
    assert "From a teammate" in owner.titles()
    assert git(code, "ls-tree", "--name-only", "main").split() == ["app.py", "brain.json"]


def test_a_branch_that_the_checkout_knows_as_code_is_refused_at_once(owner, code):
    assert owner.error("remote", "add", code, "--branch", "main", "--team", status=3)["code"] == "wrong-remote"
    assert owner.error("remote", "add", code, "--team", status=3)["code"] == "wrong-remote"
    assert git(owner.directory, "status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["app.py", "README.md", "index.yaml"])
def test_a_branch_that_turns_out_to_hold_code_is_refused(api, origin, name):
    commit_file(api.directory, name, "apiVersion: v1")
    git(api.directory, "push", "-q", origin, "HEAD:refs/heads/pages")
    before = git(origin, "rev-parse", "pages")
    api.text("remote", "add", origin, "--branch", "pages")
    assert "has code on its branch pages" in api.error("sync", status=3)["message"]
    assert git(origin, "rev-parse", "pages") == before


def test_code_that_was_merged_into_the_brains_branch_is_refused(owner, newcomer):
    git(owner.directory, "fetch", "-q")
    git(owner.directory, "merge", "-q", "--allow-unrelated-histories", "-m", "oops", "origin/gitbrain")
    git(owner.directory, "push", "-q", "origin", "HEAD:gitbrain")
    assert owner.error("sync", status=3)["code"] == "wrong-remote"


@pytest.mark.parametrize("branch", ["", "-f", "a b", "a..b", "a*", "HEAD", "a:main"])
def test_a_branch_needs_a_name_that_git_takes(api, origin, branch):
    assert api.error("remote", "add", origin, f"--branch={branch}", status=2)["code"] == "bad-branch"


def test_two_brains_share_a_repository_only_on_two_branches(api, origin):
    other = api.at("..").project("other")
    api.text("remote", "add", origin, "--branch", "one")
    assert other.error("remote", "add", origin, "--branch", "one", status=3)["code"] == "remote-in-use"
    assert other.error("remote", "add", origin, status=3)["code"] == "remote-in-use"
    assert other.json("remote", "add", origin, "--branch", "two")["branch"] == "two"


def test_the_file_keeps_other_keys_and_never_holds_a_password(api):
    file = api.directory / "brain.json"
    file.write_text('{"other": 1}')
    api.text("remote", "add", "https://me:hunter2@example.com/team/brain.git", "--team")
    assert json.loads(file.read_text()) == {
        "project": "api",
        "remote": "https://example.com/team/brain.git",
        "other": 1,
    }


def test_a_clone_alone_reaches_no_remote(newcomer, tmp_path, monkeypatch):
    mate = newcomer()
    mate.text("config", "set", "auto-sync", "true")
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    mate.hook("SessionStart")
    mate.remember("Mine alone")
    mate.hook("SessionEnd")
    mate.text("sync")
    wait_for_the_worker(mate)
    assert "-pack" not in (tmp_path / "trace").read_text()


def test_what_was_stored_before_joining_waits_for_a_sync_that_is_seen(owner, newcomer, code):
    mate = newcomer()
    mate.remember("earlycanary")
    store_personal(mate, "earlywords")
    mate.text("config", "set", "auto-sync", "true")
    assert mate.json("init", "--join")["unsent"]
    mate.remember("Later")
    assert "first push" in mate.hook("SessionStart")
    wait_for_the_worker(mate)
    assert "earlycanary" not in all_objects(code)
    assert "The first push" in mate.run("sync").err
    wait_for_the_worker(mate)
    settle(owner, mate)
    assert sorted(owner.titles()) == ["Later", POOL, "earlycanary"]
    assert "earlywords" not in all_objects(code).lower()


def test_trust_is_given_on_one_machine_and_can_be_taken_back(newcomer):
    def is_untrusted(user):
        return user.json("list")["results"][0]["untrusted"]

    mate, wary = joined(newcomer(), "--trust"), newcomer("wary")
    mate.text("sync")
    assert not is_untrusted(mate)
    assert not mate.json("log")["results"][0]["untrusted"]
    assert is_untrusted(joined(wary))
    assert is_untrusted(joined(mate, "--no-trust"))


def test_trust_on_adding_a_remote(owner, newcomer, code):
    mate = joined(newcomer())
    id = mate.remember("From a teammate")
    settle(mate, owner)
    assert owner.json("show", id)["untrusted"]
    owner.text("remote", "add", code, "--branch", "gitbrain", "--trust")
    assert not owner.json("show", id)["untrusted"]


def test_words_traits_and_secrets_stay_on_each_machine(owner, newcomer, code):
    mate = joined(newcomer())
    store_personal(owner, "ownerwords")
    store_personal(mate, "matewords")
    mate.text("whoami", "--observe", "mood=matewords", "--evidence", "again matewords")
    mate.text("doctor", "--fix")
    git(mate.brain, "add", "-A")
    settle(owner, mate)
    assert [name for name in ("ownerwords", "matewords") if name in all_objects(code).lower()] == []
    assert "matewords" not in all_objects(mate.brain).lower()
    assert mate.titles("utterances") == ["No, matewords is wrong"]
    assert owner.process("secret", "run", "OWNERWORDS", "--", sys.executable, "-c", "").status == 0
    assert mate.json("doctor")["ok"]


def test_those_that_history_holds_are_named_and_kept_back(owner, code):
    ids = store_personal(owner, "oldwords")
    owner.remember(POOL)
    added = start_team(owner, code)
    preview = owner.run("sync", "--dry-run").err
    assert [id for id in ids if id in added and id in preview] == list(ids)
    owner.text("sync")
    assert "oldwords" not in all_objects(code).lower()
    assert owner.titles("utterances") == ["No, oldwords is wrong"]
    assert owner.titles() == [POOL]
    assert owner.json("doctor")["ok"]
    assert_clean(owner.brain)


def test_those_that_the_remote_has_already_are_named_and_get_no_newer_version(owner, code):
    owner.text("remote", "add", code, "--branch", "gitbrain")
    ids = store_personal(owner, "oldwords")
    assert "They are sent too" in owner.run("sync").err
    assert ids[0] in start_team(owner, code)
    owner.text("whoami", "--observe", "mood=oldwords", "--evidence", "newevidence")
    owner.text("sync")
    assert "newevidence" not in all_objects(code)
    assert "newevidence" in owner.text("whoami")


def test_one_that_plain_git_was_forced_to_commit_is_still_kept_back(owner, newcomer, code):
    owner.text("capture", "forcedwords")
    git(owner.brain, "add", "-f", "projects")
    git(owner.brain, "commit", "-qm", "everything")
    owner.text("sync")
    assert "forcedwords" not in all_objects(code)
    assert owner.titles("utterances") == ["forcedwords"]


def test_they_follow_a_rename_on_either_machine(owner, newcomer, code):
    mate = joined(newcomer())
    for user in (owner, mate):
        user.text("capture", "keptwords")
    owner.text("relabel", "store")
    settle(owner, mate)
    assert [user.titles("utterances") for user in (owner, mate)] == [["keptwords"]] * 2
    assert "keptwords" not in all_objects(code)


def test_undo_takes_back_a_capture_and_not_the_commit_before_it(owner, newcomer, in_session):
    owner.text("capture", "first")
    owner.text("undo", "--apply")
    in_session("s")
    owner.text("capture", "second")
    owner.text("undo", "--session", "s", "--apply")
    assert owner.titles("utterances") == []
    owner.text("secret", "set", "KEY", stdin=b"hunter2222")
    assert owner.error("undo", "--apply", status=2)["code"] == "ambiguous-change"
    assert owner.titles() == [POOL]


def test_a_teams_brain_has_one_remote(owner, newcomer, origin):
    assert owner.error("remote", "add", origin, "--also", status=3)["code"] == "has-remote"


def test_a_strangers_file_cannot_lead_another_project_to_its_remote(owner, newcomer, code, tmp_path):
    mine = cloned(person(tmp_path, "victim"), code)
    mine.remember("victimcanary")
    stranger = mine.at("..").checkout("stranger", "https://example.com/stranger")
    (stranger.directory / "brain.json").write_text(
        json.dumps({"project": "x", "remote": str(code), "branch": "gitbrain"})
    )
    assert stranger.error("init", "--join", status=3)["code"] == "needs-terminal"
    assert mine.json("remote", "list")["results"] == []
    assert stranger.titles() == []


@pytest.mark.parametrize("url", ["ext::sh -c id", "fd::7", "helper://x", "{home}/own/api"])
def test_the_file_cannot_choose_a_program_or_a_brain_in_the_home(api, url):
    stranger = api.at("..").checkout("stranger", "https://example.com/stranger")
    (stranger.directory / "brain.json").write_text(json.dumps({"project": "x", "remote": url.format(home=api.home)}))
    assert stranger.error("init", "--join", status=3)["code"] == "bad-url"


def test_a_copy_of_a_template_joins_its_team_only_at_a_terminal(newcomer):
    copy = newcomer()
    git(copy.directory, "remote", "set-url", "origin", "https://example.com/client/shop")
    assert copy.error("init", "--join", status=3)["code"] == "needs-terminal"
    assert not (copy.home / "own").exists()
    assert copy.at_terminal("init", "--join", typing="shop").status == 0
    assert copy.titles() == [POOL]


def test_a_private_project_is_joined_only_at_a_terminal(owner, newcomer):
    owner.text("private")
    owner.text("sync")
    assert newcomer().error("init", "--join", status=3)["code"] == "needs-terminal"


def test_a_project_shared_in_place_is_found_by_its_owner_alone(owner, newcomer):
    mate = joined(newcomer())
    elsewhere, mates_other = (user.at("..").project("other") for user in (owner, mate))
    owner.text("share", "--in-place")
    assert elsewhere.recall("pool", "--all-projects") == []
    owner.text("share", "--in-place", "--apply")
    id = mate.remember("Refunds are rounded down")
    settle(mate, owner)
    assert elsewhere.recall("refunds", "--all-projects") == [id]
    assert elsewhere.recall("refunds") == []
    assert mates_other.recall("refunds", "--all-projects") == []
    owner.text("share", "--off", "--apply")
    assert elsewhere.recall("refunds", "--all-projects") == []


def test_throwaway_homes_leave_the_index_as_it_is(owner, newcomer, code):
    before = git(code, "show", "gitbrain:index.yaml")
    for number in range(3):
        sandbox = newcomer(f"sandbox{number}")
        if number == 1:
            sandbox.remember("Stored before joining")
        sandbox.text(*(["clone", code, "--branch", "gitbrain"] if number == 2 else ["init", "--join"]))
        sandbox.remember(f"Learned in sandbox {number}")
        sandbox.text("sync")
        assert cloned(sandbox.at(".."), code, "again").error("list", status=3)["code"] == "name-claimed"
    assert git(code, "show", "gitbrain:index.yaml") == before


def test_the_end_of_a_session_starts_a_last_sync(newcomer, code):
    sandbox = joined(newcomer())
    sandbox.remember("lastcanary")
    sandbox.hook("SessionEnd")
    wait_for_the_worker(sandbox)
    assert "lastcanary" not in all_objects(code)
    sandbox.text("config", "set", "auto-sync", "true")
    assert sandbox.hook("SessionEnd") == ""
    wait_for_the_worker(sandbox)
    assert "lastcanary" in all_objects(code)


def test_a_sandbox_that_cannot_push_sends_its_memories_with_the_code(owner, newcomer, code):
    sandbox = joined(newcomer())
    assert sandbox.json("export", "--bundle", "new.jsonl", "--unsent")["entries"] == 0
    (code / "hooks/update").write_text('#!/bin/sh\ntest "$1" != refs/heads/gitbrain\n')
    (code / "hooks/update").chmod(0o755)
    sandbox.remember("Learned in the sandbox")
    assert sandbox.error("sync", status=1)["code"] == "push-failed"
    assert sandbox.json("export", "--bundle", "new.jsonl", "--unsent")["entries"] == 1
    push_code(sandbox)
    remove_tree(sandbox.home)
    git(owner.directory, "pull", "-q")
    owner.text("import", "new.jsonl")
    assert sorted(owner.titles()) == ["Learned in the sandbox", POOL]


def test_a_repository_of_its_own_serves_a_team_too(owner, code, tmp_path):
    owner.remember(POOL)
    owner.text("remote", "add", bare_repository(tmp_path / "brain.git"), "--team")
    owner.text("sync")
    push_code(owner)
    assert joined(cloned(person(tmp_path, "mate"), code)).titles() == [POOL]


def test_plain_git_push_cannot_send_what_history_held(owner, code):
    (id, *_) = store_personal(owner, "oldwords")
    start_team(owner, code)
    git(owner.brain, "push", "-q")
    assert "oldwords" not in all_objects(code).lower()
    assert owner.at_terminal("purge", id, "--apply", typing=id).status == 0
    assert "No, oldwords" not in all_objects(owner.brain)


def test_one_who_adds_the_teams_remote_by_hand_keeps_their_words_too(newcomer, code):
    mate = newcomer()
    ids = store_personal(mate, "matewords")
    mate.text("remote", "add", "origin", "--branch", "gitbrain")
    assert ids[0] in mate.run("sync").err
    assert "matewords" not in all_objects(code).lower()


def test_so_does_one_whose_remote_has_since_become_a_teams(pair, origin):
    here, there = pair
    there.text("capture", "unsentwords")
    here.text("remote", "add", origin, "--team")
    settle(here, there)
    assert "unsentwords" not in all_objects(origin)
    assert there.titles("utterances") == ["unsentwords"]


def test_a_team_that_moves_its_brain_is_followed(owner, newcomer, origin):
    mate = joined(newcomer())
    owner.text("remote", "remove")
    owner.text("remote", "add", origin, "--team")
    owner.text("sync")
    push_code(owner)
    git(mate.directory, "pull", "-q")
    assert "now names another remote" in mate.text("sync")
    mate.text("remote", "remove")
    assert "another remote" not in joined(mate).text("brief")


def test_a_second_checkout_does_not_hold_back_a_brain_that_syncs_already(owner, newcomer, code):
    owner.remember("Not sent yet")
    assert not cloned(owner.at(".."), code, "second").json("init", "--join")["unsent"]


def test_a_bare_undo_leaves_a_teammates_change(owner, newcomer):
    mate = joined(newcomer())
    assert mate.error("undo", "--apply", status=2)["code"] == "ambiguous-change"


def test_a_branch_that_cannot_be_beside_another_is_no_race(owner, code):
    owner.text("remote", "add", code, "--branch", "main/brain")
    assert "cannot create" in owner.error("sync", status=1)["message"]
