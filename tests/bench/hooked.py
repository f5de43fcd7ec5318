"""Claude Code's side of things, for benchmarks: run the hook that `install` wrote, beside a running server."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

GITBRAIN = os.environ.get("BENCH_GITBRAIN") or str(Path(sys.executable).with_name("gitbrain"))


class Host:
    def __init__(self, root, name="project", *init_options):
        self.directory = root / name
        self.environment = os.environ | {"GITBRAIN_HOME": str(root / "home"), "CLAUDE_CONFIG_DIR": str(root / "claude")}
        self.directory.mkdir(parents=True, exist_ok=True)
        self.run("init", *init_options)
        self.run("install", "claude")
        hooks = json.loads((root / "claude/settings.json").read_text())["hooks"]
        self.command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]

    def run(self, *arguments, given=b""):
        return json.loads(self._output([GITBRAIN, "--json", *arguments], given))

    def hook(self, event, session, **fields):
        """The text that reaches the model."""
        call = {"hook_event_name": event, "session_id": session, "cwd": str(self.directory), **fields}
        reply = json.loads(self._output(["sh", "-c", self.command], json.dumps(call).encode()) or "{}")
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    @contextmanager
    def serving(self):
        options = {"cwd": self.directory, "env": self.environment, "stdin": subprocess.PIPE}
        with subprocess.Popen([GITBRAIN, "mcp"], **options) as server:
            for _ in range(100):
                if not any(Path(self.environment["GITBRAIN_HOME"]).glob("state/sockets/*")):
                    time.sleep(0.05)
            yield server

    def _output(self, command, given):
        options = {"cwd": self.directory, "env": self.environment, "stdout": subprocess.PIPE}
        return subprocess.run(command, input=given, check=True, **options).stdout


def ids_in(text):
    return re.findall(r"(?m)^\[[\w.-]+\] (\S+)", text)
