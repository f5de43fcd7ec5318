"""The commands by which a host starts gitbrain, and how each host's shell needs them written."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.home.caller import WIRING_VARIABLE
from gitbrain.hosts.configs import Data

NAME = "gitbrain"
# Not the script's path: Python exits with 2 if that is gone, which hosts take as an order to block.
_LOADER = "import sys;sys.path.append(sys.argv[1]);import client;client.main()"
_POWERSHELL_KEYS = {"codex": "commandWindows", "copilot": "powershell"}


class Launch(NamedTuple):
    """How a host is to start gitbrain."""

    command: list[str]
    home: str | None = None
    pin: str | None = None
    wiring: str | None = None
    """Set where the files go to other people. gitbrain is then looked for on PATH, and may be missing."""

    def server(self) -> Data:
        arguments = [*self.command[1:], "mcp", *(["--pin", self.pin] if self.pin else [])]
        return {"command": self.command[0], "args": arguments, "env": {"GITBRAIN_HOME": self.home} if self.home else {}}

    def hook(self, host: str) -> list[str]:
        given = (("--home", self.home), ("--pin", self.pin))
        options = [word for name, value in given if value for word in (name, value)]
        if self.wiring or sys.platform == "win32" or host == "hermes":  # The last two have no server that listens.
            return [*self.command, "hook", host, *options]
        return [sys.executable, "-I", "-S", "-c", _LOADER, os.path.dirname(__file__), "hook", host, *options]

    def handler(self, host: str) -> Data:
        """The keys of a hook's entry that say what to run."""
        if self.wiring:
            return _if_installed(host, self.wiring)
        words = self.hook(host)
        return on_windows(host, words) if sys.platform == "win32" else {"command": shlex.join(words)}


def from_here(pin: str | None) -> Launch:
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    home = os.environ.get("GITBRAIN_HOME")
    command = [script] if script else [sys.executable, "-P", "-m", NAME]
    return Launch(command, home and os.path.realpath(os.path.expanduser(home)), pin)


def from_anywhere(wiring: str) -> Launch:
    return Launch([NAME], wiring=wiring)


def on_windows(host: str, words: list[str]) -> Data:
    """Bare words with forward slashes suit cmd, bash and PowerShell alike. No way of quoting does."""
    words = [word.replace("\\", "/") for word in words]
    if all(re.fullmatch(r"[\w./:-]+", word) for word in words):
        return {"command": " ".join(words)}
    if host == "claude":
        return {"command": words[0], "args": words[1:]}
    # PowerShell takes a quoted first word for mere text, unless & comes before it.
    line = " ".join(["&", *("'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in words)])
    return {"command": line, _POWERSHELL_KEYS.get(host, "command"): line}


def words_of(host: str, handler: Any) -> list[str]:
    """A hook's words, if it has a form that `install` writes. Empty for a user's own hook that calls gitbrain."""
    if not isinstance(handler, dict):
        return []
    line, arguments = str(handler.get("command")), handler.get("args")
    if line == _if_installed(host, "project")["command"]:
        return [NAME, "hook", host]
    with suppress(ValueError):
        if isinstance(arguments, list):
            words = [line, *map(str, arguments)]
        else:
            words = shlex.split(line[2:].replace("''", "'\\''") if line.startswith("& ") else line)
        by_python = rf"[^\0]+\0(?:-P\0-m\0{NAME}|-I\0-S\0-c\0{re.escape(_LOADER)}\0[^\0]+)"
        shape = rf"(?:[^\0]*\b{NAME}(?:\.exe)?|{by_python})\0hook\0{host}(?:\0--(?:home|pin)\0[^\0]+)*"
        return words if re.fullmatch(shape, "\0".join(words), re.IGNORECASE) else []
    return []


def programs_in(words: list[str]) -> list[str]:
    """What a hook's command cannot run without."""
    return [words[0], os.path.join(words[5], "client.py")] if _LOADER in words else words[:1]


def is_current(words: list[str], *, in_project: bool) -> bool:
    """False for what an earlier release wrote: a slower hook, or a project's with a path of this machine."""
    return words[0] == NAME if in_project else sys.platform == "win32" or _LOADER in words


def option_in(words: list[str], name: str) -> str | None:
    return words[words.index(name) + 1] if name in words[:-1] else None


def _if_installed(host: str, wiring: str) -> Data:
    """For someone without gitbrain, these print nothing and succeed."""
    run = f"{NAME} hook {host}"
    handler = {"command": f"command -v {NAME} >/dev/null && {WIRING_VARIABLE}={wiring} {run}; exit 0"}
    if key := _POWERSHELL_KEYS.get(host):
        handler[key] = f"if (Get-Command {NAME} -EA Ignore) {{ $env:{WIRING_VARIABLE}='{wiring}'; {run} }}; exit 0"
    return handler
