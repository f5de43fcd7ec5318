"""What differs between Linux, macOS and Windows. Each test means most on one of them, and runs on all."""

import errno
import json
import os
import socket
import subprocess
import sys
import threading
import types
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest
from support.repositories import git, plain_clone
from support.users import SCRIPT, settle, wait_for_the_worker

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError
from gitbrain.base.system import real_path
from gitbrain.git import program
from gitbrain.hosts import commands, wiring


def test_the_null_device_is_no_terminal(api):
    id = api.remember("The pool is 20")
    done = api.process("--json", "purge", id, "--apply", command=SCRIPT, stdin=subprocess.DEVNULL)
    assert json.loads(done.out)["error"]["code"] == "needs-terminal"


def test_the_installed_hook_and_server_work_as_real_processes(api):
    api.text("install", "claude")
    handler = next(wiring._handlers(json.loads((Path.home() / ".claude/settings.json").read_text())))[2]
    with api.mcp(command=SCRIPT) as agent:
        agent.call("remember", title="Größe ist 20 日本")
        call = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(api.directory)})
        reply = api.process(command=commands.words_of("claude", handler), given=call.encode()).out
    assert "Größe ist 20 日本" in json.loads(reply)["hookSpecificOutput"]["additionalContext"]


def test_the_worker_syncs_after_its_command_has_gone(pair, origin):
    pair[0].text("config", "set", "auto-sync", "true")
    assert pair[0].process("remember", "In the background", command=SCRIPT).status == 0
    wait_for_the_worker(pair[0])
    assert "In the background" in git(origin, "log", "--format=%s")


@pytest.mark.parametrize("command", [["remember", "The pool is 20"], ["share", "--apply"]])
def test_a_write_outwaits_a_reader_of_the_branch(api, command):
    with open(api.brain / ".git/refs/heads/main") as reader:
        threading.Timer(1.5, reader.close).start()
        api.text(*command)
    assert api.json("doctor")["ok"]


def test_a_file_renamed_only_in_case_stays_one_record(pair):
    here, there = pair
    (here.memories / "pool.md").write_text("---\nid: pool\n---\nThe pool is 20\n")
    settle(here, there)
    (here.memories / "pool.md").rename(here.memories / "between")
    (here.memories / "between").rename(here.memories / "Pool.md")
    settle(here, there)
    assert [os.listdir(user.memories) for user in pair] == [["Pool.md"]] * 2


@pytest.mark.parametrize("names", [("Plan.md", "plan.md"), ("caf\u00e9.md", "cafe\u0301.md")])
def test_two_files_that_would_be_one_both_arrive(pair, origin, tmp_path, names):
    plain = plain_clone(origin, tmp_path)
    for number, name in enumerate(names):
        (plain / "text").write_text(f"Memory {number}")
        entry = f"100644,{git(plain, 'hash-object', '-w', 'text').strip()},projects/api/memories/{name}"
        git(plain, "-c", "core.precomposeUnicode=false", "update-index", "--add", "--cacheinfo", entry)
    git(plain, "commit", "-qm", "two")
    git(plain, "push", "-q")
    for user in pair:
        user.text("sync")
        assert sorted(user.titles()) == ["Memory 0", "Memory 1"]
    assert len({unicodedata.normalize("NFD", name).lower() for name in os.listdir(pair[1].memories)}) == 2


def test_a_folder_is_one_project_under_each_spelling_that_opens_it(machine):
    user = machine.checkout("Caf\u00e9")
    user.remember("The pool is 20")
    spellings = [machine.directory / name for name in ("Caf\u00e9", "CAF\u00c9", "Cafe\u0301")]
    opening = [path for path in spellings if path.exists()]
    assert len(set(map(real_path, map(str, opening)))) == 1
    assert all(type(user)(path, user.home).titles() == ["The pool is 20"] for path in opening)


@pytest.mark.skipif(sys.platform == "win32", reason="cannot open a folder")
@pytest.mark.parametrize(("code", "is_raised"), [(0, False), (errno.ENOTSUP, False), (errno.EIO, True)])
def test_on_macos_the_drive_is_flushed_before_and_after_a_rename(tmp_path, monkeypatch, code, is_raised):
    seen = []

    def fcntl(descriptor, command):
        seen.append((command, (tmp_path / "file").exists()))
        if code:
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(durable, "sys", types.SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", types.SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51))
    if is_raised:
        with pytest.raises(OSError, match=os.strerror(code)):
            durable.replace(str(tmp_path / "file"), b"x")
    else:
        durable.replace(str(tmp_path / "file"), b"x")
        assert seen == [(51, False), (51, True)]


def test_a_git_that_takes_too_long_is_stopped_with_its_helper(api):
    api.remember("x")
    alias = f"alias.wait=!{Path(sys.executable).as_posix()}"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        waits = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        with pytest.raises(GitbrainError, match="did not finish"):
            program.run(str(api.brain / ".git"), "-c", alias, "wait", "-c", waits, timeout=3)
        listener.settimeout(30)
        with listener.accept()[0] as helper, suppress(ConnectionResetError):
            helper.settimeout(30)
            assert helper.recv(1) == b""


def test_hermes_has_its_home_where_the_system_puts_it(machine, monkeypatch):
    monkeypatch.delenv("HERMES_HOME", raising=False)
    machine.text("install", "hermes")
    assert (Path.home() / ("hermes" if sys.platform == "win32" else ".hermes") / "config.yaml").exists()
