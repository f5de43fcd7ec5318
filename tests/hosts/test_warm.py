"""The installed hook, beside real servers."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.hooks import edit
from support.marks import unix_only
from support.users import SCRIPT, User

import gitbrain


@pytest.fixture
def command(machine):
    machine.text("install", "claude")
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    return shlex.split(hooks["UserPromptSubmit"][0]["hooks"][0]["command"])


def sockets(user):
    return list(user.home.glob("state/sockets/[!.]*"))


@contextmanager
def server(user):
    before = set(sockets(user))
    with user.spawn("mcp", stdin=subprocess.PIPE) as process:
        try:
            while set(sockets(user)) <= before:
                assert process.poll() is None
                time.sleep(0.02)
            yield process
        finally:
            process.stdin.close()


def ask(user, command, prompt, session, env=None):
    """The reply, and whether a server gave it: then the hook itself has loaded nothing of gitbrain."""
    call = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(user.directory), "prompt": prompt}
    traced = [command[0], "-X", "importtime", *command[1:]]
    done = user.process(command=traced, given=json.dumps(call).encode(), env=env)
    assert done.status == 0
    return done.out, "gitbrain" not in done.err


def ask_warm(user, command, prompt, **options):
    """On a busy machine a server can be too slow to greet."""
    for _ in range(20):
        reply, is_warm = ask(user, command, prompt, os.urandom(4).hex(), **options)
        if is_warm:
            return reply
    raise AssertionError("no server answered")


@unix_only
def test_a_server_gives_the_same_answers_for_any_project_and_leaves_nothing_behind(api, command):
    other = api.at("..").project("other")
    ours, theirs = api.remember("The postgres pool is 20"), other.remember("The postgres pool is 50")
    cold, is_warm = ask(api, command, "postgres pool", "cold")
    assert ours in cold
    assert not is_warm
    with server(api):
        (socket,) = sockets(api)
        assert (socket.stat().st_mode & 0o777, socket.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        assert ask_warm(api, command, "postgres pool", env={"TZ": "Asia/Tokyo"}) == cold
        with ThreadPoolExecutor() as threads:
            replies = list(threads.map(lambda user: ask_warm(user, command, "postgres pool"), [api, other] * 2))
        assert [(ours in reply, theirs in reply) for reply in replies] == [(True, False), (False, True)] * 2
        assert ask_warm(other, command, "postgres pool", env={"CLAUDE_PROJECT_DIR": str(api.directory)}) == cold
    assert sockets(api) == []


@unix_only
def test_a_stopped_or_killed_server_changes_no_answer(api, command):
    id = api.remember("The postgres pool is 20")
    with api.spawn("mcp", command=SCRIPT, stdin=subprocess.PIPE) as process:
        while not sockets(api):
            time.sleep(0.02)
        try:
            process.send_signal(signal.SIGSTOP)
            assert id in ask(api, command, "postgres pool", "stopped")[0]
        finally:
            process.kill()
    assert id in ask(api, command, "postgres pool", "killed")[0]
    assert sockets(api) == []


@unix_only
def test_a_server_of_another_installation_is_not_asked(api, command, tmp_path):
    id = api.remember("The postgres pool is 20")
    newer = shutil.copytree(gitbrain.__path__[0], tmp_path / "newer/gitbrain")
    command[5] = str(newer / "hosts")
    with server(api):
        reply, is_warm = ask(api, command, "postgres pool", "s1")
    assert id in reply
    assert not is_warm


@unix_only
def test_a_server_under_a_long_path_sees_hand_edits(machine, command, tmp_path):
    api = User(machine.directory, tmp_path / ("long" * 40)).project("api")
    command[-1] = str(api.home)
    file = api.file(api.remember("The postgres pool is 20"))
    with server(api):
        assert "pool is 20" in ask_warm(api, command, "postgres pool")
        file.write_text(file.read_text().replace("is 20", "is 50"))
        assert "pool is 50" in ask_warm(api, command, "postgres pool")
        (file.parent / "new.md").write_text("Redis evicts sessions")
        assert "evicts" in ask_warm(api, command, "redis sessions")


@unix_only
def test_doctor_asks_for_a_new_install_while_released_wiring_goes_on_working(api, command):
    id = api.remember("The pool is 20", "--ref", "db.py")
    released = {"hooks": [{"type": "command", "command": f"{SCRIPT[0]} hook claude --home {api.home}", "timeout": 30}]}
    hooks = {
        "SessionStart": [released],
        "UserPromptSubmit": [released],
        "PostToolUse": [released | {"matcher": "Edit"}],
    }
    settings = Path.home() / ".claude/settings.json"
    current = json.loads(settings.read_text())
    settings.write_text(json.dumps({"hooks": hooks}))
    assert "older release" in (report := api.run("doctor").out)
    assert "gitbrain install claude" in report
    assert id in edit(api, "db.py")

    api.text("install", "claude")
    assert json.loads(settings.read_text()) == current
    assert json.loads((Path.home() / ".claude.json").read_text())["mcpServers"]["gitbrain"]["alwaysLoad"] is True
    assert api.json("doctor")["ok"]
