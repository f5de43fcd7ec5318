"""Real processes: at the same time, killed, and short of space."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support.faults import at_each_step
from support.repositories import assert_clean, git

from gitbrain.base import locks


def together(user, commands):
    processes = [user.spawn("--json", *command) for command in commands]
    outputs = [process.communicate(timeout=120) for process in processes]
    assert [process.returncode for process in processes] == [0] * len(commands), outputs
    return [json.loads(out) for out, _ in outputs]


def test_sixteen_first_writers_and_some_readers(machine):
    user = machine.checkout("api")
    replies = together(user, [*(["remember", f"note {number}"] for number in range(16)), *[["recall", "note"]] * 4])
    assert set(user.recall("note", "-n", "99")) == {reply["id"] for reply in replies[:16]}
    assert len(user.subjects()) == 17
    assert_clean(user.brain)


def test_sixteen_writers_of_one_text_make_one_record(api):
    assert len({reply["id"] for reply in together(api, [["remember", "the same"]] * 16)}) == 1
    assert api.json("list")["results"][0]["repeats"] == 15


def test_changes_to_one_record_all_persist(api):
    id = api.remember("x")
    together(
        api, [["edit", id, "--why", "w"], ["edit", id, "--body", "b"], *(["edit", id, "--tag", t] for t in "abcd")]
    )
    entry = api.json("show", id)
    assert (entry["why"], entry["body"], sorted(entry["tags"])) == ("w", "b", list("abcd"))


def test_one_of_two_directories_wins_a_name(machine):
    processes = [machine.checkout(f"{side}/api").spawn("remember", side) for side in "ab"]
    for process in processes:
        process.communicate()
    assert sorted(process.returncode for process in processes) == [0, 3]


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("write", ["remember", "edit", "import"])
def test_a_fault_at_each_step_loses_nothing_and_needs_no_repair(api, tmp_path, fault, write):
    id = api.remember("before")
    api.file(id).write_text(api.file(id).read_text() + "by hand\n")
    assert api.json("show", id)["body"] == "by hand"

    (tmp_path / "in.jsonl").write_text('{"title": "new"}\n{"title": "newer", "created": "2020-01-01"}\n')
    arguments, after = {
        "remember": (["remember", "new"], ["before", "new"]),
        "edit": (["edit", id, "--title", "new"], ["new"]),
        "import": (["import", tmp_path / "in.jsonl"], ["before", "new", "newer"]),
    }[write]
    brain, outcomes = api.brain, set()
    for status in at_each_step(api, fault, *arguments):
        titles = sorted(api.titles())
        assert titles == after or (titles == ["before"] and status != 0)
        outcomes.add(titles == after)
        api.remember("later")
        assert api.json("show", id)["body"] == "by hand"
        assert [subject.split()[0] for subject in api.subjects()].count("hand-edit") == 1
        assert_clean(brain)
    assert outcomes == {True, False}


def test_a_kill_at_each_step_of_the_first_write(machine):
    user = machine.checkout("api")
    for _ in at_each_step(user, "kill", "remember", "first"):
        user.remember("second")
        assert sorted(user.titles()) in (["second"], ["first", "second"])
        assert_clean(user.brain)


def test_replay_leaves_a_file_that_was_edited_after_the_kill(api):
    id = api.remember("before")
    file = api.file(id)
    for _ in at_each_step(api, "kill", "edit", id, "--title", "new"):
        file.write_text(file.read_text() + "by hand\n")
        assert api.json("show", id)["body"] == "by hand"


def test_a_cap_on_memory_gives_a_result_or_a_plain_error(api):
    resource = pytest.importorskip("resource")

    def limit():
        # A thread's stack is as large as the main one may be, so no thread fits.
        resource.setrlimit(resource.RLIMIT_STACK, (600 << 20, 600 << 20))
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))

    api.remember("before")
    (api.directory / "in.jsonl").write_text("".join(f'{{"title": "note {number}"}}\n' for number in range(50)))
    assert api.process("import", "in.jsonl", preexec_fn=limit).status == 0
    assert len(api.titles()) == 51
    assert_clean(api.brain)

    with open(api.home / "config.yaml", "a") as file:
        file.truncate(1 << 30)
    result = api.process("list", preexec_fn=limit)
    assert result.status == 1
    assert result.err.startswith("error: Out of memory")


def test_a_write_that_is_cut_short(api):
    resource = pytest.importorskip("resource")
    api.remember("before")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    result = api.process("remember", "big", "--body", os.urandom(3000).hex(), preexec_fn=limit)
    assert result.status == 1
    assert "Free some space" in result.err
    assert "before" in api.process("list", preexec_fn=limit).out
    assert api.titles() == ["before"]
    assert_clean(api.brain)


@pytest.fixture
def small_disk(machine):
    machine.home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", machine.home], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    yield machine.home
    subprocess.run(["umount", machine.home], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs tmpfs")
def test_a_disk_that_is_really_full(machine, small_disk):
    user = machine.checkout("api")
    acknowledged = {user.remember("note")}
    filler = small_disk / "filler"
    statuses = set()
    for pages in range(0, 60, 3):
        filler.write_bytes(b"")
        filler.write_bytes(bytes(max(0, shutil.disk_usage(small_disk).free - pages * 4096)))
        result = user.process("--json", "remember", f"note {pages}")
        statuses.add(result.status)
        if result.status == 0:
            acknowledged.add(json.loads(result.out)["id"])
        assert acknowledged <= set(user.recall("note", "-n", "99"))

    filler.unlink()
    assert statuses == {0, 1}
    user.text("doctor")
    assert_clean(user.brain)


def test_a_write_ignores_the_git_around_it(api, tmp_path):
    (tmp_path / "user" / ".gitconfig").write_text(
        "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n"
        f"[core]\nautocrlf = true\nhooksPath = {tmp_path.as_posix()}\n"
    )
    (tmp_path / "pre-commit").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "pre-commit").chmod(0o755)
    for name in ("index.lock", "refs/heads/main.lock"):
        (api.brain / ".git" / name).touch()
    (api.memories / "windows.md").write_bytes(b"a\r\nb\r\n")
    assert api.titles() == ["a"]

    inherited = {"GIT_DIR": str(api.directory / ".git"), "GIT_INDEX_FILE": str(tmp_path / "index"), "PATH": ""}
    assert api.process("remember", "x", env=inherited).status == 0
    assert git(api.directory, "count-objects").startswith("0 objects")
    assert not (tmp_path / "index").exists()
    assert_clean(api.brain)


@pytest.mark.parametrize("state", ["detached", "merge"])
def test_a_brain_that_git_is_working_on_refuses_writes(api, state):
    api.remember("x")
    if state == "detached":
        git(api.brain, "checkout", "--detach")
    else:
        (api.brain / ".git" / "MERGE_HEAD").write_text(git(api.brain, "rev-parse", "HEAD"))
    assert api.error("remember", "y", status=3)["code"] == "git-busy"
    assert api.titles() == ["x"]
    assert "Alerts" in api.text("brief")


def test_writes_go_on_after_git_has_committed_and_packed(api):
    api.remember("one")
    (api.memories / "two.md").write_text("two")
    git(api.brain, "add", "-A")
    git(api.brain, "commit", "-m", "by hand")
    git(api.brain, "gc", "-q")
    api.remember("three")
    assert sorted(api.titles()) == ["one", "three", "two"]
    assert len(api.subjects()) == 4
    assert_clean(api.brain)


def test_a_read_does_not_wait_for_the_lock_and_a_write_gives_up(api, monkeypatch):
    api.remember("x")
    with locks.hold(str(api.home / "state" / "locks" / "own-api.lock")):
        assert "x" in api.process("list").out
        impatient = "from gitbrain.base import locks; locks.WAIT_SECONDS = 0.1; import gitbrain.__main__"
        result = api.process("remember", "y", command=[sys.executable, "-c", impatient])
    assert result.status == 1
    assert "Try again" in result.err
