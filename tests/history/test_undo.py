import time

import pytest
from support.repositories import assert_clean, git
from support.users import settle


def test_undo_leaves_later_changes_alone(api):
    id = api.remember("Pool")
    api.text("edit", id, "--body", "wrong", "--why", "first", "--tag", "bad")
    commit = api.json("log")["results"][0]["commit"]
    api.text("edit", id, "--why", "second", "--tag", "good")
    before = api.subjects()
    assert api.json("undo", commit)["left"] == {id: ["why"]}
    assert api.subjects() == before

    api.text("undo", commit, "--apply")
    entry = api.json("show", id)
    assert (entry["body"], entry["why"], entry["tags"]) == ("", "second", ["good"])
    assert api.subjects()[1:] == before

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
    assert web.titles() == ["same session, another project"]
    assert web.titles("axiom", "list") == []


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


def test_undo_never_guesses_between_sessions_or_projects(api, monkeypatch):
    for session in ("abc1", "abc2"):
        monkeypatch.setenv("GITBRAIN_SESSION", session)
        api.remember(session)
    assert api.error("undo", "--session", "abc", status=2)
    assert len(api.json("log", "--session", "abc")["results"]) == 2
    time.sleep(1)
    api.remember("for all", "--global")
    assert api.error("undo", "--apply", status=2)["code"] == "ambiguous-change"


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
    assert file.read_text() == original
    assert len(api.titles()) == 2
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
    assert "cannot be read" in str(reply["left"])
    assert file.read_text() == original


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
