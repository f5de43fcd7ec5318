"""Who is asking. Interfaces read it from their environment, and nothing below them does."""

import os
from collections.abc import Mapping
from typing import NamedTuple

PROJECT_VARIABLE, PIN_VARIABLE = "GITBRAIN_PROJECT", "GITBRAIN_PIN"
_SESSIONS = (("claude-code", "CLAUDE_CODE_SESSION_ID"), ("codex", "CODEX_THREAD_ID"), ("hermes", "HERMES_SESSION_ID"))
_AGENTS = (("claude-code", "CLAUDECODE"), ("gemini", "GEMINI_CLI"))
_HOST_FOLDERS = {
    "claude": ("CLAUDE_CONFIG_DIR", "", "~/.claude"),
    "codex": ("CODEX_HOME", "", "~/.codex"),
    "copilot": ("COPILOT_HOME", "", "~/.copilot"),
    "cursor": ("CURSOR_CONFIG_DIR", "", "~/.cursor"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini", "~/.gemini"),
    "hermes": ("HERMES_HOME", "", "~/.hermes"),
    "opencode": ("XDG_DATA_HOME", "opencode", "~/.local/share/opencode"),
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
        return os.path.abspath(os.path.expanduser(os.path.join(moved, within) if moved else default))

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


def _one_word(text: str) -> str:
    return "-".join(text.split())[:100] if text.strip().isprintable() else ""
