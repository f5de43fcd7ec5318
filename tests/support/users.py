"""People and agents who run gitbrain."""

import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client

from gitbrain.cli.main import main
from gitbrain.home import wishes
from gitbrain.home.caller import Caller
from gitbrain.home.home import Home
from gitbrain.session import open_session
from support import forks
from support.repositories import assert_clean, git, tree_of

# The installed script, for where a fresh interpreter or the process's parent matters. Others are forks.
SCRIPT = [shutil.which("gitbrain", path=sysconfig.get_path("scripts"))]


def _command_for(arguments, env, options=()):
    """A fork cannot show what limits, a locale or Python's own variables do to an interpreter as it starts."""
    is_fresh = "preexec_fn" in options or any(name.startswith(("PYTHON", "LANG", "LC_")) for name in env or {})
    return SCRIPT if is_fresh or sys.platform == "win32" else forks.command(arguments)


class Result(NamedTuple):
    status: int
    out: str
    err: str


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
        return type(self)(self.directory / path, self.home)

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

    def spawn(self, *arguments, command=None, env=None, **options):
        command = command or _command_for(arguments, env, options)
        environment = os.environ | {"GITBRAIN_HOME": str(self.home)} | (env or {})
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([*command, *map(str, arguments)], cwd=self.directory, env=environment, **options)

    def process(self, *arguments, given=None, timeout=120, **options):
        """The command as a real process, which reads `given`."""
        if given is not None:
            options["stdin"] = subprocess.PIPE
        with self.spawn(*arguments, **options) as process:
            try:
                out, err = process.communicate(given, timeout)
            finally:
                process.kill()
        return Result(process.returncode, (out or b"").decode(), (err or b"").decode())

    def at_terminal(self, *arguments, typing=""):
        if sys.platform == "win32":
            pytest.skip("needs a pseudo-terminal")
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
        assert error["message"]
        assert error["hint"]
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
    def mcp(self, *options, command=None, env=None):
        """The SDK's own client, on a real server process."""
        environment = os.environ | {"GITBRAIN_HOME": str(self.home)} | (env or {})
        program, *words = [*(command or _command_for(("mcp",), env)), "mcp", *map(str, options)]
        server = StdioServerParameters(command=program, args=words, env=environment, cwd=self.directory)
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


class ProcessUser(User):
    """A user whose every command is a real process."""

    def run(self, *arguments, stdin=b""):
        return self.process(*arguments, given=stdin)


def second_machine(root, remote, name="api"):
    """A user on a new machine, in a checkout of a project whose brain is cloned from `remote`."""
    machine = User(root / "work", root / "home")
    machine.text("clone", remote)
    return machine.checkout(name, f"https://example.com/team/{name}")


def wait_for_the_worker(user):
    for _ in range(1200):
        if (turn := wishes.take_turn(Home(str(user.home)))) is not None:
            os.close(turn)
            with open_session(str(user.home), None, Caller()) as view:
                if not (wishes.pending(view.context) or wishes.pending_pasts(view.home)):
                    return
        time.sleep(0.05)
    raise AssertionError("the worker did not finish")


def settle(*users):
    for user in [*users, *users[:-1]]:
        user.text("sync")
    assert len({tree_of(user.brain) for user in users}) == 1
    for user in users:
        assert_clean(user.brain)
