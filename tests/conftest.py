"""Every test gets a temporary home, and drives the real command against real git."""

import compileall
import gc
import itertools
import os
import shutil
import signal
import socket
import sys
import time
import traceback
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import teams
from support.canaries import FOREIGN, plant
from support.repositories import bare_repository
from support.transcripts import claude
from support.users import User, second_machine

import gitbrain

# Every write is flushed, which takes no time here. `--basetemp` puts the tests on a disk again.
_MEMORY = "/dev/shm"
_numbers = itertools.count()

_quiet = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=60, **_quiet)
settings.register_profile("long", max_examples=3000, **_quiet)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_configure():
    # A real command never looks for cycles. Here that is done seldom, and not among what collection has loaded.
    gc.set_threshold(500_000, 100)
    compileall.compile_dir(gitbrain.__path__[0], quiet=1)
    if sys.platform == "linux" and _is_roomy_and_executable(_MEMORY):
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _MEMORY)


def _is_roomy_and_executable(folder):
    if not os.access(folder, os.W_OK):
        return False
    return shutil.disk_usage(folder).free > 2 << 30 and not os.statvfs(folder).f_flag & os.ST_NOEXEC


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On Windows, skip a test whose own code needs a call that only Unix has. The product's must not."""
    try:
        return (yield)
    except AttributeError as error:
        is_the_tests = Path(traceback.extract_tb(error.__traceback__)[-1].filename).is_relative_to(
            Path(__file__).parent
        )
        if (
            sys.platform == "win32"
            and is_the_tests
            and any(error.obj is module for module in (os, signal, socket, time))
        ):
            pytest.skip(f"needs {error.name}")
        raise


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture
def tmp_path(tmp_path):
    """pytest reuses the name of a folder that it has removed, where an earlier test's worker might still write."""
    path = tmp_path / str(next(_numbers))
    path.mkdir()
    return path


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A user in a directory that is no project, with nothing inherited from whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith(("GIT", "CLAUDE", "CODEX", "COPILOT", "CURSOR", "GEMINI", "HERMES", "XDG_")) or name in (
            "EDITOR",
            "VISUAL",
        ):
            monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    if sys.platform == "win32":
        monkeypatch.setenv("HERMES_HOME", str(tmp_path / "user/.hermes"))
        monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip("needs symbolic links"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GITBRAIN_HOME", str(tmp_path / "home"))
    return User(tmp_path / "work", tmp_path / "home")


@pytest.fixture
def api(machine):
    """A user in a git checkout that is project `api`."""
    return machine.project("api")


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """The real embedding model, as `config set semantic true` fetches it."""
    root = tmp_path_factory.mktemp("model")
    done = User(root, root / "home").process("config", "set", "semantic", "true")
    if "could not be downloaded" in done.err:
        pytest.skip("Hugging Face cannot be reached")
    assert done.status == 0, done
    return next((root / "home/models").iterdir())


@pytest.fixture
def origin(tmp_path, machine):
    return bare_repository(tmp_path / "origin.git")


@pytest.fixture
def pair(request, machine, origin, tmp_path):
    """Project api on two machines. Its brain is its own, unless the test's parameter is --shared."""
    here = machine.project("api", *getattr(request, "param", []))
    here.text("remote", "add", origin, *getattr(request, "param", []))
    here.text("sync")
    return here, second_machine(tmp_path / "there", origin)


@pytest.fixture
def world(machine, origin, monkeypatch):
    monkeypatch.setenv("GITBRAIN_SESSION", "everyone")
    reader, plain = machine.project("reader", "--shared"), machine.project("plain", "--shared")
    hush, solo = machine.project("hushco", "--shared", "--private"), machine.project("soloco")
    hidden = plant(hush, "privatecanary") + plant(solo, "owncanary")[:1]
    hush.text("describe", "--does", "pool privatecanary")
    hidden.append(hush.json("note", "hushco", "pool privatecanary", "--yes")["id"])
    for user, canary in ((hush, "privatecanary"), (solo, "owncanary"), (plain, "privatecanary")):
        claude(user.directory, asked=f"pool drain {canary}", reply=canary, error="Error: pool drain")
        hidden += [user.json("recall", "--past", "pool")["results"][0]["id"]] if user is plain else []
    claude(reader.directory, asked=FOREIGN, reply=FOREIGN)
    foreign = plant(plain, "sharedcanary")
    plain.text("describe", "--does", FOREIGN)
    plain.text("note", "plain", "pool privatecanary, in the inbox of another")
    foreign += (
        plain.json(*arguments)["id"]
        for arguments in (
            ["publish", plain.remember(FOREIGN), "--why", FOREIGN],
            ["note", "reader", FOREIGN],
            ["axiom", "add", FOREIGN, "--why", FOREIGN],
            ["standard", "add", FOREIGN],
        )
    )
    plain.text("whoami", "--observe", f"pool={FOREIGN}", "--evidence", FOREIGN)
    for user in (hush, solo, plain):
        user.text("confirm", foreign[-4], "--evidence", FOREIGN, "--yes")
        user.text("feedback", foreign[-4], "--helped", "--yes")
    hush.text("object", foreign[-4], "--why", FOREIGN, "--yes")
    reader.text("secret", "set", "pool", "--global", stdin=b"privatecanary")
    reader.remember("pool of its own")
    reader.text("remote", "add", origin, "--shared")
    assert reader.at_terminal("sync", typing="hushco").status == 0
    hush.remember("pool privatecanary, not yet sent")
    return reader, hidden + foreign


@pytest.fixture
def in_session(monkeypatch):
    def switch(name, agent="claude-code"):
        monkeypatch.setenv("GITBRAIN_SESSION", name)
        monkeypatch.setenv("GITBRAIN_AGENT", agent)

    return switch


@pytest.fixture
def code(machine, tmp_path):
    return teams.code_repository(tmp_path)


@pytest.fixture
def owner(code, tmp_path):
    """The first person, in a clone of the code that has no team's brain yet."""
    return teams.cloned(teams.person(tmp_path, "owner"), code)


@pytest.fixture
def newcomer(owner, code, tmp_path):
    """Makes people who have just cloned the code, once the team's brain holds one memory."""
    owner.remember("The pool is capped at 20")
    teams.start_team(owner, code)
    owner.text("sync")
    return lambda name="mate": teams.cloned(teams.person(tmp_path, name), code)
