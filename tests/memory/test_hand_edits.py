"""What commands make of files that were changed by hand."""

import os
import shutil
import sys

import pytest
from support.repositories import assert_clean, git


def test_a_write_commits_the_hand_edits_that_a_read_noticed(api):
    edited, removed = (api.file(api.remember(title)) for title in ("one", "two"))
    edited.write_text(edited.read_text() + "by hand\n")
    removed.unlink()
    (api.brain / ".obsidian").mkdir()
    for name in (".obsidian/app.json", "projects/api/memories/a.md~", "projects/api/memories/.a.md.swp"):
        (api.brain / name).write_text("editor")
    commits = api.subjects()
    assert api.titles() == ["one"]
    assert api.subjects() == commits

    api.remember("three")
    assert api.subjects()[1] == "hand-edit [api] 2 files"
    assert "editor" not in git(api.brain, "log", "-p", "--", "projects", ".obsidian")
    assert_clean(api.brain)


def test_a_copied_file_is_readable_and_gets_its_own_id(api):
    id = api.remember("original")
    copy = shutil.copy(api.file(id), api.memories / "a.md")
    copy.write_text(copy.read_text().replace("original", "variant"))
    assert sorted(api.titles()) == ["original", "variant"]
    assert api.error("retract", id, "--why", "x", status=1)["code"] == "duplicate-id"
    assert api.run("doctor").status == 1

    api.text("doctor", "--fix")
    assert api.recall("original") == [id]
    assert api.recall("variant") not in ([id], [])
    assert_clean(api.brain)


def test_links_are_never_followed(api, machine):
    other = machine.checkout("other")
    file = other.file(other.remember("canary"))
    (api.memories / "file.md").symlink_to(file)
    (api.memories / "folder").symlink_to(file.parent)
    (api.memories / file.parent.name).symlink_to(file.parent)
    assert api.recall("canary") == []
    assert api.error("remember", "x", status=3)["code"] == "symlink"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such names")
def test_a_file_name_that_is_not_utf8(api):
    (api.memories / os.fsdecode(b"caf\xe9.md")).write_text("pool")
    assert "pool" in api.process("recall", "pool").out
    api.remember("other")
    assert_clean(api.brain)
