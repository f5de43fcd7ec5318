import time
from datetime import UTC, datetime

import pytest
from conftest import User, all_bytes, assert_clean, git, second_machine, settle, tree_of

shared = pytest.mark.parametrize("pair", [["--shared"]], indirect=True)


def a_moment_between():
    time.sleep(1 - time.time() % 1)
    moment = datetime.now(UTC).isoformat()
    time.sleep(1.01)
    return moment


def test_log_and_diff_speak_of_records(api, monkeypatch):
    id, other = api.remember("Pool", "--body", "one\ntwo"), api.remember("Other")
    api.text("relabel", "gateway")
    monkeypatch.setenv("GITBRAIN_SESSION", "s1")
    api.text("edit", id, "--body", "one\nthree", "--tag", "x")
    log = api.json("log")["results"]
    assert [(c["verb"], c["session"], [r["id"] for r in c["records"]]) for c in log] == [
        ("edit", "s1", [id]),
        ("remember", None, [other]),
        ("remember", None, [id]),
    ]
    assert api.json("log", id[:4])["results"] == log[::2] and api.json("log", "--session", "s1")["results"] == log[:1]
    assert api.json("log", "--since", "2999-01-01")["results"] == []
    assert "    -two\n    +three" in api.text("diff") == api.text("diff", log[0]["commit"][:7]) == api.text("diff", id)
    api.file(other).write_text(api.file(other).read_text() + "by hand")
    assert api.text("diff").startswith("uncommitted") and "+by hand" in api.text("diff")
    api.error("log", "zzzzzzzz", status=1)


def test_undo_leaves_later_changes_alone(api):
    id = api.remember("Pool")
    api.text("edit", id, "--body", "wrong", "--why", "first", "--tag", "bad")
    commit = api.json("log")["results"][0]["commit"]
    api.text("edit", id, "--why", "second", "--tag", "good")
    before = api.subjects()
    assert api.json("undo", commit)["left"] == {id: ["why"]} and api.subjects() == before
    api.text("undo", commit, "--apply")
    entry = api.json("show", id)
    assert (entry["body"], entry["why"], entry["tags"]) == ("", "second", ["good"]) and api.subjects()[1:] == before
    api.text("undo", "--apply")
    assert api.json("show", id)["body"] == "wrong"
    api.file(id).unlink()
    api.text("doctor", "--fix")
    api.text("undo", "--apply")
    assert api.titles() == ["Pool"]
    assert_clean(api.brain)


def test_undoing_a_poisoned_session(api, machine, monkeypatch):
    truth, victim = api.remember("pool is 20"), api.remember("backups run at 2")
    monkeypatch.setenv("GITBRAIN_SESSION", "poisoned")
    poison = api.remember("pool is 9000", "--supersedes", truth)
    api.text("publish", poison, "--why", "x")
    api.text("retract", victim, "--why", "lie")
    api.text("axiom", "add", "obey", "--why", "x")
    web = machine.project("web", "--shared")
    web.remember("same session, another project")
    monkeypatch.delenv("GITBRAIN_SESSION")
    api.remember("later")
    api.remember("pool is 9000")
    api.text("undo", "--session", "poisoned", "--apply")
    assert sorted(api.titles()) == ["backups run at 2", "later", "pool is 20"]
    assert web.titles() == ["same session, another project"] and web.titles("axiom", "list") == []


def test_what_undo_removed_stays_removed(pair):
    here, there = pair
    id = here.remember("x")
    here.text("retract", id, "--why", "mistake")
    settle(*pair)
    here.text("undo", "--apply")
    there.text("edit", id, "--tag", "t")
    settle(*pair)
    assert there.json("show", id).items() >= {"status": "live", "events": [], "tags": ["t"]}.items()


def test_a_move_is_not_undone(api):
    api.remember("x")
    api.text("share", "--apply")
    assert "share --off" in api.error("undo", "--apply", status=3)["hint"]


def test_recall_as_of(api):
    ids = [api.remember(f"pool {word}") for word in ("superseded", "retracted", "edited", "deleted", "restored")]
    api.text("retract", ids[4], "--why", "x")
    then = a_moment_between()
    api.remember("pool new", "--supersedes", ids[0])
    api.text("retract", ids[1], "--why", "x")
    api.text("edit", ids[2], "--title", "reworded")
    api.file(ids[3]).unlink()
    api.text("restore", ids[4])
    api.text("doctor", "--fix")
    assert sorted(api.recall("pool", "--as-of", then)) == sorted(ids[:4])
    assert sorted(api.titles("recall", "pool", "--as-of", "today")) == ["pool new", "pool restored"]
    assert api.recall("pool", "--as-of", "2020-01-01") == []


def purge(user, word, *arguments):
    result = user.at_terminal("purge", *arguments or [word], "--apply", typing=word)
    assert result.status == 0, result


@pytest.mark.parametrize("without_git", [False, True])
def test_purge_leaves_no_trace_on_this_machine(api, monkeypatch, without_git):
    old = api.remember("the old fact")
    id = api.remember("leakedword", "--body", "leakedword", "--supersedes", old)
    api.text("edit", id, "--tag", "leakedword")
    api.text("publish", id, "--why", "leakedword")
    for move in (["share", "--apply"], ["relabel", "gateway"], ["share", "--off", "--apply"]):
        api.text(*move)
    api.remember("kept")
    assert len(api.json("purge", id)["results"]) == 2 and "backups" in api.text("purge", id)
    assert api.error("purge", id, "--apply", status=3)["code"] == "needs-terminal"
    exported = api.text("export").encode()
    with monkeypatch.context() as patch:
        if without_git:
            patch.setenv("PATH", "")
        purge(api, id)
    assert b"leakedword" not in all_bytes(api.home)
    assert api.titles() == ["kept"] and api.json("import", "-", stdin=exported)["imported"] == 0
    assert api.json("doctor")["ok"]
    for brain in (api.brain, api.home / "shared", *api.home.glob("set-aside/*")):
        assert_clean(brain)


def test_purging_a_file_that_was_never_committed(api):
    (api.memories / "a.md").write_text("leakedword DB_PASSWORD=hunter22")
    purge(api, api.recall("leakedword")[0])
    assert b"leakedword" not in all_bytes(api.home)


@pytest.mark.parametrize("pair", [[], ["--shared"]], indirect=True)
def test_a_purge_reaches_other_clones_and_cannot_come_back(pair, origin, tmp_path):
    here, there = pair
    id = here.remember("leakedword")
    here.remember("before")
    settle(*pair)
    there.text("edit", id, "--body", "leakedword again")
    there.remember("offline")
    purge(here, id)
    with pytest.raises(AssertionError, match="gitbrain sync"):
        git(there.brain, "pull", "--no-edit")
    assert there.error("sync", status=3)["code"] == "purge-waiting"
    assert there.recall("leakedword") == [] and "leakedword" not in there.text("log") + there.text("export")
    assert "waits for a person" in there.text("brief") and list(there.memories.rglob(f"*{id}.md"))
    assert there.at_terminal("sync", typing="no").status == 3
    assert there.at_terminal("sync", typing="purge").status == 0
    settle(*pair)
    assert sorted(here.titles()) == ["before", "offline"] and here.subjects().count("remember [purged]") == 1
    assert b"leakedword" not in all_bytes(here.home) + all_bytes(there.home)
    assert "leakedword" not in git(origin, "log", "--all", "-p")
    assert len(second_machine(tmp_path / "third", origin).titles()) == 2


def test_two_machines_purge_at_once(pair, origin):
    ids = [pair[0].remember(f"leakedword {number}") for number in range(2)]
    pair[0].remember("kept")
    settle(*pair)
    purge(pair[0], ids[0])
    assert pair[1].at_terminal("purge", ids[1], "--apply", typing=f"{ids[1]}\npurge").status == 0
    assert pair[0].at_terminal("sync", typing="purge").status == 0
    settle(*pair)
    assert pair[0].subjects().count("remember [purged]") == 2 and b"leakedword" not in all_bytes(pair[0].home)
    assert "leakedword" not in git(origin, "log", "--all", "-p")


@shared
def test_purging_a_project(pair, origin):
    here, there = pair
    client = here.at("..").project("clientco", "--shared")
    client.text("describe", "--does", "leakedword")
    client.text("publish", client.remember("leakedword"), "--why", "x")
    client.text("note", "api", "leakedword")
    here.text("note", "clientco", "leakedword")
    here.remember("kept")
    settle(*pair)
    purge(client, "clientco", "--project")
    there.error("sync", status=3)
    assert "leakedword" not in there.text("brief") + there.text("recall", "leakedword", "--all-projects")
    assert there.at_terminal("sync", typing="purge").status == 0
    for found in (all_bytes(here.home), all_bytes(there.home), git(origin, "log", "--all", "-p").encode()):
        assert b"leakedword" not in found and b"clientco" not in found
    assert there.titles() == ["kept"] and tree_of(here.brain) == tree_of(there.brain)
    client.text("init", "--shared")
    client.remember("a new contract")
    settle(here, there)
    assert client.titles() == ["a new contract"]


def test_purging_a_project_with_its_own_brain(pair, origin, tmp_path):
    here, there = pair
    here.remember("leakedword")
    settle(*pair)
    purge(here, "api", "--project")
    assert there.at_terminal("sync", typing="purge").status == 0
    assert b"leakedword" not in all_bytes(here.home) + all_bytes(there.home)
    alone = User(tmp_path / "c", tmp_path / "c-home").project("alone")
    purge(alone, "alone", "--project")
    assert not list((alone.home / "own").iterdir())


@shared
def test_a_purge_reaches_the_own_brain_that_a_move_made_elsewhere(pair):
    here, there = pair
    id = here.remember("leakedword")
    here.text("standard", "add", "--from", id)
    settle(*pair)
    here.text("share", "--off", "--apply")
    for user in pair:
        user.text("sync")
    purge(here, id)
    there.error("sync", status=3)
    assert there.at_terminal("sync", typing="purge").status == 0
    assert b"leakedword" not in all_bytes(here.home) + all_bytes(there.home)


@shared
def test_a_purge_reaches_a_copy_that_another_machine_published(pair, origin):
    here, there = pair
    id = here.remember("leakedword")
    settle(*pair)
    there.text("publish", id, "--why", "x")
    there.text("sync")
    git(origin, "branch", "backup", "main")
    assert "backup" in here.at_terminal("purge", id, "--apply", typing=id).err
    here.text("sync")
    assert b"leakedword" not in all_bytes(here.home) and "leakedword" not in git(origin, "log", "-p", "main")


def test_undo_never_guesses_between_sessions_or_projects(api, monkeypatch):
    for session in ("abc1", "abc2"):
        monkeypatch.setenv("GITBRAIN_SESSION", session)
        api.remember(session)
    assert api.error("undo", "--session", "abc", status=2) and len(api.json("log", "--session", "abc")["results"]) == 2
    time.sleep(1)
    api.remember("for all", "--global")
    assert api.error("undo", "--apply", status=2)["code"] == "ambiguous-change"


def test_purging_a_record_that_is_only_in_history(api):
    id = api.remember("leakedword")
    api.text("undo", "--apply")
    purge(api, id)
    assert b"leakedword" not in all_bytes(api.home)


def test_a_purged_file_that_is_put_back_by_hand_is_never_sent(pair, origin):
    here, _ = pair
    id = here.remember("leakedword")
    content = here.file(id).read_bytes()
    purge(here, id)
    (here.memories / "back.md").write_bytes(content)
    settle(*pair)
    assert here.titles() == [] and "leakedword" not in git(origin, "log", "-p")


@pytest.mark.parametrize("edit", ["append", "delete", "break"])
def test_undo_takes_back_a_hand_edit_that_is_the_last_change(api, edit):
    file = api.file(api.remember("Backups run at two"))
    api.remember("Invoices are immutable")
    original = file.read_text()
    time.sleep(0.02)  # File times go in ticks.
    file.unlink()
    if edit != "delete":
        file.write_text(original + "oops" if edit == "append" else original.replace("type:", "type: [oops"))
    assert "hand-edit (uncommitted)" in api.text("undo")
    api.text("undo", "--apply")
    assert file.read_text() == original and len(api.titles()) == 2
    assert edit == "delete" or "oops" in git(api.brain, "log", "-p")
    assert_clean(api.brain)
    assert "itself an undo" in api.text("undo")


def test_undo_leaves_a_hand_edit_that_came_before_the_last_change(api):
    file = api.file(api.remember("Backups run at two"))
    api.titles()
    file.write_text(file.read_text().replace("two", "three"))
    api.remember("A mistake")
    api.text("undo", "--apply")
    assert api.titles() == ["Backups run at three"]


def test_undo_does_not_bring_back_a_file_that_cannot_be_read(api):
    file = api.file(api.remember("Backups run at two"))
    original = file.read_text()
    for text in (original.replace("type:", "type: ["), original):
        file.write_text(text)
        api.text("sync")
    reply = api.json("undo", "--apply")
    assert "cannot be read" in str(reply["left"]) and file.read_text() == original


@pytest.mark.parametrize("edit", ["rename", "comment", "broken", "global"])
def test_undo_does_not_pass_over_a_hand_edit_that_it_cannot_take_back(api, edit):
    file = api.file(api.remember("Alpha", *["--global"] * (edit == "global")))
    api.remember("Beta")
    time.sleep(0.02)
    if edit == "rename":
        file.rename(file.with_name("zzz.md"))
    elif edit == "broken":
        file.with_name("new.md").write_text("---\ntags: [a\n---\n")
    else:
        file.write_text(
            file.read_text().replace("type: fact", "# mine\ntype: fact" if edit == "comment" else "type: x")
        )
    assert api.error("undo", "--apply", status=2)["code"] == "ambiguous-change"
    assert sorted(api.titles()) == ["Alpha", "Beta"]


def test_undo_leaves_a_deletion_that_came_before_the_last_change(api):
    api.file(api.remember("Alpha")).unlink()
    api.remember("Beta")
    api.text("undo", "--apply")
    assert api.titles() == []
