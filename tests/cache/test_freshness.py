import json
import os
import time

from support.repositories import git

from gitbrain.cache import haste


def test_a_read_sees_an_edit_that_keeps_the_size_and_the_time(api):
    file = api.file(api.remember("pool is 20"))
    os.utime(file, (1e9, 1e9))
    assert api.titles() == ["pool is 20"]
    file.write_text(file.read_text().replace("is 20", "is 50"))
    os.utime(file, (1e9, 1e9))
    assert api.titles() == ["pool is 50"]
    file.unlink()
    assert api.titles() == []


def test_a_read_of_one_kind_does_not_hide_hand_edits_to_another(api):
    memory, task = api.file(api.remember("Pool size")), api.file(api.json("task", "add", "Pool audit")["id"])
    for file in (memory, task):
        file.write_text(file.read_text().replace("Pool", "Queue"))
    assert api.titles("task", "list") == ["Queue audit"]
    assert api.titles("recall", "queue size")[0] == "Queue size"


def test_a_process_sees_hand_edits_in_every_one_of_many_folders(api):
    files = [api.memories / f"part-{number}" / "note.md" for number in range(300)]
    for word in ("heron", "ibis"):
        for number, file in enumerate(files):
            file.parent.mkdir(exist_ok=True)
            file.write_text(f"# The {word} number {number}\n")
        assert json.loads(api.process("--json", "recall", word).out)["total"] == 300
    files[77].unlink()
    assert json.loads(api.process("--json", "list").out)["total"] == 299


def test_a_write_that_git_reverts_at_once_is_gone(api):
    old = api.remember("pool 20")
    api.titles()
    api.remember("pool 50", "--supersedes", old)
    git(api.brain, "revert", "--no-edit", "HEAD")
    assert api.titles() == ["pool 20"]


def test_a_hasty_hook_sees_new_files_and_never_offers_old_text(api, monkeypatch):
    for name in ("WITH_A_SERVER", "WITHOUT", "_CLOCK_TICK_NS"):
        monkeypatch.setattr(haste, name, 1)
    file = api.file(api.remember("The postgres pool is 20"))
    time.sleep(0.05)
    api.recall("anything")
    (file.parent / "new.md").write_text("Redis evicts sessions")
    assert "evicts" in api.prompt("redis sessions")

    time.sleep(0.05)
    api.recall("anything")
    file.write_text(file.read_text().replace("is 20", "is 50, as is the kafka batch"))
    assert api.prompt("kafka batch") == ""
    assert "pool is 50" in api.prompt("postgres pool")
