"""Who is asking. Interfaces read it from their environment, and nothing below them does."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from gitbrain.base import durable

PROJECT_VARIABLE, PIN_VARIABLE = "GITBRAIN_PROJECT", "GITBRAIN_PIN"
WIRING_VARIABLE = "GITBRAIN_WIRING"
_SESSIONS = (
    ("claude-code", "CLAUDE_CODE_SESSION_ID"),
    ("codex", "CODEX_THREAD_ID"),
    ("copilot", "COPILOT_AGENT_SESSION_ID"),
    ("hermes", "HERMES_SESSION_ID"),
)
_AGENTS = (("claude-code", "CLAUDECODE"), ("gemini", "GEMINI_CLI"), ("opencode", "OPENCODE"))
_HOST_FOLDERS = {
    "claude": ("CLAUDE_CONFIG_DIR", "", "~/.claude"),
    "codex": ("CODEX_HOME", "", "~/.codex"),
    "copilot": ("COPILOT_HOME", "", "~/.copilot"),
    "cursor": ("CURSOR_CONFIG_DIR", "", "~/.cursor"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini", "~/.gemini"),
    "hermes": ("HERMES_HOME", "", r"%LOCALAPPDATA%\hermes" if sys.platform == "win32" else "~/.hermes"),
    "opencode": ("XDG_DATA_HOME", "opencode", "~/.local/share/opencode"),
    "opencode settings": ("XDG_CONFIG_HOME", "opencode", "~/.config/opencode"),
}
"""The variable that moves it, its place within what that names, and its default."""


class Caller(NamedTuple):
    agent: str = ""
    session: str = ""
    """The agent's own name for its session."""
    project: str = ""
    """The name of the project that it asks for."""
    locale: str = ""
    folders: tuple[tuple[str, str], ...] = ()
    """The variables that move a host's own folder, with their values."""

    def folder_of(self, host: str) -> str:
        """Where a host keeps its settings and its transcripts."""
        variable, within, default = _HOST_FOLDERS[host]
        moved = dict(self.folders).get(variable)
        folder = os.path.abspath(
            os.path.expanduser(os.path.join(moved, within) if moved else os.path.expandvars(default))
        )
        return _profile_in(folder) if host == "hermes" else folder

    @property
    def signature(self) -> dict[str, str]:
        """The agent and session fields that are written on records, events and commits."""
        return {name: value for name, value in (("agent", self.agent), ("session", self.session)) if value}

    def named(self, agent: str, session: str) -> "Caller":
        return self._replace(agent=_one_word(agent), session=_one_word(session))


def caller_in(environment: Mapping[str, str] = os.environ) -> Caller:
    agent, session = next(((host, environment[name]) for host, name in _SESSIONS if environment.get(name)), ("", ""))
    agent = agent or next((host for host, name in _AGENTS if environment.get(name)), "")
    locale = next(filter(None, map(environment.get, ("LC_ALL", "LC_TIME", "LANG"))), "")
    folders = tuple((name, environment[name]) for name, *_ in _HOST_FOLDERS.values() if environment.get(name))
    caller = Caller(project=environment.get(PROJECT_VARIABLE, ""), locale=locale, folders=folders)
    return caller.named(environment.get("GITBRAIN_AGENT") or agent, environment.get("GITBRAIN_SESSION") or session)


def _profile_in(folder: str) -> str:
    """Each of Hermes's profiles is a whole home. A file names the active one, unless the folder is one already."""
    name = (durable.read_bytes(os.path.join(folder, "active_profile")) or b"").decode("utf-8-sig", "replace").strip()
    is_chosen = name not in ("", "default") and os.path.basename(os.path.dirname(folder)) != "profiles"
    return os.path.join(folder, "profiles", os.path.basename(name)) if is_chosen else folder


def _one_word(text: str) -> str:
    return "-".join(text.split())[:100] if text.strip().isprintable() else ""
