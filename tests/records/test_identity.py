"""A record stays the same record, whatever is done to its file."""

import os
from pathlib import Path

import pytest
from support.repositories import all_bytes, git
from support.users import settle

from gitbrain.base.durable import remove_tree

TEXT = "the merger with leakcanary closes in May\n"


@pytest.fixture
def note(api):
    api.remember("first")
    path = api.memories / "note.md"
    path.write_text(TEXT)
    os.utime(path, (1_700_000_000,) * 2)
    return path


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_renamed_note_keeps_its_id_and_date(api, note, has_cache):
    (before,) = api.json("recall", "merger")["results"]
    api.text("doctor", "--fix")
    assert note.read_text() == TEXT

    renamed = note.rename(note.with_name("plans.md"))
    if not has_cache:
        remove_tree(api.home / "state")
    assert api.recall("merger") == [before["id"]]

    api.text("doctor", "--fix")
    os.utime(renamed)
    assert api.json("show", before["id"])["created"] == before["created"]


@pytest.mark.parametrize("link", ["remember", "edit", "publish"])
def test_a_link_to_a_note_outlasts_its_name(api, note, link):
    (id,) = api.recall("merger")
    if link == "publish":
        api.text("publish", id, "--why", "useful")
    else:
        api.text(link, "new" if link == "remember" else api.recall("first")[0], "--supersedes", id)
    note.rename(note.with_name("plans.md")).write_text(note.with_name("plans.md").read_text() + "more\n")
    assert api.json("show", id)["status"] == ("live" if link == "publish" else "superseded")
    assert api.recall("merger") == ([id] if link == "publish" else [])


def test_a_rename_brings_the_date_to_other_machines(pair):
    here, there = pair
    note = here.memories / "note.md"
    note.write_text(TEXT)
    os.utime(note, (1_700_000_000,) * 2)
    settle(here, there)
    note.rename(note.with_name("plans.md"))
    settle(here, there)
    assert there.json("list")["results"][0]["created"].startswith("2023-11")


@pytest.mark.parametrize("how", ["doctor", "git", "git, in two commits", "not committed"])
def test_purge_reaches_a_notes_earlier_names(api, note, how):
    def commit():
        git(api.brain, "add", "-A")
        git(api.brain, "commit", "-qm", "by hand")

    (api.memories / "other.md").write_text("another note, deleted later\n")
    api.text("doctor", "--fix")
    (api.memories / "other.md").unlink()
    note.unlink()
    if how == "git, in two commits":
        commit()
    note.with_name("plans.md").write_text(TEXT if how == "git, in two commits" else TEXT + "or in June\n")
    if how == "doctor":
        api.text("doctor", "--fix")
    elif how != "not committed":
        commit()
    (id,) = api.recall("merger")
    assert api.at_terminal("purge", id, "--apply", typing=id).status == 0
    assert b"leakcanary" not in all_bytes(api.home)
    assert b"another note" in all_bytes(api.brain)


@pytest.mark.parametrize(
    "ending",
    [["retract", "{}", "--why", "wrong"], ["remember", "x", "--supersedes", "{}"], ["undo", "{commit}", "--apply"]],
)
def test_a_conflicted_copy_ends_with_its_record(api, ending):
    id = api.remember("poisoned advice")
    file, commit = api.file(id), api.json("log")["results"][0]["commit"]
    content = file.read_bytes()
    copy = file.with_name(f"{file.stem} (conflicted copy).md")
    if ending[0] == "undo":
        copy.write_bytes(content)
    api.text(*(word.format(id, commit=commit) for word in ending))
    copy.write_bytes(content)
    assert api.recall("poisoned") == []

    api.text("doctor", "--fix")
    assert api.recall("poisoned") == []


def test_a_change_of_mode_is_not_the_last_change(api):
    file = api.file(api.remember("first"))
    file.write_text(file.read_text() + "by hand\n")
    api.remember("poisoned advice")
    file.chmod(0o664)
    api.text("undo", "--apply")
    assert [entry["body"] for entry in api.json("list")["results"]] == ["by hand"]


@pytest.mark.parametrize("limit", ["values", "bytes"])
def test_a_full_record_can_still_be_retracted(api, limit):
    events = [{"id": f"e{n:07}", "kind": "helped", "at": "2026-01-01T00:00:00Z", "by": "dev"} for n in range(5553)]
    api.load([{"title": "full"} | ({"events": events} if limit == "values" else {"body": "x " * 499_940})])
    (id,) = api.recall("full")
    assert "--supersedes" in api.error("confirm", id, "--evidence", "seen " * 30, status=3)["hint"]
    api.text("retract", id, "--why", "wrong")
    remove_tree(api.home / "state")
    assert api.json("show", id)["status"] == "retracted"
    assert api.json("restore", id)["status"] == "live"


def test_a_finished_task_stays_finished_in_its_conflicted_copy(api):
    task = api.json("task", "add", "pay the bill")
    original = Path(task["path"])
    before = original.read_bytes()
    api.text("task", "done", task["id"])
    original.with_name("pay (conflicted copy).md").write_bytes(before)
    assert api.titles("task", "list") == []
    api.text("doctor", "--fix")
    assert api.titles("task", "list") == []


def test_retracting_a_file_with_no_header_ends_its_copies(api):
    for name in ("scribble.md", "scribble (conflicted copy).md"):
        (api.memories / name).write_text("poisoned advice\n")
    api.text("retract", api.recall("poisoned")[0], "--why", "wrong")
    assert api.recall("poisoned") == []


@pytest.mark.parametrize("step", ["share --apply", "relabel store"])
def test_a_file_that_was_renamed_before_a_move_can_be_purged(api, step):
    note = api.memories / "scribble.md"
    note.write_text("the merger with canarycorp closes in May\n")
    api.text("doctor", "--fix")
    note.rename(note.with_name("plans.md"))
    api.text(*step.split())
    (id,) = api.recall("canarycorp")
    assert api.at_terminal("purge", id, "--apply", typing=id).status == 0
    assert api.recall("canarycorp") == []
    assert b"canarycorp" not in all_bytes(api.home)
