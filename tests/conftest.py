"""Every test gets a temporary home, and drives the real command against real git."""

import compileall
import io
import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import click
import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck, settings
from mcp import Client, StdioServerParameters, stdio_client

import gitbrain
from gitbrain.cli.main import main, root

COMMAND = [sys.executable, "-m", "gitbrain"]

_quiet = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=60, **_quiet)
settings.register_profile("long", max_examples=3000, **_quiet)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_configure():
    compileall.compile_dir(gitbrain.__path__[0], quiet=1)


class Result(NamedTuple):
    status: int
    out: str
    err: str


def git(directory, *arguments):
    command = ["git", "-C", str(directory), "-c", "user.name=tester", "-c", "user.email=tester@example.com", *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    done = subprocess.run(command, capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="replace")


def assert_clean(brain):
    assert git(brain, "status", "--porcelain") == ""
    git(brain, "fsck", "--strict", "--no-dangling")


def all_bytes(directory):
    """Everything under a folder: names, contents, and git's objects unpacked."""
    found = [os.fsencode(path) + (path.read_bytes() if path.is_file() else b"") for path in directory.rglob("*")]
    for repository in directory.rglob(".git"):
        command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
        found.append(subprocess.run(command, capture_output=True, check=True).stdout)
    return b"\n".join(found)


class Agent(NamedTuple):
    portal: object
    client: Client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def run(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        return Result(int(result.is_error), "".join(part.text for part in result.content), "")

    def call(self, tool, /, **arguments):
        result = self.run(tool, **arguments)
        assert result.status == 0, result
        return result.out

    def error(self, tool, /, **arguments):
        result = self.run(tool, **arguments)
        assert result.status == 1, result
        return result.out


class User:
    """Someone at a prompt in one directory, on one machine."""

    def __init__(self, directory, home):
        self.directory, self.home = Path(directory), Path(home)
        self.directory.mkdir(parents=True, exist_ok=True)

    def at(self, path):
        return User(self.directory / path, self.home)

    def checkout(self, path, remote=None):
        user = self.at(path)
        git(user.directory, "init", "-q")
        if remote:
            git(user.directory, "remote", "add", "origin", remote)
        return user

    def project(self, name, *init_options):
        user = self.checkout(name, f"git@example.com:team/{name}.git")
        user.text("init", *init_options)
        return user

    def run(self, *arguments, stdin=b""):
        """The command's own main(), in this process, for speed."""
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setenv("GITBRAIN_HOME", str(self.home))
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            status = main(["-C", str(self.directory), *map(str, arguments)])
        return Result(status, out.getvalue(), err.getvalue())

    def spawn(self, *arguments, command=COMMAND, env=None, **options):
        environment = os.environ | {"GITBRAIN_HOME": str(self.home)} | (env or {})
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([*command, *map(str, arguments)], cwd=self.directory, env=environment, **options)

    def process(self, *arguments, **options):
        """The command as a real process."""
        with self.spawn(*arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        return Result(process.returncode, (out or b"").decode(), (err or b"").decode())

    def at_terminal(self, *arguments, typing=""):
        keyboard, terminal = os.openpty()
        try:
            os.write(keyboard, f"{typing}\n".encode())
            return self.process(*arguments, stdin=terminal)
        finally:
            os.close(keyboard)
            os.close(terminal)

    def text(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.status == 0, result
        return result.out

    def json(self, *arguments, **options):
        return json.loads(self.text("--json", *arguments, **options))

    def error(self, *arguments, status, **options):
        result = self.run("--json", *arguments, **options)
        assert result.status == status, result
        error = json.loads(result.out)["error"]
        assert error["message"] and error["hint"]
        return error

    def remember(self, title, *options):
        return self.json("remember", *options, "--", title)["id"]

    def recall(self, query, *options):
        return [entry["id"] for entry in self.json("recall", *options, "--", query)["results"]]

    def titles(self, *arguments):
        return [entry["title"] for entry in self.json(*arguments or ["list", "-n", "100000"])["results"]]

    def load(self, records, *options):
        return self.json("import", "-", *options, stdin="".join(json.dumps(r) + "\n" for r in records).encode())

    def hook(self, event, host="claude", session="s1", options=(), **fields):
        """The context that a hook gives."""
        call = {"hook_event_name": event, "session_id": session, "cwd": str(self.directory), **fields}
        reply = json.loads(self.text("hook", host, *options, stdin=json.dumps(call).encode()) or "{}")
        nested = reply.get("hookSpecificOutput", {})
        assert nested.get("hookEventName", event) == event
        return nested.get("additionalContext") or reply.get("additional_context") or reply.get("context", "")

    def prompt(self, text, **options):
        return self.hook("UserPromptSubmit", prompt=text, **options)

    @contextmanager
    def mcp(self, *options, env=None):
        """The SDK's own client, on a real server process."""
        environment = os.environ | {"GITBRAIN_HOME": str(self.home)} | (env or {})
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp", *map(str, options)], env=environment, cwd=self.directory
        )
        connection = Client(stdio_client(server, sys.__stderr__), read_timeout_seconds=120)
        with start_blocking_portal() as portal, ExitStack() as stack:
            try:
                yield Agent(portal, stack.enter_context(portal.wrap_async_context_manager(connection)))
            finally:
                stack.close()  # Closed apart from any failure, which the client would wrap in groups.

    def file(self, id):
        return Path(self.json("show", id)["path"])

    @property
    def brain(self):
        return Path(self.json("stats")["brain"])

    @property
    def memories(self):
        stats = self.json("stats")
        folder = Path(stats["brain"], "projects", stats["project"], "memories")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def exported(self):
        """All that is stored, but for whose it is."""
        lines = (json.loads(line) for line in self.text("export").split("\n") if line)
        return {line["id"]: line | {"project": None} for line in lines}

    def subjects(self):
        return git(self.brain, "log", "--format=%s").splitlines()


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A user in a directory that is no project, with nothing inherited from whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith(("GIT", "CLAUDE", "CODEX", "CURSOR", "GEMINI", "HERMES", "XDG_")) or name in (
            "EDITOR",
            "VISUAL",
        ):
            monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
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


def bare_repository(path):
    git(path.parent, "init", "-q", "--bare", "-b", "main", path)
    return path


def second_machine(root, remote, name="api"):
    """A user on a new machine, in a checkout of a project whose brain is cloned from `remote`."""
    machine = User(root / "work", root / "home")
    machine.text("clone", remote)
    return machine.checkout(name, f"https://example.com/team/{name}")


def plain_clone(origin, tmp_path):
    git(tmp_path, "clone", "-q", origin, "plain")
    return tmp_path / "plain"


def commit_file(directory, name, text="x"):
    (directory / name).write_text(text)
    git(directory, "add", name)
    git(directory, "commit", "-qm", f"{name} {text}")


def tree_of(brain):
    return git(brain, "rev-parse", "HEAD^{tree}")


def settle(*users):
    for user in [*users, *users[:-1]]:
        user.text("sync")
    assert len({tree_of(user.brain) for user in users}) == 1
    for user in users:
        assert_clean(user.brain)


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


def all_commands(command=root, path=()):
    """Every command in the tree, with the words that run it."""
    if path:
        yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), (*path, name))
